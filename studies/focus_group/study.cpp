#include "studies/focus_group/study.hpp"

#include <fmt/format.h>

#include "datasets/cells.hpp"
#include "datasets/columns.hpp"
#include "datasets/survey.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/question_checks.hpp"
#include "simulation/survey/sampling.hpp"
#include "simulation/survey/stored_respondent.hpp"
#include "studies/focus_group/discussion.hpp"
#include "studies/focus_group/report.hpp"
#include "studies/focus_group/resources.hpp"

namespace understudy::focus_group {
namespace {

constexpr std::size_t participants_max = 2000;
/// Every prompt has all the concepts, and all of its speaker's first answers.
constexpr std::size_t shown_concepts_max = 8;
constexpr std::size_t private_answers_max = 40;

class focus_group_study final : public simulation::study {
public:
  explicit focus_group_study(simulation::study_setup setup)
      : settings_{session_settings::parse(setup.settings, setup.language, setup.files.contains("concepts"))},
        people_{survey::survey_settings::parse_people(table_name, setup)},
        setup_{std::move(setup)} {
    people_.questions = settings_.questions;
    people_.is_opinion_survey = !setup_.files.contains("concepts");
  }

  json resolved_settings() const override { return settings_.resolve(people_.resolved); }
  simulation::model_needs needs() const override { return people_.needs(); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema schema{
        .paired_by = "user",
        .caveat =
            "These participants are simulated, and nothing here was checked against real groups. Language "
            "models are known to side with a majority readily, so expect them to conform more than people."};
    survey::column_filter columns{people_};
    auto concepts = survey::read_concepts(files, setup_.columns, columns, store);
    withhold_experience(concepts, schema);
    check_prompt_size(concepts.size());
    check_questions(people_, concepts, schema);
    store("concepts", concepts);

    const auto segments = draw_people(files, columns, store, schema);
    const auto groups = seat_people(segments, settings_, setup_.seed, schema);
    store("groups", groups);
    // The answers before, and in the group and alone each topic and the answers after.
    for (const auto& group : groups) {
      schema.units += std::ssize(group) * (1 + 2 * (std::ssize(settings_.guide) + 1));
    }
    schema.units += people_.prepares_histories() ? std::ssize(segments) : 0;
    for (const auto& name : stage_names.all()) {
      schema.conditions.push_back({{"stage", name}});
    }
    return schema;
  }

  task<> run(simulation::context& ctx) const override {
    const auto people = co_await survey::survey_state::prepare(ctx, shared_from_this(), people_, setup_);
    session plan{settings_, setup_.seed, setup_.prompts, [&](auto name) { return ctx.input(name); }};
    co_await run_discussions(ctx, people, std::move(plan));
  }

private:
  /// A market's concepts say in that column what only a buyer learns.
  static void withhold_experience(std::vector<survey::stimulus>& concepts, report::result_schema& schema) {
    std::size_t withheld = 0;
    for (auto& each : concepts) {
      for (const auto& column : names_in(each.details)) {
        withheld += datasets::column_key(column) == "experience" ? each.details.erase(column) : 0;
      }
    }
    if (withheld > 0) {
      schema.notes.emplace_back(
          "Participants are not shown the column experience, which is what only a buyer learns. Rename it to "
          "show it.");
    }
  }

  void check_prompt_size(std::size_t concepts) const {
    if (concepts > shown_concepts_max) {
      throw setting_error{"data.concepts",
                          fmt::format("data.concepts has {} concepts, and a group discusses at most {}. "
                                      "Split the file.",
                                      concepts, shown_concepts_max)};
    }
    std::size_t answers = 0;
    for (const auto& question : settings_.questions) {
      answers += question.is_per_concept() ? concepts : 1;
    }
    if (answers > private_answers_max) {
      throw setting_error{"focus_group.questions",
                          fmt::format("focus_group.questions asks for {} answers, counting each concept and "
                                      "each row of a grid, and the limit is {}. Remove some.",
                                      answers, private_answers_max)};
    }
  }

  /// Stores the people, and returns each one's value in each segment.
  std::map<std::string, std::vector<std::string>> draw_people(const simulation::data_files& files,
                                                              survey::column_filter& columns,
                                                              const simulation::input_sink& store,
                                                              report::result_schema& schema) const {
    std::map<std::string, std::vector<std::string>> segments;
    const auto note = [&](const std::string& id, const survey::respondent& who) {
      segments.emplace(id, who.groups);
      if (segments.size() > participants_max) {
        throw setting_error{"focus_group.size",
                            fmt::format("Focus groups take at most {0} people. Set focus_group.size to {0} "
                                        "or less.",
                                        participants_max)};
      }
    };
    draw_sample(files, people_, setup_, {.on_stored = note, .may_rake = false}, columns, store, schema);
    schema.data.erase("weighted");
    return segments;
  }

  session_settings settings_;
  survey::survey_settings people_;
  simulation::study_setup setup_;
};

participant seat_of(const seating& groups, const std::string& user) {
  const auto group =
      std::ranges::find_if(groups, [&](const auto& seats) { return std::ranges::count(seats, user) > 0; });
  if (group == groups.end()) {
    throw input_error{"\"{}\" was left out of the groups. Name one from the results' column user.", user};
  }
  return {static_cast<std::size_t>(group - groups.begin()),
          static_cast<std::size_t>(std::ranges::find(*group, user) - group->begin())};
}

json character_file_of(const simulation::stored_run& run, const std::string& user) {
  const auto definition = define();
  const simulation::prompt_set prompts{definition.own_templates, definition.prompts,
                                       run.experiment.at("prompts"), text_at(run.experiment, "language")};
  const session plan{session_settings::of(run.experiment), run.experiment.at("seed"), prompts, run.input};
  auto values = survey::persona_values(run, user, "focus group", "participant");
  const auto who = seat_of(plan.groups, user);
  const auto results_of = [&](std::string_view unit) { return run.rows(unit, ""); };
  values["recap"] = prompts.render("recap", plan.recap(who, plan.settings.guide.size(), {}, results_of));
  values.update(plan.recalled_answers(results_of(plan.after_id(who))));
  return survey::interviewee_file(run, user, prompts.render("interview", std::move(values)));
}

}  // namespace

simulation::study_definition define() {
  auto templates = survey::interview_templates();
  templates.merge(session_templates());
  return {.name = table_name,
          .revision = 1,
          .default_max_tokens = 300,
          .optional_data = {"concepts", "people", "reviews", "items"},
          .layouts = {&datasets::person_layout(), &datasets::concept_layout(), &datasets::review_layout(),
                      &datasets::item_layout()},
          .settings = session_settings::declarations(),
          .can_sweep = false,
          .prompts = templates,
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<focus_group_study>,
          .character_file_of = character_file_of,
          .report = {summarise}};
}

}  // namespace understudy::focus_group
