#include "studies/evolve/twins/settings.hpp"

#include "core/text.hpp"

namespace understudy::evolve::twins {
namespace {

const settings_table<evolve::study_settings>& search_table() {
  static const auto table = [] {
    auto rows = panel_search_table(evolve::study_settings::table().only(
        {"algorithm", "generations", "population", "children", "selection", "crossover", "minibatch",
         "max_prompt_tokens", "teacher_context", "start", "description", "teacher", "train", "validation",
         "test"}));
    rows.at("start").default_text = "the panel's instructions";
    rows.at("train").help = "The share or number of real people whose answers the teacher reads.";
    rows.at("train").default_text = "30%, up to 200";
    rows.at("validation").help = "The share or number of real people that selection uses.";
    rows.at("validation").default_text = "30%, up to 100";
    rows.at("test").help = "The share or number of real people for the final test.";
    rows.at("test").default_text = "the rest, up to 1000";
    return rows;
  }();
  return table;
}

const settings_table<study_settings>& twins_table() {
  static const settings_table<study_settings> table{
      search_table().within(&study_settings::search),
      setting::integer("test_questions", &study_settings::test_questions, 1, 1000,
                       "How many questions are kept for the final test.")
          .default_text("a third"),
      panel_rows("real_answers", "Scores a persona's instructions by nearness to real answers.",
                 settings_table<study_settings>::unbound(setting_declarations{}))};
  return table;
}

/// What the template "person" says where it is given no instructions. Throws `setting_error` if it would
/// ignore them.
std::string usual_instructions(const simulation::prompt_set& prompts, bool is_opinion_survey) {
  const auto render = [&](std::string_view instructions) {
    return prompts.render("person", {{"is_opinion_survey", is_opinion_survey},
                                     {"attributes", json::array({{{"name", "name"}, {"value", "value"}}})},
                                     {"instructions", instructions}});
  };
  constexpr std::string_view marker = "INSTRUCTIONS_GO_HERE";
  const auto marked = render(marker);
  const auto start = marked.find(marker);
  if (start == std::string::npos) {
    throw setting_error{
        "prompts.person",
        "prompts.person has no place for the instructions that evolve. Add {{instructions}}."};
  }
  const auto usual = render("");
  const auto around = marked.size() - marker.size();
  return usual.size() > around ? usual.substr(start, usual.size() - around) : "";
}

}  // namespace

setting_declarations study_settings::declarations() {
  return twins_table().declarations();
}

study_settings study_settings::parse(const simulation::study_setup& setup) {
  auto settings = twins_table().parse(setup.settings, "evolve");
  const settings_reader reader{setup.settings, "evolve"};
  if (!reader.has("panel")) {
    throw setting_error{"panel",
                        "[panel] is missing. Add the [[panel.questions]] that real people answered."};
  }
  auto& panel = settings.panel = parse_panel(reader, setup, setup.files.contains("concepts"));
  panel.themes = false;
  panel.concepts_per_person.reset();

  auto& search = settings.search;
  const auto usual = usual_instructions(setup.prompts, panel.is_opinion_survey);
  if (trim(search.start).empty()) {
    search.start = panel.instructions.empty() ? usual : panel.instructions;
  }
  search.complete_search(reader, setup);
  if (search.start.empty()) {
    reader.refuse("start", "is missing, and prompts.person has no instructions of its own. Give the first.");
  }
  settings.resolved = search_table().write(search, setup.settings);
  settings.resolved["panel"] = panel.resolved;
  return settings;
}

}  // namespace understudy::evolve::twins
