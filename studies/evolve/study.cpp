#include "studies/evolve/study.hpp"

#include <fmt/format.h>

#include "datasets/tasks.hpp"
#include "simulation/evolution/breeder.hpp"
#include "simulation/units.hpp"
#include "studies/evolve/algorithms.hpp"
#include "studies/evolve/inputs.hpp"
#include "studies/evolve/pitch/study.hpp"
#include "studies/evolve/resources.hpp"
#include "studies/evolve/task_fitness.hpp"

namespace understudy::evolve {
namespace {

/// A prompt and a model that answer the test questions.
struct contestant {
  std::string method;
  std::string role;
  /// Nothing if the unit that was to give it failed.
  std::optional<std::string> prompt;
};

class evolve_study final : public simulation::study {
public:
  explicit evolve_study(simulation::study_setup given)
      : chosen_{study_settings::parse(given)}, given_{std::move(given)} {}

  json resolved_settings() const override { return chosen_; }

  simulation::model_needs needs() const override { return chosen_.needs(); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema found;
    const auto data = import_examples(files, chosen_, given_, store, found);
    if (chosen_.metric == "command") {
      try_command(data);
    }
    for (const auto& each : contestants(std::nullopt, nullptr)) {
      found.conditions.push_back({{"method", each.method}});
    }
    found.units = plan()->units() + (chosen_.baseline_model.empty() ? 0 : 1) +
                  std::ssize(found.conditions) * static_cast<std::int64_t>(data.sheet.test_groups);
    if (data.has_answers) {
      found.metrics = data.sheet.metrics();
    } else if (chosen_.metric == "judge" || chosen_.metric == "command") {
      found.metrics = {chosen_.metric};
    }
    found.binary = {"exact", "number"};
    found.bootstrapped = {"exact", "number", "lcs", "kendall", "f1", "judge", "command"};
    found.lower_is_better = {"kendall"};
    found.paired_by = "row";
    found.control = found.conditions.front();
    found.tallies = {"unreadable"};
    found.samples = {{"title", "question"},
                     {"reference", data.sheet.has_options ? "answer_texts" : "answer"},
                     {"text", "text"}};
    found.files = {std::string{comparison_file}};
    found.compared_file = comparison_file;
    evolution::describe_lineage(found, data.sheet.metric);
    found.lineage["held_out"] = !chosen_.closed || files.contains("test");
    found.lineage["tested"] = {{"first", found.control}, {"winner", {{"method", winners_name()}}}};
    return found;
  }

  task<> run(simulation::context& ctx) const override {
    if (!chosen_.baseline_model.empty()) {
      co_await simulation::run_all(
          ctx, {{"baseline", nullptr, [self = shared(this)](auto& own) { return self->set_baseline(own); }}});
    }
    const auto last = co_await evolution::evolve(ctx, plan());

    const auto all = contestants(last, ctx.result_of("baseline"));
    const auto groups = load_sheet(ctx).test_groups;
    co_await ctx.map({all.size() * groups, [self = shared(this), all, groups](std::size_t member) {
                        return std::vector{self->test_unit(all[member / groups], member % groups)};
                      }});
  }

private:
  std::string winners_name() const { return chosen_.only_applies() ? "start" : "winner"; }

  std::shared_ptr<const evolution::evolution_plan> plan() const {
    auto made = plan_for(chosen_, given_);
    made.make_environment = [self = shared(this)](simulation::context& ctx) {
      return std::make_unique<task_fitness>(ctx, self->chosen_, self->given_);
    };
    return std::make_shared<evolution::evolution_plan>(std::move(made));
  }

  task<> set_baseline(simulation::context& ctx) const {
    const task_fitness room{ctx, chosen_, given_, "baseline"};
    const auto prompt = co_await room.first_prompt(ctx);
    evolution::note_baseline(ctx, chosen_.baseline_model, prompt, (co_await room.assess(ctx, prompt)).scores);
    ctx.set_result(prompt);
  }

  std::vector<contestant> contestants(const std::optional<evolution::population>& last,
                                      const json& baseline) const {
    std::vector<contestant> all;
    if (!chosen_.only_applies()) {
      all.push_back({"first", "", last ? std::optional{last->first_prompt} : std::nullopt});
    }
    all.push_back({winners_name(), "", last ? std::optional{last->best.prompt} : std::nullopt});
    if (!chosen_.baseline_model.empty()) {
      all.push_back({"baseline", "baseline",
                     baseline.is_string() ? std::optional{to_display_string(baseline)} : std::nullopt});
    }
    return all;
  }

  /// It draws as the generations do, so an answer that they have bought is not bought again.
  simulation::unit test_unit(const contestant& who, std::size_t group) const {
    return {fmt::format("{}/{:07}", who.method, group + 1),
            {{"method", who.method}},
            [self = shared(this), who, group](auto& ctx) { return self->test(ctx, who, group); },
            who.role.empty() ? evolution::evolution_plan{}.name : who.role};
  }

  task<> test(simulation::context& ctx, contestant who, std::size_t group) const {
    if (!who.prompt) {
      throw simulation::unit_failure{"There is no prompt to test, because an earlier unit failed."};
    }
    const grader marker{chosen_, given_.prompts, load_sheet(ctx)};
    const auto examples = load_test_group(ctx, group);
    const auto attempts = co_await marker.examine(ctx, *who.prompt, examples, who.role);
    for (std::size_t i = 0; i < attempts.size(); ++i) {
      if (!attempts[i].failure.empty()) {
        throw simulation::no_reply{attempts[i].failure};
      }
      ctx.emit_to(who.method == winners_name() ? "" : comparison_file,
                  row_of(marker, who, examples[i], attempts[i]));
    }
  }

  static json row_of(const grader& marker, const contestant& who, const example& one, const attempt& made) {
    json row{{"row", one.row},
             {"id", one.id.empty() ? json() : json(one.id)},
             {"method", who.method},
             {"question", one.question},
             {"answer", marker.truth_of(one)},
             {"predicted", made.predicted}};
    if (marker.sheet().has_options) {
      row["answer_texts"] = marker.in_texts(one, one.answer);
      row["predicted_texts"] = marker.in_texts(one, made.predicted);
    }
    row.update({{"text", made.text}, {"cut_off", made.cut_off}, {"unreadable", made.predicted.is_null()}});
    for (const auto& metric : marker.sheet().metrics()) {
      row["scores"][metric] = member(made.scores, metric);
    }
    return row;
  }

  /// A mistake in the user's program shows before any money is spent.
  void try_command(const imported& data) const {
    const grader marker{chosen_, given_.prompts, data.sheet};
    const auto& one = data.specimen;
    attempt right{one.answer.is_null() ? "A trial." : text_at(marker.shown(one), "truth"),
                  marker.truth_of(one)};
    if (right.predicted.is_null()) {
      right.predicted = data.sheet.has_options ? json::array({1}) : json(right.text);
    }
    if (const auto verdict = chosen_.command.value().score(marker.for_command(one, right)); !verdict) {
      throw setting_error{"evolve.command", fmt::format("evolve.command failed a trial on row {}. {}",
                                                        one.row, verdict.error())};
    }
  }

  study_settings chosen_;
  simulation::study_setup given_;
};

simulation::prompt_variables templates() {
  using simulation::shape_of;
  const auto briefing = shape_of(
      {"description", "all_options", "wants_options", "wants_number", "wants_exact", "rubric", "several"});
  const auto solved = shape_of({"question", "options", "truth"});
  auto all = evolution::breeder_templates();
  all["answer"] = shape_of({"prompt"}, briefing);
  all["question"] = briefing;
  all["question"]["questions"].push_back(shape_of({"number", "question", "options"}));
  all["write"] = shape_of({"max_words"}, briefing);
  all["write"]["examples"].push_back(solved);
  all["rewrite"] = shape_of({"max_words", "prompt", "other_prompt"}, briefing);
  all["rewrite"]["examples"].push_back(shape_of({"reply", "right", "score", "feedback"}, solved));
  all["judge"] = shape_of({"rubric", "reply", "all_options"}, solved);
  return all;
}

}  // namespace

simulation::study_definition define() {
  return {.name = "evolve",
          .revision = 2,
          .default_max_tokens = 1024,
          .optional_data = {"tasks", "validation", "test", "options"},
          .layouts = {&datasets::task_layout(), &datasets::option_layout()},
          .settings = study_settings::declarations(),
          .prompts = templates(),
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<evolve_study>,
          .variants = {pitch::define()}};
}

}  // namespace understudy::evolve
