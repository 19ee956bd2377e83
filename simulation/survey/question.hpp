#pragma once

#include "core/json.hpp"
#include "core/names.hpp"
#include "core/setting_declaration.hpp"
#include "core/settings.hpp"

namespace understudy::survey {

enum class question_type { review, text, choice, multi, rank, number, scale };
inline constexpr enum_names<question_type, 7> question_type_names{
    {"review", "text", "choice", "multi", "rank", "number", "scale"}};

inline constexpr double stars_max = 5;
inline constexpr double number_max = 1e15;

/// One of `[[panel.questions]]`.
struct question {
  std::string id;
  std::string text;
  question_type type = question_type::text;
  /// For a scale, empty or a label for each point. Empty if the options are the concepts.
  std::vector<std::string> options;
  /// A last option of a choice, which is never shuffled; or "".
  std::string none;
  bool across_concepts = false;
  bool shuffles = true;
  std::optional<std::size_t> choices_max;
  /// A scale and a review always have both.
  std::optional<double> min;
  std::optional<double> max;
  /// Sets of a statement for each point. A scale that has any is answered in words, which are then rated.
  std::vector<std::vector<std::string>> anchors;
  /// Statements to test the rating on: a set for the bottom of the scale, then one for the top. Only shipped
  /// anchors in the experiment's language have them.
  std::vector<std::vector<std::string>> probes;
  bool has_shipped_anchors = false;
  /// The user has said which end of the scale is the best.
  bool is_order_stated = false;
  /// The user's list ran from the best answer, and has been reversed.
  bool is_reversed = false;
  /// The labels had the numbers from `min` to `max` in that order, and now have those of their points.
  bool is_renumbered = false;

  bool has_options() const { return type >= question_type::choice && type <= question_type::rank; }
  bool is_free_text() const { return type == question_type::text || !anchors.empty(); }
  /// Whether rating by similarity can be tested, on probes or on a second set of anchors.
  bool can_check_anchors() const { return has_shipped_anchors ? !probes.empty() : anchors.size() > 1; }
  /// Whether its answers have words to find themes in.
  bool is_open() const { return is_free_text() || type == question_type::review; }
  std::size_t points() const { return static_cast<std::size_t>(max.value() - min.value()) + 1; }
};

/// The settings of one `[[panel.questions]]` table.
setting_declarations question_settings();

/// Reads the table's `questions`. Throws `setting_error`.
std::vector<question> parse_questions(const settings_reader& table, std::string_view language);

}  // namespace understudy::survey
