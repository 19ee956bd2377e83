#include "daemon/runs/estimate.hpp"

#include <cmath>
#include <numbers>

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

}  // namespace

api::estimate estimate(uid_t owner, const validated_experiment& validated, const uploaded_data& data,
                       const store::reader& journal) {
  std::map<std::string, std::string, std::less<>> inputs;
  const auto schema =
      validated.import(files_of(validated.experiment, data),
                       [&](auto name, const json& value) { inputs.emplace(name, to_text(value)); });
  const input_source read_input = [&](std::string_view name) {
    return inputs.contains(name) ? json::parse(inputs.find(name)->second) : json();
  };
  const auto plan = validated.plan(
      "estimate", owner,
      [](const config::model_entry& model, const progress_sink&) {
        const auto weights = model.name.is_local() ? models::cached_model(model.name.model) : std::nullopt;
        return gateway::route{model, "", "", weights ? weights->digest : ""};
      },
      model_access::name_only, [](const progress&) {});
  const auto low = dry_run(plan, read_input, journal, gateway::estimate_bound::low);
  const auto high = dry_run(plan, read_input, journal, gateway::estimate_bound::high);
  const auto whole_range = [](double least, double most) {
    return api::count_range{std::llround(least), std::llround(most)};
  };

  const auto& experiment = validated.experiment;
  const auto& limits = experiment.limits;
  api::estimate result{
      .study = experiment.study,
      .model = experiment.model.text(),
      .batch = experiment.batch,
      .units = schema.units,
      .calls = std::llround(high.unanswered.calls),
      .reused_calls = std::llround(high.calls_reused),
      .input_tokens = whole_range(low.unanswered.input_tokens, high.unanswered.input_tokens),
      .output_tokens = whole_range(low.unanswered.output_tokens, high.unanswered.output_tokens),
      .cost_usd = {low.unanswered.cost_usd, high.unanswered.cost_usd, high.unanswered.bound_usd},
      .time_s = whole_range(std::ceil(low.seconds), std::ceil(high.seconds)),
      .budget_usd = limits.budget ? std::optional{limits.budget->usd()} : std::nullopt,
      .max_calls = limits.calls_max,
      .prompt = low.first_prompt,
      .notes = schema.notes};
  if (const auto effect = detectable_in(schema, experiment.significance)) {
    result.detectable.emplace(*effect);
  }
  std::ranges::copy(validated.warnings, std::back_inserter(result.notes));
  if (std::ranges::any_of(plan.routes, [](const auto& entry) { return entry.second->name.is_local(); })) {
    if (auto download = models::pending_llama_download()) {
      result.notes.push_back(std::move(*download));
    }
  }
  if (std::ranges::any_of(plan.routes, [&](const auto& entry) {
        return high.models_to_ask.contains(entry.first) &&
               entry.second->is_retired(std::chrono::system_clock::now());
      })) {
    result.notes.emplace_back("The run would be refused, since it has calls for a retired model.");
  }
  return result;
}

}  // namespace understudy::daemon
