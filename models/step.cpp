#include "models/step.hpp"

#include <fstream>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "models/cache.hpp"

namespace understudy::models {

std::optional<std::filesystem::path> program_named_by(const std::string& variable) {
  const auto name = environment_value(variable);
  auto program = name ? find_program(*name) : std::nullopt;
  if (name && !program) {
    throw input_error{"{} names {}, which is not a program. Correct it, or unset it.", variable, *name};
  }
  return program;
}

bool run_step(const std::string& step, const process_options& program, std::chrono::hours time_max,
              const progress_sink& report) {
  const process child{program};
  for (auto left = time_max / report_interval; left > 0; --left) {
    report({step});
    if (const auto status = child.wait_for(report_interval)) {
      return *status == 0;
    }
  }
  return false;
}

std::string log_tail(const std::filesystem::path& log) {
  constexpr std::streamoff bytes_max = 1500;
  std::ifstream file{log, std::ios::ate};
  const auto start = std::max<std::streamoff>(0, file.tellg() - bytes_max);
  std::string tail(bytes_max, '\0');
  tail.resize(file.seekg(start).read(tail.data(), bytes_max).gcount());
  return printable(valid_utf8(trim(tail.substr(start == 0 ? 0 : tail.find('\n') + 1))));
}

}  // namespace understudy::models
