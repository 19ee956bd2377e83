#include "studies/evolve/pitch/settings.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "simulation/survey/questionnaire.hpp"

namespace understudy::evolve::pitch {
namespace {

/// The rows of the evolve study that apply to pitches.
const settings_table<evolve::study_settings>& search_table() {
  static const auto table = [] {
    auto rows = panel_search_table(evolve::study_settings::table().only(
        {"algorithm", "generations", "population", "children", "selection", "crossover", "minibatch",
         "max_prompt_tokens", "teacher_context", "start", "description", "teacher", "judge", "validation",
         "test"}));
    rows.at("start").default_text = "the concept's text";
    rows.at("validation").help = "The share or number of consumers that selection asks.";
    rows.at("test").help = "The share or number of consumers who confirm the winner.";
    return rows;
  }();
  return table;
}

/// Users may put these under `[evolve]` or under `[panel]`.
settings_table<study_settings> goal_table() {
  using namespace setting;
  return {settings_table<study_settings>::unbound(
              {{"question", type("string"), "The id of the question whose mean answer is to rise."}}),
          custom({"facts", list_of(type("string")), "All that a pitch may claim."}, &study_settings::facts,
                 read_texts)};
}

const settings_table<study_settings>& pitch_table() {
  using namespace setting;
  static const settings_table<study_settings> table{
      search_table().within(&study_settings::search), goal_table(),
      text("concept", &study_settings::concept_id, "The row of [data] concepts to start from."),
      panel_rows("panel", "Has a panel score the pitches.", goal_table())};
  return table;
}

void keep_only_question(const settings_reader& table, survey::survey_settings& panel) {
  const auto is_scored = [](const survey::question& each) {
    return (each.min && each.max) || (each.type == survey::question_type::choice && !each.across_concepts);
  };
  std::vector<std::string> ids;
  std::ranges::transform(panel.questions, std::back_inserter(ids), &survey::question::id);
  if (ids.empty() || (ids.size() > 1 && !table.has("question"))) {
    table.refuse(
        "question",
        "must be the id of one of the [[panel.questions]]. Add the one whose mean answer is to rise.");
  }
  const auto id = table.choice("question", ids).value_or(ids.front());
  for (const auto& each : panel.questions) {
    if (each.screen_out || (each.id == id && (!each.is_per_concept() || !references_of(each).empty()))) {
      throw setting_error{each.key + ".id",
                          fmt::format("A pitch is scored by one question that everybody is asked about it. "
                                      "Remove the screen_out, ask, when or tags of {}.",
                                      each.id)};
    }
  }
  std::erase_if(panel.questions, [&](const survey::question& each) { return each.id != id; });
  if (!is_scored(panel.questions.front())) {
    table.refuse("question",
                 "has no mean answer. Name a scale, a review, a number with min and max, or a choice whose "
                 "first option is the best.");
  }
  panel.themes = false;
  panel.back_test = 0;
  panel.concepts_per_person.reset();
}

}  // namespace

setting_declarations study_settings::declarations() {
  return pitch_table().declarations();
}

study_settings study_settings::parse(const simulation::study_setup& setup) {
  auto values = setup.settings;
  for (const auto& name : goal_table().names()) {
    if (member(values, "panel").contains(name)) {
      values.emplace(name, json(values.at("panel").at(name)));
      values.at("panel").erase(name);
    }
  }
  auto settings = pitch_table().parse(values, "evolve");
  const settings_reader reader{values, "evolve"};
  if (!reader.has("facts")) {
    reader.refuse(
        "facts",
        R"(is missing. List all that a pitch may claim, as in facts = ["Holds 500 ml", "Made of steel"].)");
  }
  if (!reader.has("start") && !setup.files.contains("concepts")) {
    reader.refuse("start", "is missing. Give the pitch to start from, or [data] concepts.");
  }
  settings.panel = parse_panel(reader, setup, true);
  keep_only_question(reader, settings.panel);

  auto& search = settings.search;
  // White space around `start` counts here, as it does in the fingerprints of stored runs.
  if (!reader.has("max_prompt_tokens")) {
    search.max_prompt_tokens = std::max(search.max_prompt_tokens, 2 * approximate_tokens(search.start));
  }
  search.complete_search(reader, setup);
  settings.resolved = search_table().write(search, values);
  settings.resolved["panel"] = settings.panel.resolved;
  return settings;
}

}  // namespace understudy::evolve::pitch
