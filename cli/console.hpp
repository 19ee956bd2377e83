#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_fwd.hpp"
#include "core/progress.hpp"

namespace understudy::cli {

using text_table = std::vector<std::vector<std::string>>;

/// Columns that line up. The first row is the headings.
std::string format_table(const text_table& rows);

/// "[=====>    ]"
std::string format_bar(double fraction);

/// Results go to standard output, and all else to standard error. Control characters in any text are shown
/// as escapes, so that nothing in a review or a reply can act on the terminal.
class console {
public:
  explicit console(bool json_output);

  /// The command's result: `document` with --json, else `text`.
  void result(const json& document, std::string_view text);
  bool prints_json() const { return json_output_; }
  /// Part of a result that is still coming. With --json it shows nothing.
  void stream(std::string_view text);
  void say(std::string_view message);

  /// On a terminal, one line that is rewritten. In a log, a line now and then.
  void show_progress(std::string_view line);
  /// Shows nothing for a step that ends quickly.
  void show_progress(const progress& update);
  /// Leaves the last line of progress standing.
  void end_progress();

private:
  using clock = std::chrono::steady_clock;

  void erase_progress();

  bool json_output_;
  bool is_terminal_;
  std::string progress_line_;
  bool progress_is_shown_ = false;
  clock::time_point progress_shown_at_;
  std::string step_;
  clock::time_point step_began_;
};

}  // namespace understudy::cli
