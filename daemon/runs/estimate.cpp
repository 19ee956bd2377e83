#include "daemon/runs/estimate.hpp"

#include <cmath>
#include <numbers>

#include "core/text.hpp"
#include "daemon/runs/dry_run.hpp"
#include "metrics/significance.hpp"
#include "models/llama.hpp"
#include "models/models.hpp"
#include "report/condition_pairs.hpp"

namespace understudy::daemon {
namespace {

/// For the strictest of Holm's levels, in the largest of the run's families of tests on one metric.
std::optional<api::detectable_effect> detectable_in(const report::result_schema& schema,
                                                    double significance) {
  constexpr double power = 0.8;
  std::size_t tests = report::pairs_among(schema.conditions, schema.comparisons).size();
  for (const auto& [swept, pair] : report::control_pairs(schema)) {
    tests = std::max(tests, report::pairs_among(schema.conditions, {pair}).size());
  }
  if (schema.pairs == 0 || schema.metrics.empty() || tests == 0) {
    return std::nullopt;
  }
  api::detectable_effect effect{
      schema.pairs, power,
      metrics::detectable_effect(schema.pairs, significance / static_cast<double>(tests), power)};
  if (effect.standard_deviations) {
    effect.share_won = std::erfc(-*effect.standard_deviations / std::numbers::sqrt2) / 2;
  }
  return effect;
}

/// An experiment's data, imported into memory.
class imported_data {
public:
  imported_data(const validated_experiment& validated, const uploaded_data& data)
      : schema_{validated.import(files_of(validated.experiment, data), [&](auto name, const json& value) {
          inputs_.emplace(name, to_text(value));
        })} {}

  const report::result_schema& schema() const { return schema_; }

  input_source source() const {
    return [this](std::string_view name) {
      return inputs_.contains(name) ? json::parse(inputs_.find(name)->second) : json();
    };
  }

private:
  std::map<std::string, std::string, std::less<>> inputs_;
  report::result_schema schema_;
};

api::count_range whole_range(double one, double other) {
  return {std::llround(std::min(one, other)), std::llround(std::max(one, other))};
}

/// An estimate needs no server, so it is given even where none can be installed.
std::optional<std::string> note_on_local_server() try {
  return models::pending_llama_download();
} catch (const input_error& obstacle) {
  return obstacle.what();
}

/// `most` is the dry run with the highest assumptions, which gives the count of calls and the worst case.
api::estimate describe_estimate(const validated_experiment& validated, const report::result_schema& schema,
                                const actors::run_plan& plan, const run_manager::allowance& allowed,
                                const dry_run_result& low, const dry_run_result& high,
                                const dry_run_result& most) {
  const auto [cost_low, cost_high] = std::minmax(low.unanswered.cost_usd, high.unanswered.cost_usd);

  const auto& experiment = validated.experiment;
  const auto& limits = allowed.limits;
  api::estimate result{
      .study = experiment.study,
      .model = experiment.model.text(),
      .batch = experiment.batch,
      .units = schema.units,
      .calls = std::llround(most.unanswered.calls),
      .calls_min = std::llround(low.unanswered.calls - low.unanswered.texts_to_embed),
      // Only the dry runs after a pilot replay the answered part of an unfinished round.
      .reused_calls = std::llround(std::max(most.calls_reused, high.calls_reused)),
      .input_tokens = whole_range(low.unanswered.input_tokens, high.unanswered.input_tokens),
      .output_tokens = whole_range(low.unanswered.output_tokens, high.unanswered.output_tokens),
      .cost_usd = {cost_low, cost_high, std::max(cost_high, most.unanswered.bound_usd)},
      .time_s = whole_range(std::ceil(low.seconds), std::ceil(high.seconds)),
      .budget_usd = limits.budget ? std::optional{limits.budget->usd()} : std::nullopt,
      .max_calls = limits.calls_max,
      .budget_used_usd = allowed.budget_used.usd(),
      .calls_used = allowed.calls_used,
      .continues = allowed.run,
      .prompt = low.first_prompt,
      .notes = schema.notes};
  if (const auto effect = detectable_in(schema, experiment.significance)) {
    result.detectable.emplace(*effect);
  }
  std::ranges::copy(validated.warnings, std::back_inserter(result.notes));
  if (std::ranges::any_of(plan.routes, [](const auto& entry) { return entry.second->name.is_local(); })) {
    if (auto note = note_on_local_server()) {
      result.notes.push_back(std::move(*note));
    }
  }
  if (std::ranges::any_of(plan.routes, [&](const auto& entry) {
        return most.models_to_ask.contains(entry.first) &&
               entry.second->is_retired(std::chrono::system_clock::now());
      })) {
    result.notes.emplace_back("The run would be refused, since it has calls for a retired model.");
  }
  return result;
}

/// What the user should know of a pilot: why it ended early, and why the range is wide.
std::vector<std::string> notes_on(const pilot_result& pilot, const dry_run_result& low,
                                  const dry_run_result& high) {
  constexpr double wide = 1.5;
  std::vector<std::string> notes;
  if (!pilot.interruption.empty()) {
    notes.push_back("The pilot ended early. " + pilot.interruption);
  }
  const auto& least = low.unanswered;
  const auto& most = high.unanswered;
  if (high.calls_unmeasured > 0.1 * most.calls) {
    notes.push_back(
        fmt::format("The tokens of {:.0f} calls are assumed, not measured: the pilot could not reach their "
                    "step, or the provider reports no usage.",
                    high.calls_unmeasured));
  } else if (most.cost_usd > wide * least.cost_usd && most.calls > wide * least.calls) {
    notes.push_back(fmt::format(
        "The range stays wide, because later answers decide how many calls follow: from {:.0f} to {:.0f}.",
        least.calls, most.calls));
  } else if (most.cost_usd > wide * least.cost_usd) {
    notes.emplace_back(
        "The range is wide, because the pilot's calls differ much in cost. A larger pilot would narrow it.");
  }
  return notes;
}

}  // namespace

api::estimate estimate(uid_t owner, const validated_experiment& validated, const uploaded_data& data,
                       const run_manager& runs, const store::reader& journal) {
  const imported_data imported{validated, data};
  auto plan = validated.plan(
      "estimate", owner,
      [](const config::model_entry& model, const progress_sink&) {
        const auto weights = model.name.is_local() ? models::cached_model(model.name.model) : std::nullopt;
        return gateway::route{model, "", "", weights ? weights->digest : ""};
      },
      model_access::name_only, [](const progress&) {});
  const auto allowed = runs.allowance_for(validated, data, plan);
  // With cache = false, a run's answers are stored under its id.
  plan.id = allowed.run.value_or(plan.id);
  const auto low = dry_run(plan, imported.source(), journal, gateway::estimate_bound::low);
  const auto high = dry_run(plan, imported.source(), journal, gateway::estimate_bound::high);
  auto result = describe_estimate(validated, imported.schema(), plan, allowed, low, high, high);
  if (allowed.run) {
    result.notes.push_back(
        fmt::format("This would continue run {}, and the figures are for the rest of it.", *allowed.run));
  } else if (allowed.budget_used > money{}) {
    result.notes.emplace_back(
        "These ranges do not use what your pilot measured. For that, give the same --pilot again: it reuses "
        "what it has bought.");
  }
  return result;
}

api::estimate estimate_by_pilot(uid_t owner, const validated_experiment& validated, const uploaded_data& data,
                                std::size_t people, const run_manager& runs, const actors::engine& engine,
                                const progress_sink& report) {
  using enum gateway::estimate_bound;
  const imported_data imported{validated, data};
  const auto inputs = imported.source();
  const auto account = runs.open_pilot(owner, validated, data, report);
  const auto& plan = *account.plan;
  const auto journal = engine.journal().latest();
  // It throws for whatever would stop the run, before money is spent.
  dry_run(plan, inputs, journal, high, people);

  const auto pilot = run_pilot(engine, account, inputs, people, report);
  const auto lower = dry_run(plan, inputs, journal, low, SIZE_MAX, &pilot);
  const auto upper = dry_run(plan, inputs, journal, high, SIZE_MAX, &pilot);
  auto result =
      describe_estimate(validated, imported.schema(), plan, runs.allowance_for(validated, data, plan), lower,
                        upper, dry_run(plan, inputs, journal, high));
  const auto totals = journal.totals(plan.id);
  result.pilot.emplace(
      api::pilot_summary{pilot.people, static_cast<std::size_t>(totals.calls_sent - totals.calls_retried),
                         pilot.replies, pilot.unusable_replies, totals.spent.usd(), totals.unconfirmed.usd(),
                         whole_range(lower.unanswered.calls, upper.unanswered.calls)});
  std::ranges::move(notes_on(pilot, lower, upper), std::back_inserter(result.notes));
  return result;
}

}  // namespace understudy::daemon
