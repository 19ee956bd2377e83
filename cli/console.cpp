#include "cli/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "core/files.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto terminal_interval = 80ms;
constexpr auto log_interval = 10s;
constexpr auto quick_step = 400ms;

void put(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 10 ? size.ws_col : 80;
}

std::string one_line(std::string_view text) {
  auto line = printable(text);
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return line;
}

}  // namespace

std::string format_table(const text_table& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], one_line(row[i]).size());
    }
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += fmt::format("{:{}}  ", one_line(row[i]), widths[i]);
    }
    lines.push_back(line.erase(line.find_last_not_of(' ') + 1));
  }
  return join(lines, "\n");
}

std::string format_bar(double fraction) {
  constexpr int width = 20;
  const auto filled = static_cast<int>(std::clamp(fraction, 0.0, 1.0) * width);
  return fmt::format("[{:{}}]", std::string(filled, '=') + (filled < width ? ">" : ""), width);
}

console::console(bool json_output)
    : json_output_{json_output},
      is_terminal_{isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb"} {}

void console::result(const json& document, std::string_view text) {
  erase_progress();
  if (json_output_) {
    // Escaped to ASCII, which leaves no character that a terminal might act on.
    put(stdout, document.dump(2, ' ', true, json::error_handler_t::replace) + '\n');
  } else if (!text.empty()) {
    put(stdout, printable(text) + '\n');
  }
}

void console::stream(std::string_view text) {
  erase_progress();
  put(stdout, json_output_ ? "" : printable(text));
}

void console::say(std::string_view message) {
  erase_progress();
  put(stderr, printable(message) + '\n');
}

void console::show_progress(std::string_view line) {
  progress_line_ = one_line(line);
  const auto now = clock::now();
  if (now - progress_shown_at_ < (is_terminal_ ? clock::duration{terminal_interval} : log_interval)) {
    return;
  }
  progress_shown_at_ = now;
  progress_is_shown_ = is_terminal_;
  put(stderr, is_terminal_ ? '\r' + abbreviate(progress_line_, terminal_columns() - 2) + "\x1b[K"
                           : std::exchange(progress_line_, {}) + '\n');
}

void console::show_progress(const progress& update) {
  if (update.step != step_) {
    step_ = update.step;
    step_began_ = clock::now();
    progress_shown_at_ = {};
  }
  // A step without a size may never report again, so a terminal shows it at once.
  if (clock::now() - step_began_ < quick_step && (update.bytes_total > 0 || !is_terminal_)) {
    return;
  }
  const auto done = static_cast<double>(update.bytes_done);
  const auto total = static_cast<double>(update.bytes_total);
  show_progress(total == 0 ? update.step
                           : fmt::format("{} {:.0f}/{:.0f} MB  {}", format_bar(done / total), done / 1e6,
                                         total / 1e6, update.step));
}

void console::end_progress() {
  if (const auto line = progress_line_; !line.empty()) {
    say(line);
  }
}

void console::erase_progress() {
  if (std::exchange(progress_is_shown_, false)) {
    put(stderr, "\r\x1b[K");
  }
  progress_line_.clear();
  progress_shown_at_ = {};
}

}  // namespace understudy::cli
