#include "report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/conditions.hpp"

namespace understudy::report {

std::optional<std::string> summary_part::caveat(const run_summary& summary) const {
  return summary.run.caveat;
}

const estimate* condition_summary::find_score(std::string_view metric) const {
  const auto entry = std::ranges::find(scores, metric, &decltype(scores)::value_type::first);
  return entry == scores.end() ? nullptr : &entry->second;
}

const condition_summary* run_summary::find_condition(const json& fields) const {
  const auto match = std::ranges::find_if(
      conditions, [&](const auto& condition) { return has_fields(condition.fields, fields); });
  return match == conditions.end() ? nullptr : &*match;
}

const paired_test* run_summary::find_test(const json& fields, std::string_view metric,
                                          const std::optional<std::string>& setting) const {
  const auto match = std::ranges::find_if(tests, [&](const paired_test& test) {
    return test.metric == metric && test.swept == setting && test.condition == fields;
  });
  return match == tests.end() ? nullptr : &*match;
}

yardstick run_summary::yardstick_for(const std::string& metric) const {
  return yardsticks.contains(metric) ? yardsticks.at(metric) : yardstick{};
}

bool run_summary::is_lower_better(const std::string& metric) const {
  return std::ranges::count(lower_is_better, metric) > 0;
}

std::string run_summary::interval_name() const {
  return fmt::format("{:g}% interval", 100 * (1 - significance));
}

void to_json(json& out, const label_counts& labels) {
  out = {
      {"counts", labels.simulated}, {"reference_counts", labels.real}, {"kl", or_null(labels.kl_divergence)}};
}

void to_json(json& out, const condition_summary& condition) {
  out = condition.fields;
  out["scores"] = json::object();
  for (const auto& [metric, score] : condition.scores) {
    out["scores"][metric] = score;
  }
  if (!condition.labels.empty()) {
    out["labels"] = condition.labels;
  }
  if (!condition.tallies.empty()) {
    out["tallies"] = condition.tallies;
  }
  for (const auto& [value, mean, n] : condition.breakdown) {
    out["breakdown"].push_back({{condition.breakdown_field, value}, {"mean", mean}, {"n", n}});
  }
  out.update({{"rows", condition.rows},
              {"cut_off", condition.cut_off},
              {"failed", condition.failed},
              {"cost_usd", condition.cost_usd},
              {"shared_cost_usd", condition.shared_cost_usd},
              {"tokens", condition.tokens}});
}

void to_json(json& out, const yardstick& figures) {
  for (const auto& [name, figure] : yardstick_figures) {
    if (const auto& value = figures.*figure) {
      out[name] = *value;
    }
  }
}

void to_json(json& out, const run_details& run) {
  for (const auto* name : {"spent_usd", "unconfirmed_usd", "pilot_usd", "budget_usd"}) {
    out["cost"][name] = member(run.status, name);
  }
  out.update({{"caveat", or_null(run.caveat)},
              {"data", run.data},
              {"notes", run.notes},
              {"run", run.status},
              {"experiment", run.experiment},
              {"sha256", run.file_digests},
              {"model_digests", run.model_digests},
              {"served_by", run.served_by},
              {"version", run.version}});
}

void to_json(json& out, const data_set_summary& set) {
  const auto& figures = *set.figures;
  out = {{"name", set.name},       {"finding", figures.finding},         {"conditions", figures.conditions},
         {"tests", figures.tests}, {"comparisons", figures.comparisons}, {"yardsticks", figures.yardsticks}};
}

void to_json(json& out, const run_summary& summary) {
  out = {{"finding", summary.finding},
         {"warnings", summary.warnings},
         {"significance", summary.significance},
         {"conditions", summary.conditions},
         {"tests", summary.tests},
         {"yardsticks", summary.yardsticks},
         {"swept", summary.swept},
         {"failures", summary.failures},
         {"lower_is_better", summary.lower_is_better}};
  if (!summary.comparisons.empty()) {
    out["comparisons"] = summary.comparisons;
  }
  if (!summary.data_sets.empty()) {
    out["data_sets"] = summary.data_sets;
  }
  if (summary.evolution) {
    summary.evolution->write(out);
  }
  to_json(out, summary.run);
  if (summary.study) {
    summary.study->write(out);
  }
}

}  // namespace understudy::report
