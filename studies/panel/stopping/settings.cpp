#include "studies/panel/stopping/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/settings_table.hpp"
#include "core/text.hpp"
#include "simulation/survey/questionnaire.hpp"

namespace understudy::panel {
namespace {

constexpr const char* stop_path = "panel.stopping";

const settings_table<stop_settings>& stop_table() {
  using namespace setting;
  using self = stop_settings;
  static const settings_table<self> table{
      text("question", &self::question, "The id of the question whose answers decide."),
      text("measure", &self::measure, "mean, top_two, bottom_two, nps, or the text of an option or a net.")
          .default_text("the mean, the NPS or the first option"),
      number("margin", &self::margin, 0.001, survey::number_max,
             "Stop once the figure is known to within this much, in its own units."),
      flag("leader", &self::seeks_leader,
           "Drop the concepts that are clearly behind, and stop once one is left."),
      choice("best", &self::best, {"highest", "lowest"}, "Which figure leads.")
          .default_text("highest; lowest for a rank or bottom_two"),
      integer("min_size", &self::min_size, 1, 100'000'000, "The fewest respondents before the first look."),
      number("growth", &self::growth, 1.05, 10,
             "The respondents at one look, over those at the look before.")};
  return table;
}

void check_stop_setup(const simulation::study_setup& setup) {
  const auto refuse_if = [](bool applies, std::string_view problem) {
    if (applies) {
      throw setting_error{stop_path, fmt::format("{} {}", stop_path, problem)};
    }
  };
  refuse_if(!setup.swept.empty(),
            "cannot be swept, since the points would stop at different people. Remove one of the two.");
  refuse_if(setup.files.contains("simulated_answers"),
            "has nothing to save, since data.simulated_answers has all the answers. Remove it.");
  refuse_if(
      setup.files.contains("human_answers"),
      "would decide by figures that data.human_answers has not corrected, and leave out some who really "
      "answered. Remove it: the answers that an earlier run bought are reused.");
}

void check_stop_question(const std::string& id, const std::vector<survey::question>& questions) {
  const auto* question = find_question(questions, id);
  if (question == nullptr) {
    std::vector<std::string> ids(questions.size());
    std::ranges::transform(questions, ids.begin(), &survey::question::id);
    stop_settings::refuse(
        "question", id.empty()
                        ? "is missing. Give the id of the question whose answers decide."
                        : fmt::format("is \"{}\", which is no question's id. {}", id, suggest(id, ids)));
  }
  const auto refuse_if = [&](bool applies, std::string_view problem) {
    if (applies) {
      stop_settings::refuse("question", fmt::format("is {}, {}", id, problem));
    }
  };
  refuse_if(question->is(survey::question_type::text), "which has no figure. Name a closed question.");
  refuse_if(question->is_numeric() && !(question->min && question->max && question->min < question->max),
            "whose answers have no range, so no sample can bound their mean. Give it a min and a max.");
  refuse_if(question->price.has_value(), "which is only one point of a price curve. Name another question.");
  refuse_if(question->screen_out.has_value(), "which screens people out. Name a later question.");
}

}  // namespace

setting_declaration stop_settings::declaration() {
  return {.name = name,
          .schema = setting::type("object"),
          .help = "When to stop before everybody has been asked.",
          .members = stop_table().declarations()};
}

std::optional<stop_settings> stop_settings::parse(const simulation::study_setup& setup,
                                                  const std::vector<survey::question>& questions) {
  const auto& values = member(setup.settings, name);
  if (values.is_null()) {
    return std::nullopt;
  }
  auto settings = stop_table().parse(values, stop_path);
  check_stop_setup(setup);
  check_stop_question(settings.question, questions);
  if (!settings.margin && !settings.seeks_leader) {
    throw setting_error{stop_path,
                        "panel.stopping does not say when to stop. Add a margin, or leader = true, or both."};
  }
  return settings;
}

json stop_settings::resolved() const {
  return stop_table().write(*this);
}

void stop_settings::refuse(std::string_view setting, std::string_view problem) {
  const auto key = fmt::format("{}.{}", stop_path, setting);
  throw setting_error{key, fmt::format("{} {}", key, problem)};
}

}  // namespace understudy::panel
