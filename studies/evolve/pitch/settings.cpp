#include "studies/evolve/pitch/settings.hpp"

#include "core/text.hpp"

namespace understudy::evolve::pitch {
namespace {

constexpr std::size_t usual_minibatch = 12;
constexpr std::size_t usual_pitch_tokens = 200;

const std::vector<std::string> search_settings{"algorithm", "generations",       "population",
                                               "children",  "selection",         "crossover",
                                               "minibatch", "max_prompt_tokens", "teacher_context",
                                               "start",     "description",       "teacher",
                                               "judge",     "validation",        "test"};

void keep_only_question(const settings_reader& table, survey::survey_settings& panel) {
  const auto is_scored = [](const survey::question& each) {
    return (each.min && each.max) || (each.type == survey::question_type::choice && !each.across_concepts);
  };
  std::vector<std::string> ids;
  std::ranges::transform(panel.questions, std::back_inserter(ids), &survey::question::id);
  if (ids.empty() || (ids.size() > 1 && table.raw("question").is_null())) {
    table.refuse(
        "question",
        "must be the id of one of the [[panel.questions]]. Add the one whose mean answer is to rise.");
  }
  const auto id = table.choice("question", ids).value_or(ids.front());
  std::erase_if(panel.questions, [&](const survey::question& each) { return each.id != id; });
  if (!is_scored(panel.questions.front())) {
    table.refuse("question",
                 "has no mean answer. Name a scale, a review, a number with min and max, or a choice whose "
                 "first option is the best.");
  }
  panel.themes = false;
  panel.back_test = 0;
}

}  // namespace

study_settings study_settings::parse(simulation::study_setup given) {
  auto values = given.settings;
  // Users may put these in either table.
  for (const auto* name : {"question", "facts"}) {
    if (member(values, "panel").contains(name)) {
      values.emplace(name, json(values.at("panel").at(name)));
      values.at("panel").erase(name);
    }
  }
  auto known = search_settings;
  known.insert(known.end(), {"metric", "question", "facts", "concept", "panel", "embedding_model"});
  const settings_reader table{values, "evolve", known};
  table.choice("algorithm", {"memetic", "pareto"});
  table.integer("generations", 1, 100'000);
  if (table.raw("facts").is_null()) {
    table.refuse(
        "facts",
        R"(is missing. List all that a pitch may claim, as in facts = ["Holds 500 ml", "Made of steel"].)");
  }
  if (table.raw("start").is_null() && !given.files.contains("concepts")) {
    table.refuse("start", "is missing. Give the pitch to start from, or [data] concepts.");
  }
  auto of_panel = table.raw("panel");
  if (const auto model = table.text("embedding_model")) {
    of_panel.emplace("embedding_model", *model);
  }

  study_settings chosen{.panel = survey::survey_settings::parse(of_panel, given),
                        .facts = table.texts("facts").value(),
                        .concept_id = table.text("concept").value_or("")};
  keep_only_question(table, chosen.panel);
  given.settings = {
      {"minibatch", usual_minibatch},
      {"max_prompt_tokens", std::max(usual_pitch_tokens, 2 * approximate_tokens(text_at(values, "start")))}};
  for (const auto& name : search_settings) {
    if (values.contains(name)) {
      given.settings[name] = values.at(name);
    }
  }
  chosen.search = evolve::study_settings::parse(given);

  const json filled = chosen.search;
  for (const auto& name : search_settings) {
    if (filled.contains(name)) {
      values[name] = filled.at(name);
    }
  }
  values["panel"] = chosen.panel.resolved;
  chosen.resolved = std::move(values);
  return chosen;
}

}  // namespace understudy::evolve::pitch
