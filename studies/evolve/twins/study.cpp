#include "studies/evolve/twins/study.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "datasets/survey.hpp"
#include "report/format.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/question_checks.hpp"
#include "simulation/survey/sampling.hpp"
#include "simulation/units.hpp"
#include "studies/evolve/algorithms.hpp"
#include "studies/evolve/resources.hpp"
#include "studies/evolve/twins/twin_fitness.hpp"

namespace understudy::evolve::twins {
namespace {

/// Has a row for each answer in the test.
constexpr std::string_view answers_file = "answers.jsonl";

/// Each person's scores if their twin answered at random.
std::vector<json> chance_scores(const twin_results& results) {
  auto people = results.compared;
  for (std::size_t index = 0; index < people.size(); ++index) {
    for (std::size_t place = 0; auto& answer : people[index].answers) {
      answer.guess(results.replies[index][place++].source->elicit == survey::elicitation::probabilities);
    }
  }
  return nearness_scores(people);
}

void emit_test_rows(simulation::context& ctx, const std::string& method, const twin_results& results) {
  const auto chance = chance_scores(results);
  for (std::size_t index = 0; index < results.users.size(); ++index) {
    const json person{{"user", results.users[index]}, {"method", method}};
    for (std::size_t place = 0; const auto& answer : results.compared[index].answers) {
      const auto& reply = results.replies[index][place++];
      auto row = person;
      row.update({{"question", answer.item.first},
                  {"concept", answer.item.second.empty() ? json() : json(answer.item.second)},
                  {"real", reply.real},
                  {"simulated", reply.simulated.empty() ? json() : json(reply.simulated)},
                  {"closeness", answer.closeness}});
      ctx.emit_to(answers_file, std::move(row));
    }
    auto row = person;
    row.update({{"weight", results.compared[index].weight},
                {"answers", results.replies[index].size()},
                {"missing", count_missing(results.replies[index])},
                {"scores", results.scores[index]}});
    for (const auto& [metric, score] : chance[index].items()) {
      row["yardsticks"][metric]["chance"] = score;
    }
    ctx.emit_to(method == "winner" ? "" : comparison_file, std::move(row));
  }
}

class twins_study final : public simulation::study {
public:
  explicit twins_study(simulation::study_setup setup)
      : settings_{study_settings::parse(setup)}, setup_{std::move(setup)} {}

  json resolved_settings() const override { return settings_.resolved; }

  simulation::model_needs needs() const override {
    auto models = settings_.panel.needs();
    models.roles = {{"teacher", settings_.search.teacher}};
    return models;
  }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    const auto& panel = settings_.panel;
    report::result_schema schema;
    survey::column_filter columns{panel};
    const auto concepts = survey::read_concepts(files, setup_.columns, columns, store);
    survey::check_questions(panel, concepts, schema);
    store("concepts", concepts);
    const auto real = survey::read_answers(files, "human_answers", setup_, panel, concepts, schema);
    columns.set_leak_detector({panel.questions, concepts, real});

    std::vector<std::string> users;
    const auto store_and_list = [&](std::string_view name, const json& value) {
      if (name == survey::respondent_list::page_name(users.size())) {
        users.insert(users.end(), value.begin(), value.end());
      }
      store(name, value);
    };
    const auto people =
        survey::draw_sample(files, panel, setup_, {concepts.size()}, columns, store_and_list, schema);
    store_split(settings_, setup_.seed, users, concepts, real, store, schema);

    schema.metrics = {"nearness", "closeness", "distribution"};
    describe_held_out_test(schema, people.are_weighted);
    schema.lineage["tested_on"] = "new respondent";
    schema.files.emplace_back(answers_file);
    schema.tallies = {"missing"};
    schema.units = units_on(schema);
    schema.caveat =
        "The test used real people and questions that the search never saw. Its intervals count the luck of "
        "the people, and not that of the questions: on questions of another kind the gain may differ.";
    return schema;
  }

  std::int64_t units_on(const report::result_schema& /*imported*/) const override {
    return plan_for(settings_.search, setup_).units() + 2;
  }

  task<> run(simulation::context& ctx) const override {
    const auto state =
        co_await survey::survey_state::prepare(ctx, shared_from_this(), settings_.panel, setup_);
    const auto plan = std::make_shared<evolution::evolution_plan>(plan_for(settings_.search, setup_));
    plan->make_environment = [state, self = shared(this)](simulation::context& unit_ctx) {
      return std::make_unique<twin_fitness>(unit_ctx, *state, self->settings_);
    };
    const auto last = co_await evolution::evolve(ctx, plan);

    // A distribution needs everybody's answers, so each prompt has one unit. They share a cache scope, so if
    // the first prompt won, each question is asked only once.
    std::vector<simulation::unit> units;
    for (const auto* method : {"first", "winner"}) {
      units.push_back({fmt::format("{}/test", method),
                       {{"method", method}},
                       [state, self = shared(this), method,
                        winner = last ? std::optional{last->best.prompt} : std::nullopt](auto& unit_ctx) {
                         return self->test(unit_ctx, *state, method, winner);
                       },
                       plan->name});
    }
    co_await simulation::run_all(ctx, std::move(units));
  }

private:
  task<> test(simulation::context& ctx, const survey::survey_state& state, std::string method,
              std::optional<std::string> winner) const {
    if (!winner) {
      throw simulation::unit_failure{"There is no prompt to test, because a generation failed."};
    }
    const twin_fitness fitness{ctx, state, settings_};
    const auto results =
        co_await fitness.ask_twins(ctx, method == "winner" ? *winner : settings_.search.start,
                                   ctx.input("test").get<std::vector<real_person>>());
    emit_test_rows(ctx, method, results);
  }

  study_settings settings_;
  simulation::study_setup setup_;
};

/// Adds the distributions and chance to the finding. In a sweep, the tables give them for each point.
std::shared_ptr<const report::summary_part> add_to_finding(const report::summary_sources& /*sources*/,
                                                           report::run_summary& summary) {
  std::int64_t missing = 0;
  for (const auto& condition : summary.conditions) {
    missing += condition.tallies.contains("missing") ? condition.tallies.at("missing") : 0;
  }
  if (missing > 0) {
    summary.warnings.push_back(
        fmt::format("The test gave the worst score to {}.", counted(missing, "missing answer")));
  }
  const auto* test = summary.find_test({{"method", "winner"}}, "distribution");
  if (summary.swept.empty() && test != nullptr && test->difference.n > 0) {
    summary.finding += fmt::format(
        " The questions were new too. The answers' distribution matches the real one by {} with the winner "
        "and {} with the first prompt. By chance, nearness would be {} and that match {}.",
        report::format_score(test->mean), report::format_score(test->against_mean),
        report::format_score(summary.yardstick_for("nearness").chance),
        report::format_score(summary.yardstick_for("distribution").chance));
  }
  return nullptr;
}

simulation::prompt_variables templates() {
  using simulation::shape_of;
  auto example = shape_of({"persona"});
  example["answers"].push_back(shape_of({"concept", "question", "options", "real", "simulated"}));
  auto all = survey::interview_templates();
  all["rewrite"] = shape_of({"description", "max_words", "prompt", "other_prompt"});
  all["rewrite"]["examples"].push_back(std::move(example));
  return all;
}

}  // namespace

simulation::study_definition define() {
  return {.name = "evolve",
          .revision = 2,
          .default_max_tokens = 400,
          .required_data = {"people", "human_answers"},
          .optional_data = {"concepts"},
          .layouts = {&datasets::person_layout(), &datasets::concept_layout(), &datasets::answer_layout()},
          .settings = study_settings::declarations(),
          .prompts = templates(),
          .own_templates = files_under(resources(), "twins/prompts/"),
          .make = simulation::make<twins_study>,
          .report = {.summarise = add_to_finding,
                     .glossary = {{"nearness", "The mean of closeness and distribution, from 0 to 1."},
                                  {"closeness",
                                   "How close each simulated answer is to the same person's real one, from 0 "
                                   "to 1."},
                                  {"distribution",
                                   "The share that the simulated and the real answers' distributions have in "
                                   "common, from 0 to 1."}}},
          .selected_by = {{"metric", "real_answers"}}};
}

}  // namespace understudy::evolve::twins
