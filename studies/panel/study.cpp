#include "studies/panel/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "core/text.hpp"
#include "datasets/columns.hpp"
#include "datasets/survey.hpp"
#include "simulation/survey/answer_cells.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/earlier_wave.hpp"
#include "simulation/survey/question_checks.hpp"
#include "simulation/survey/sampling.hpp"
#include "studies/panel/character_file.hpp"
#include "studies/panel/imported_answers.hpp"
#include "studies/panel/interviews.hpp"
#include "studies/panel/qsf/import.hpp"
#include "studies/panel/report/report.hpp"
#include "studies/panel/report/stored_panel.hpp"
#include "studies/panel/resources.hpp"
#include "studies/panel/rows.hpp"
#include "studies/panel/stopping/plan.hpp"
#include "studies/panel/stopping/waves.hpp"
#include "studies/panel/themes.hpp"

namespace understudy::panel {
namespace {

/// Other people's answers are a fair check, but more often the ids were changed by mistake.
void note_unmatched_ids(const survey::answer_table& real, const std::vector<std::string>& panel,
                        report::result_schema& schema) {
  std::set<std::string> ids;
  for (const auto& entry : real.entries) {
    ids.insert(entry.at(0));
  }
  ids.erase("");
  if (!ids.empty() && !panel.empty() && std::ranges::none_of(panel, [&](const std::string& id) {
        return ids.contains(survey::matching_id(id));
      })) {
    schema.notes.push_back(fmt::format(
        "No id among the real answers, such as \"{}\", is on the panel, whose ids are like \"{}\". So "
        "they correct no figure. If they are the same people, use the same ids.",
        abbreviate(*ids.begin(), 40), abbreviate(panel.front(), 40)));
  }
}

/// The `[panel]` table as other studies know it too.
json without_stop(json settings) {
  if (settings.is_object()) {
    settings.erase(stop_settings::name);
  }
  return settings;
}

class panel_study final : public simulation::study {
public:
  explicit panel_study(simulation::study_setup setup)
      : settings_{survey::survey_settings::parse(without_stop(setup.settings), setup,
                                                 setup.files.contains("concepts"))},
        setup_{std::move(setup)} {
    if (settings_.questions.empty() && (setup_.files.contains("concepts") || settings_.back_test == 0)) {
      throw setting_error{
          "panel.questions",
          "The panel has no question. Add [[panel.questions]], with an id, a text and a type."};
    }
    stop_ = stop_settings::parse(setup_, settings_.questions);
    if (stop_) {
      settings_.resolved[stop_settings::name] = stop_->resolved();
    }
  }

  json resolved_settings() const override { return settings_.resolved; }

  simulation::model_needs needs() const override {
    return is_imported() ? simulation::model_needs{} : settings_.needs();
  }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema schema;
    survey::column_filter columns{settings_};
    const auto concepts = import_concepts(files, columns, store, schema);
    const bool has_humans = files.contains("human_answers");
    survey::answer_table human_answers;
    if (has_humans) {
      human_answers = read_answers(files, "human_answers", setup_, settings_, concepts, schema);
      store(survey::human_answers_name, human_answers.entries);
    }
    columns.set_leak_detector({settings_.questions, concepts, human_answers});
    survey::sample_scope scope{concepts.size()};
    if (is_imported()) {
      import_answers(files, concepts, store, scope, schema);
    }
    if (files.contains("earlier_wave")) {
      scope.earlier_respondents =
          survey::import_earlier_wave(files.at("earlier_wave"), concepts, setup_, store);
    }
    weight_spread weights;
    scope.on_stored = [&](const std::string&, const survey::respondent& who) { weights.add(who.weight); };
    const auto people = draw_sample(files, settings_, setup_, scope, columns, store, schema);
    note_unmatched_ids(human_answers, people.ids, schema);
    if (settings_.questions.empty() && people.back_tested == 0) {
      throw input_error{
          "{} has no ratings from 1 to 5 to back-test on, and there are no questions to ask. Add "
          "either.",
          files.at("reviews").name};
    }

    const auto baseline = std::min(settings_.baseline, people.size);
    schema.units = static_cast<std::int64_t>(
        (people.size + baseline) * count_interviews(settings_, concepts.size()) +
        (settings_.prepares_histories() ? people.size : 0) + 2 * people.back_tested +
        count_theme_units(settings_, people.size, concepts.size()));
    if (is_imported()) {
      schema.units = static_cast<std::int64_t>(people.size);
    }
    if (stop_) {
      store_stop_plan(*stop_, weights, store, schema);
    }
    for (const auto& [file, is_written] : {std::pair{missing_file, !settings_.questions.empty()},
                                           {baseline_file, baseline > 0},
                                           {back_test_file, people.back_tested > 0},
                                           {themes_file, settings_.themes}}) {
      if (is_written) {
        schema.files.emplace_back(file);
      }
    }
    schema.paired_by = "user";
    // The report replaces this with what the real answers show.
    schema.caveat = "These answers are simulated, and may be far from real people's.";
    return schema;
  }

  task<> run(simulation::context& ctx) const override {
    if (is_imported()) {
      co_await emit_imported_answers(ctx, shared(&settings_.questions));
      co_return;
    }
    const auto state = co_await survey::survey_state::prepare(ctx, shared_from_this(), settings_, setup_);
    auto people = state->respondents.size();
    if (stop_) {
      people = co_await run_waves(ctx, state);
    } else {
      co_await state->prepare_histories(ctx, people);
      co_await ctx.map(interviews_of(ctx, state, {.end = people}));
    }
    co_await find_themes(ctx, state, people);
  }

private:
  bool is_imported() const { return setup_.files.contains("simulated_answers"); }

  void store_stop_plan(const stop_settings& stop, const weight_spread& weights,
                       const simulation::input_sink& store, report::result_schema& schema) const {
    const auto plan =
        stop_plan::make(stop, settings_, stored_panel::read(schema.data), weights, setup_.significance);
    store(stop_plan::name, plan);
    store(stop_plan::panel_name, schema.data);
    const metrics::stopping_rule rule{plan.design};
    schema.units += static_cast<std::int64_t>(rule.looks_max());
    schema.notes.push_back(rule.next_look() == plan.design.people
                               ? fmt::format("panel.stopping cannot end this panel before all its {}.",
                                             counted(plan.design.people, "respondent"))
                               : fmt::format("The panel may stop after as few as {} of its {} respondents.",
                                             rule.next_look(), plan.design.people));
    if (stop.seeks_leader && !plan.drops_concepts) {
      schema.notes.emplace_back(
          "No concept is dropped before the stop, because a question that is asked after them recalls them "
          "all.");
    }
  }

  void import_answers(const simulation::data_files& files, const std::vector<survey::stimulus>& concepts,
                      const simulation::input_sink& store, survey::sample_scope& scope,
                      report::result_schema& schema) const {
    if (!settings_.quotas.empty() && !files.contains("people")) {
      throw setting_error{"panel.quotas",
                          "panel.quotas needs the attributes of those who gave the simulated "
                          "answers. Under [data], add people = \"FILE\"."};
    }
    scope.ids = store_imported_answers(
        read_answers(files, "simulated_answers", setup_, settings_, concepts, schema), store);
    schema.data["imported"] = true;
    schema.notes.push_back(
        fmt::format("No model is asked: the answers come from {}.", files.at("simulated_answers").name));
  }

  std::vector<survey::stimulus> import_concepts(const simulation::data_files& files,
                                                survey::column_filter& columns,
                                                const simulation::input_sink& store,
                                                report::result_schema& schema) const {
    auto concepts = survey::read_concepts(files, setup_.columns, columns, store);
    check_questions(settings_, concepts, schema);
    store("concepts", concepts);
    schema.data["concepts"] = concepts;
    for (const auto& stimulus : concepts) {
      schema.conditions.push_back({{"concept", stimulus.id}});
    }
    if (settings_.is_opinion_survey) {
      schema.conditions.push_back({{"concept", nullptr}});
    }
    if (!settings_.answer_segments.empty()) {
      schema.data["answer_segments"] = settings_.answer_segments;
    }
    schema.data["questions"] = json::array();
    for (const auto& question : settings_.questions) {
      if (question.across_concepts && concepts.size() < 2) {
        throw input_error{
            "The question {} compares concepts, but {} has only one. Add another, or remove the question.",
            question.id, files.at("concepts").name};
      }
      schema.data["questions"].push_back(stored_question::describe(question, settings_.questions, concepts));
    }
    return concepts;
  }

  survey::survey_settings settings_;
  simulation::study_setup setup_;
  std::optional<stop_settings> stop_;
};

}  // namespace

simulation::study_definition define() {
  auto templates = survey::interview_templates();
  templates.merge(survey::theme_templates());
  templates["back_test"] = json::object();
  templates["interview"] = character_template_shape();
  auto settings = survey::survey_settings::declarations();
  settings.push_back(stop_settings::declaration());
  return {.name = "panel",
          .revision = 2,
          .default_max_tokens = 400,
          .optional_data = {"concepts", "people", "reviews", "items", "human_answers", "simulated_answers",
                            "earlier_wave"},
          .folder_data = {"earlier_wave"},
          .answer_data = "simulated_answers",
          .layouts = {&datasets::person_layout(), &datasets::concept_layout(), &datasets::answer_layout(),
                      &datasets::review_layout(), &datasets::item_layout()},
          .settings = settings,
          .prompts = templates,
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<panel_study>,
          .character_file_of = character_file_of,
          .import_file = qsf::import_survey,
          .report = define_report()};
}

}  // namespace understudy::panel
