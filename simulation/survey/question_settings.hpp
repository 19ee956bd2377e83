#pragma once

#include <string>
#include <vector>

#include "core/setting_declaration.hpp"
#include "core/settings.hpp"
#include "simulation/survey/question.hpp"

namespace understudy::survey {

/// The settings of one `[[panel.questions]]` table.
setting_declarations question_settings();

/// The experiment's settings that apply to every question.
struct question_defaults {
  std::string language;
  bool has_concepts = true;
  /// Which text a question with several has.
  std::optional<std::string> wording;
  std::optional<elicitation> elicit;
};

/// Reads one table as a question, or as a question for each row of its grid. Its `when` is left to
/// `parse_questions`. Throws `setting_error`.
std::vector<question> read_questions(const settings_reader& values, const question_defaults& defaults);

/// The index of the option that has this text, or of the point that has this label or number. Otherwise the
/// table's setting `name` is refused.
std::size_t option_index(const question& question, const std::string& text, const settings_reader& table,
                         std::string_view name);

/// Reads the table's member `name` as a test of the question's answer, and checks its values.
value_test read_answer_test(const question& question, const settings_reader& table, const std::string& name);

}  // namespace understudy::survey
