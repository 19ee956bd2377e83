#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <map>

#include "core/error.hpp"
#include "core/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace understudy::fuzz {
namespace {

using target = void (*)(std::string_view);

target chosen_target() {
  const std::map<std::string, target> targets{{"card", card},           {"cells", cells},
                                              {"html", html},           {"http_message", http_message},
                                              {"json_text", json_text}, {"model_reply", model_reply},
                                              {"pickle", pickle},       {"provider_reply", provider_reply},
                                              {"qualtrics", qualtrics}, {"study_files", study_files},
                                              {"table", table},         {"template_text", template_text},
                                              {"toml_text", toml_text}, {"weights", weights},
                                              {"workbook", workbook}};
  const auto found = targets.find(environment_value("UNDERSTUDY_FUZZ").value_or(""));
  ensure(found != targets.end(), "UNDERSTUDY_FUZZ names a target");
  return found->second;
}

}  // namespace

datasets::data_file file_of(std::string_view bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  ensure(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
         "the input is written");
  return {fmt::format("/proc/self/fd/{}", file), "input"};
}

}  // namespace understudy::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto run = understudy::fuzz::chosen_target();
  try {
    run({reinterpret_cast<const char*>(data), size});
  } catch (const understudy::input_error&) {
    // Ignored: a refusal is a right answer.
  }
  return 0;
}
