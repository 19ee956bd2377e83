#include "daemon/logging.hpp"

#include <spdlog/cfg/helpers.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::daemon {
namespace {

/// The variable is inherited, so it counts only if it names the stream that we have.
bool logs_to_journal() {
  struct stat stream{};
  return fstat(STDERR_FILENO, &stream) == 0 &&
         environment_value("JOURNAL_STREAM") == fmt::format("{}:{}", stream.st_dev, stream.st_ino);
}

/// Gives each entry one line without control characters, so that no quoted text can pass for an entry.
class line_formatter final : public spdlog::formatter {
public:
  explicit line_formatter(bool is_for_journal) : is_for_journal_{is_for_journal} {}

  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    const auto line = printable(join(split_trimmed({entry.payload.data(), entry.payload.size()}, '\n'), " "));
    if (is_for_journal_) {
      // From trace to critical.
      constexpr std::string_view priorities = "776432";
      fmt::format_to(std::back_inserter(out), "<{}>{}\n", priorities.at(entry.level), line);
      return;
    }
    auto as_line = entry;
    as_line.payload = line;
    with_time_.format(as_line, out);
  }

  std::unique_ptr<formatter> clone() const override {
    return std::make_unique<line_formatter>(is_for_journal_);
  }

private:
  bool is_for_journal_;
  spdlog::pattern_formatter with_time_{"%Y-%m-%d %T %l: %v"};
};

}  // namespace

void start_logging() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("understudyd"));
  spdlog::set_formatter(std::make_unique<line_formatter>(logs_to_journal()));
  spdlog::cfg::helpers::load_levels(environment_value("UNDERSTUDY_LOG").value_or("info"));
}

}  // namespace understudy::daemon
