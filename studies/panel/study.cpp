#include "studies/panel/study.hpp"

#include <fmt/format.h>

#include "datasets/columns.hpp"
#include "datasets/survey.hpp"
#include "simulation/survey/materials.hpp"
#include "simulation/survey/question_checks.hpp"
#include "simulation/survey/recruiting.hpp"
#include "studies/panel/character_file.hpp"
#include "studies/panel/fieldwork.hpp"
#include "studies/panel/report/report.hpp"
#include "studies/panel/resources.hpp"
#include "studies/panel/rows.hpp"
#include "studies/panel/themes.hpp"

namespace understudy::panel {
namespace {

/// As the report needs it.
json describe(const survey::question& asked, const std::vector<survey::stimulus>& concepts) {
  return {{"id", asked.id},
          {"text", asked.text},
          {"type", survey::question_type_names[asked.type]},
          {"options", options_of(asked, concepts)},
          {"across_concepts", asked.across_concepts},
          {"by_similarity", !asked.anchors.empty()},
          {"min", asked.min ? json(*asked.min) : json()},
          {"max", asked.max ? json(*asked.max) : json()}};
}

class panel_study final : public simulation::study {
public:
  explicit panel_study(simulation::study_setup given)
      : chosen_{survey::survey_settings::parse(given.settings, given)}, given_{std::move(given)} {
    const bool has_concepts = given_.files.contains("concepts");
    if (!has_concepts && (!chosen_.questions.empty() || chosen_.back_test == 0)) {
      throw setting_error{
          "data.concepts",
          R"(data.concepts is missing. Under [data], add concepts = "FILE": a table of id and text.)"};
    }
    if (has_concepts && chosen_.questions.empty()) {
      throw setting_error{
          "panel.questions",
          "The panel has no question. Add [[panel.questions]], with an id, a text and a type."};
    }
  }

  json resolved_settings() const override { return chosen_.resolved; }

  simulation::model_needs needs() const override { return chosen_.needs(); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema found;
    survey::disclosure columns{chosen_};
    const auto concepts = import_concepts(files, columns, store, found);
    const bool has_humans = files.contains("human_answers");
    json human_answers;
    if (has_humans) {
      human_answers =
          read_human_answers(files.at("human_answers"), given_.columns, chosen_.questions, concepts, found);
      store("human answers", human_answers);
    }
    columns.look_for({chosen_.questions, concepts, human_answers});
    const auto people = recruit(files, chosen_, given_, columns, store, found);
    if (concepts.empty() && people.back_tested == 0) {
      throw input_error{
          "{} has no ratings from 1 to 5 to back-test on, and there are no concepts to ask about. Add "
          "either.",
          files.at("reviews").name};
    }

    const auto baseline = std::min(chosen_.baseline, people.size);
    found.units =
        static_cast<std::int64_t>((people.size + baseline) * count_interviews(chosen_, concepts.size()) +
                                  (chosen_.prepares_histories() ? people.size : 0) + 2 * people.back_tested +
                                  count_theme_units(chosen_, people.size, concepts.size()));
    for (const auto& [file, is_made] : {std::pair{missing_file, !concepts.empty()},
                                        {baseline_file, baseline > 0},
                                        {back_test_file, people.back_tested > 0},
                                        {themes_file, chosen_.themes}}) {
      if (is_made) {
        found.files.emplace_back(file);
      }
    }
    found.paired_by = "user";
    found.caveat = fmt::format(
        "{} Intervals count only the luck of the sample: they leave out the model's bias, which may be far "
        "larger.",
        has_humans || people.back_tested > 0 ? "A language model gave these answers. See how far they are "
                                               "from real people's before you rely on them."
                                             : "This panel is unvalidated: a language model gave these "
                                               "answers, and no real person's were there to check them.");
    return found;
  }

  task<> run(simulation::context& ctx) const override {
    const auto host = co_await survey::moderator::prepare(ctx, shared_from_this(), chosen_, given_);
    co_await conduct_fieldwork(ctx, host);
    co_await find_themes(ctx, host);
  }

private:
  std::vector<survey::stimulus> import_concepts(const simulation::data_files& files,
                                                survey::disclosure& columns,
                                                const simulation::input_sink& store,
                                                report::result_schema& found) const {
    auto concepts = files.contains("concepts") ? survey::read_concepts(files.at("concepts"), given_.columns)
                                               : std::vector<survey::stimulus>{};
    columns.screen_concepts(concepts, concepts.empty() ? "" : files.at("concepts").name);
    check_questions(chosen_.questions, concepts, found);
    store("concepts", concepts);
    found.data["concepts"] = concepts;
    for (const auto& each : concepts) {
      found.conditions.push_back({{"concept", each.id}});
    }
    found.data["questions"] = json::array();
    for (const auto& asked : chosen_.questions) {
      if (asked.across_concepts && concepts.size() < 2) {
        throw input_error{
            "The question {} compares concepts, but {} has only one. Add another, or remove the question.",
            asked.id, files.at("concepts").name};
      }
      found.data["questions"].push_back(describe(asked, concepts));
    }
    return concepts;
  }

  survey::survey_settings chosen_;
  simulation::study_setup given_;
};

}  // namespace

simulation::study_definition define() {
  auto templates = survey::interview_templates();
  templates.merge(theme_templates());
  templates["back_test"] = json::object();
  templates["interview"] = portrait_shape();
  return {.name = "panel",
          .revision = 2,
          .default_max_tokens = 400,
          .optional_data = {"concepts", "people", "reviews", "items", "human_answers"},
          .layouts = {&datasets::person_layout(), &datasets::concept_layout(), &datasets::answer_layout(),
                      &datasets::review_layout(), &datasets::item_layout()},
          .settings = survey::survey_settings::declarations(),
          .can_sweep = false,
          .prompts = templates,
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<panel_study>,
          .character_file_of = character_file_of,
          .report = define_report()};
}

}  // namespace understudy::panel
