#include "studies/evolve/study.hpp"

#include <fmt/format.h>

#include "datasets/tasks.hpp"
#include "simulation/evolution/report/verdict.hpp"
#include "simulation/units.hpp"
#include "studies/evolve/algorithms.hpp"
#include "studies/evolve/inputs.hpp"
#include "studies/evolve/pitch/study.hpp"
#include "studies/evolve/report.hpp"
#include "studies/evolve/resources.hpp"
#include "studies/evolve/task_fitness.hpp"
#include "studies/evolve/templates.hpp"
#include "studies/evolve/test_row.hpp"
#include "studies/evolve/twins/study.hpp"

namespace understudy::evolve {
namespace {

/// A prompt and a model that answer the test questions.
struct test_arm {
  std::string method;
  std::string role;
  /// Absent if the unit that produces it failed.
  std::optional<std::string> prompt;
};

class evolve_study final : public simulation::study {
public:
  explicit evolve_study(simulation::study_setup setup)
      : settings_{study_settings::parse(setup)}, setup_{std::move(setup)} {}

  json resolved_settings() const override { return settings_; }

  simulation::model_needs needs() const override { return settings_.needs(); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema schema;
    const auto data = import_examples(files, settings_, setup_, store, schema);
    if (settings_.metric == "command") {
      try_command(data);
    }
    for (const auto& each : test_arms(std::nullopt, std::nullopt)) {
      schema.conditions.push_back({{"method", each.method}});
    }
    if (data.has_answers) {
      schema.metrics = data.spec.metrics();
    } else if (!needs_true_answer(settings_.metric)) {
      schema.metrics = {settings_.metric};
    }
    schema.binary = {"exact", "number"};
    schema.bootstrapped = {"exact", "number", "lcs", "kendall", "f1", "judge", "command"};
    schema.lower_is_better = {"kendall"};
    schema.paired_by = "row";
    schema.control = schema.conditions.front();
    schema.tallies = {"unreadable"};
    schema.samples = {{"title", "question"},
                      {"reference", data.spec.has_options ? "answer_texts" : "answer"},
                      {"text", "text"}};
    schema.files = {std::string{comparison_file}};
    schema.compared_file = comparison_file;
    evolution::describe_lineage(schema, data.spec.metric);
    schema.lineage["held_out"] = !settings_.closed || files.contains("test");
    schema.lineage["tested"] = {{"first", schema.control}, {"winner", {{"method", winner_method()}}}};
    schema.lineage["generations"] = settings_.generations;
    schema.lineage["test_units"] = schema.conditions.size() * data.spec.test_groups;
    schema.units = units_on(schema);
    return schema;
  }

  std::int64_t units_on(const report::result_schema& imported) const override {
    return plan()->units() + (settings_.baseline_model ? 1 : 0) +
           imported.lineage.at("test_units").get<std::int64_t>();
  }

  task<> run(simulation::context& ctx) const override {
    if (settings_.baseline_model) {
      co_await simulation::run_all(ctx, {{"baseline", nullptr, [self = shared(this)](auto& unit_ctx) {
                                            return self->run_baseline(unit_ctx);
                                          }}});
    }
    const auto last = co_await evolution::evolve(ctx, plan());

    const auto arms = test_arms(last, simulation::typed_result_of<std::string>(ctx, "baseline"));
    const auto groups = load_spec(ctx).test_groups;
    co_await ctx.map({arms.size() * groups, [self = shared(this), arms, groups](std::size_t member) {
                        return std::vector{self->test_unit(arms[member / groups], member % groups)};
                      }});
  }

private:
  std::string winner_method() const {
    return settings_.only_applies() ? evolution::applied_method : "winner";
  }

  std::shared_ptr<const evolution::evolution_plan> plan() const {
    auto result = plan_for(settings_, setup_);
    result.make_environment = [self = shared(this)](simulation::context& ctx) {
      return std::make_unique<task_fitness>(ctx, self->settings_, self->setup_);
    };
    return std::make_shared<evolution::evolution_plan>(std::move(result));
  }

  task<> run_baseline(simulation::context& ctx) const {
    const task_fitness fitness{ctx, settings_, setup_, "baseline"};
    const auto prompt = co_await fitness.first_prompt(ctx);
    evolution::note_baseline(ctx, settings_.baseline_model.value(), prompt,
                             (co_await fitness.assess(ctx, prompt)).scores);
    ctx.set_result(prompt);
  }

  std::vector<test_arm> test_arms(const std::optional<evolution::population>& last,
                                  const std::optional<std::string>& baseline) const {
    std::vector<test_arm> arms;
    if (!settings_.only_applies()) {
      arms.push_back({"first", "", last ? std::optional{last->first_prompt} : std::nullopt});
    }
    arms.push_back({winner_method(), "", last ? std::optional{last->best.prompt} : std::nullopt});
    if (settings_.baseline_model) {
      arms.push_back({"baseline", "baseline", baseline});
    }
    return arms;
  }

  /// It has the generations' cache scope, so it reuses their answers.
  simulation::unit test_unit(const test_arm& arm, std::size_t group) const {
    return {fmt::format("{}/{:07}", arm.method, group + 1),
            {{"method", arm.method}},
            [self = shared(this), arm, group](auto& ctx) { return self->test(ctx, arm, group); },
            arm.role.empty() ? evolution::evolution_plan{}.name : arm.role};
  }

  task<> test(simulation::context& ctx, test_arm arm, std::size_t group) const {
    if (!arm.prompt) {
      throw simulation::unit_failure{"There is no prompt to test, because an earlier unit failed."};
    }
    const grader scorer{settings_, setup_.prompts, load_spec(ctx)};
    const auto examples = load_test_group(ctx, group);
    const auto attempts = co_await scorer.answer_and_grade(ctx, *arm.prompt, examples, arm.role);
    for (std::size_t i = 0; i < attempts.size(); ++i) {
      if (const auto& failure = attempts[i].failure) {
        throw simulation::no_reply{*failure};
      }
      ctx.emit_to(arm.method == winner_method() ? "" : comparison_file,
                  row_of(scorer, arm, examples[i], attempts[i]));
    }
  }

  static test_row row_of(const grader& scorer, const test_arm& arm, const example& item,
                         const attempt& result) {
    test_row row{.row = item.row,
                 .id = item.id.empty() ? std::nullopt : std::optional{item.id},
                 .method = arm.method,
                 .question = item.question,
                 .columns = item.columns,
                 .answer = scorer.truth_of(item),
                 .predicted = result.predicted,
                 .text = result.text,
                 .cut_off = result.cut_off};
    if (scorer.spec().has_options) {
      row.options = {scorer.with_option_texts(item, item.answer),
                     scorer.with_option_texts(item, result.predicted)};
    }
    for (const auto& metric : scorer.spec().metrics()) {
      row.scores[metric] = member(result.scores, metric);
    }
    return row;
  }

  /// Runs the user's command once, so that a mistake in it shows before any money is spent.
  void try_command(const import_summary& data) const {
    const grader scorer{settings_, setup_.prompts, data.spec};
    const auto& item = data.sample;
    attempt true_answer{item.answer.is_null() ? "A trial." : text_at(scorer.example_variables(item), "truth"),
                        scorer.truth_of(item)};
    if (true_answer.predicted.is_null()) {
      true_answer.predicted = data.spec.has_options ? json::array({1}) : json(true_answer.text);
    }
    if (const auto verdict = settings_.command.value().score(scorer.command_input(item, true_answer));
        !verdict) {
      throw setting_error{"evolve.command", fmt::format("evolve.command failed a trial on row {}. {}",
                                                        item.row, verdict.error())};
    }
  }

  study_settings settings_;
  simulation::study_setup setup_;
};

}  // namespace

simulation::study_definition define() {
  return {.name = "evolve",
          .revision = 3,
          .default_max_tokens = 1024,
          .optional_data = {"tasks", "validation", "test", "options"},
          .layouts = {&datasets::task_layout(), &datasets::option_layout()},
          .settings = study_settings::table().declarations(),
          .prompts = template_variables(),
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<evolve_study>,
          .report = define_report(),
          .variants = {pitch::define(), twins::define()}};
}

}  // namespace understudy::evolve
