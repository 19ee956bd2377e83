#include "report/summary_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <ranges>

#include "core/own_json.hpp"
#include "core/text.hpp"
#include "report/comparison.hpp"
#include "report/condition_pairs.hpp"
#include "report/conditions.hpp"
#include "report/finding.hpp"

namespace understudy::report {
namespace {

bool is_listed(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

void add_score(std::vector<person_score>& scores, person_score next) {
  if (scores.empty() || scores.back().item != next.item) {
    scores.push_back(next);
  } else {
    auto& merged = scores.back();
    merged.value += (next.value - merged.value) / ++merged.rows;
  }
}

void add_tallies_and_labels(condition_summary& condition, const json& row) {
  for (auto& [field, sum] : condition.tallies) {
    sum += member(row, field) == true ? 1 : count_at(row, field).value_or(0);
  }
  for (auto& [field, counts] : condition.labels) {
    if (member(row, field).is_string()) {
      ++counts.simulated[text_at(row, field)];
      ++counts.real[text_at(row, "reference_" + field)];
    }
  }
}

}  // namespace

summary_builder::summary_builder(const result_schema& schema, inference_settings inference)
    : schema_{schema}, inference_{inference} {
  for (const auto& fields : schema_.conditions) {
    group_by_key_[key_of(fields)] = groups_.size();
    auto& condition = groups_.emplace_back();
    condition.counts.fields = fields;
    condition.counts.breakdown_field = schema_.breakdown.value_or("");
    for (const auto& metric : schema_.metrics) {
      condition.scores.try_emplace(metric);
    }
    for (const auto& field : schema_.labels) {
      condition.counts.labels.try_emplace(field);
    }
    for (const auto& field : schema_.tallies) {
      condition.counts.tallies.try_emplace(field);
    }
  }
}

std::string summary_builder::key_of(const json& fields) const {
  std::string key;
  if (schema_.conditions.empty()) {
    return key;
  }
  for (const auto& [name, first_value] : schema_.conditions.front().get_ref<const json::object_t&>()) {
    append_json(key, field_in(fields, name));
    key += '\n';
  }
  return key;
}

summary_builder::group* summary_builder::group_of(const json& fields) {
  const auto place = group_by_key_.find(key_of(fields));
  return place == group_by_key_.end() ? nullptr : &groups_[place->second];
}

std::uint32_t summary_builder::item_of(const json& row, std::uint32_t person) {
  const auto& fields = schema_.item_fields;
  if (fields.empty()) {
    return person;
  }
  auto key = json::array({person});
  std::ranges::transform(fields, std::back_inserter(key),
                         [&](const std::string& field) { return member(row, field); });
  return items_.try_emplace(to_text(key), items_.size()).first->second;
}

void summary_builder::add_row(const json& row) {
  auto* const target = group_of(row);
  if (target == nullptr) {
    return;
  }
  // Without scores there is nothing to pair, and a panel's people are too many to keep.
  const auto [person, is_new] =
      people_.try_emplace(target->scores.empty() ? "" : person_key(schema_, row), people_.size());
  const auto item = item_of(row, person->second);
  const auto weight = schema_.weighted_by ? member(row, *schema_.weighted_by) : json();
  if (member(row, "cut_off") == true) {
    ++target->counts.cut_off;
    target->unscored += std::ranges::none_of(member(row, "scores"), &json::is_number) ? 1 : 0;
  }
  for (auto& [metric, scores] : target->scores) {
    if (const auto& score = member(member(row, "scores"), metric); score.is_number()) {
      add_score(scores, {person->second, item, score, 1, weight.is_null() ? 1 : weight.get<double>()});
    }
    for (const auto& [figure, value] : member(member(row, "yardsticks"), metric).items()) {
      if (is_new && value.is_number()) {
        yardsticks_[metric][figure].emplace_back(person->second, value);
      }
    }
  }
  ++target->counts.rows;
  if (const auto place = schema_.breakdown ? count_at(row, *schema_.breakdown) : std::nullopt;
      place && !schema_.metrics.empty()) {
    target->breakdown[*place].add(row.at("scores").at(first_metric()));
  }
  add_tallies_and_labels(target->counts, row);
}

void summary_builder::add_cost(const json& condition, money cost, std::int64_t tokens) {
  const auto add = [&](const json& fields, money shared) {
    if (auto* const target = group_of(fields)) {
      target->units.cost += cost;
      target->units.shared_cost += shared;
      target->units.tokens += tokens;
    }
  };
  add(condition, {});
  for (const auto& [field, values] : condition.items()) {
    for (std::size_t i = 0; values.is_array() && i < values.size(); ++i) {
      auto listed = condition;
      listed[field] = values[i];
      add(listed, cost);
    }
  }
}

void summary_builder::add_failure(std::string_view unit, const json& condition, const std::string& error) {
  if (auto* const target = group_of(condition)) {
    ++target->units.failed;
    target->units.lost += !schema_.scored_units || contains(unit, *schema_.scored_units) ? 1 : 0;
  }
  const std::string listed_as =
      failures_.size() < errors_max || failures_.contains(error) ? error : "Other errors.";
  ++failures_.try_emplace(listed_as, failure{listed_as, 0, std::string{unit}}).first->second.units;
}

std::vector<std::string> summary_builder::withhold_sparse_conditions() {
  std::vector<std::string> warnings;
  std::size_t unscored = 0;
  for (auto& condition : groups_) {
    const auto answered = condition.scores.at(first_metric()).size();
    unscored += condition.unscored;
    if (const auto missing = condition.unscored + condition.units.lost; missing > answered) {
      warnings.push_back(fmt::format("{} gets no score, since {} of its {} answers are missing.",
                                     label_of(condition.counts.fields), missing, missing + answered));
      std::ranges::for_each(condition.scores | std::views::values, &std::vector<person_score>::clear);
    }
  }
  if (unscored > 0) {
    warnings.push_back(fmt::format("{} cut off at max_tokens, and not scored. Raise max_tokens.",
                                   unscored == 1 ? "1 reply was" : fmt::format("{} replies were", unscored)));
  }
  return warnings;
}

std::size_t summary_builder::keep_common_items() {
  // Conditions are compared if they differ only in their method and in what is swept.
  std::map<std::string, std::vector<group*>> families;
  for (auto& condition : groups_) {
    auto family_fields = condition.counts.fields;
    std::ranges::for_each(names_in(schema_.control),
                          [&](const std::string& field) { family_fields.erase(field); });
    std::ranges::for_each(schema_.swept, [&](const std::string& field) { family_fields.erase(field); });
    if (!condition.scores.at(first_metric()).empty()) {
      families[to_text(family_fields)].push_back(&condition);
    }
  }
  std::size_t left_out = 0;
  for (const auto& members : families | std::views::values) {
    std::vector<std::size_t> conditions_with(std::max(people_.size(), items_.size()));
    for (const auto* condition : members) {
      std::ranges::for_each(condition->scores.at(first_metric()),
                            [&](const person_score& score) { ++conditions_with[score.item]; });
    }
    const std::size_t seen = conditions_with.size() - std::ranges::count(conditions_with, 0U);
    const std::size_t common = std::ranges::count(conditions_with, members.size());
    if (2 * common < seen) {
      continue;
    }
    left_out += seen - common;
    for (auto* condition : members) {
      for (auto& scores : condition->scores | std::views::values) {
        std::erase_if(
            scores, [&](const person_score& score) { return conditions_with[score.item] < members.size(); });
      }
    }
  }
  return left_out;
}

run_summary summary_builder::finish() {
  run_summary result{.significance = inference_.significance,
                     .swept = schema_.swept,
                     .lower_is_better = schema_.lower_is_better};
  if (!schema_.metrics.empty()) {
    result.warnings = withhold_sparse_conditions();
    if (const auto left_out = keep_common_items(); left_out > 0) {
      result.warnings.push_back(
          fmt::format("So that all conditions are scored on the same cases, the figures leave out {} that "
                      "some of them lack.",
                      left_out));
    }
  }
  std::ranges::transform(groups_, std::back_inserter(result.conditions),
                         [&](const group& condition) { return summarise(condition); });
  for (const auto& metric : schema_.metrics) {
    for (const auto& [swept, pair] : control_pairs(schema_)) {
      std::ranges::move(tests_of({pair}, metric, swept), std::back_inserter(result.tests));
    }
    std::ranges::move(tests_of(schema_.comparisons, metric), std::back_inserter(result.comparisons));
  }
  result.yardsticks = mean_yardsticks();
  std::ranges::copy(failures_ | std::views::values, std::back_inserter(result.failures));
  result.finding = finding_of(result) + verdict_on_comparisons(result, schema_.are_claims);
  return result;
}

std::map<std::string, yardstick> summary_builder::mean_yardsticks() const {
  std::map<std::string, yardstick> by_metric;
  for (const auto& [metric, figures] : yardsticks_) {
    std::vector<bool> is_counted(people_.size());
    for (const auto& condition : groups_) {
      std::ranges::for_each(condition.scores.at(metric),
                            [&](const person_score& score) { is_counted[score.person] = true; });
    }
    for (const auto& [name, figure] : yardstick_figures) {
      if (!figures.contains(name)) {
        continue;
      }
      metrics::running_mean mean;
      for (const auto& [person, value] : figures.at(name)) {
        if (is_counted[person]) {
          mean.add(value);
        }
      }
      if (const auto value = mean_of(mean)) {
        by_metric[metric].*figure = value;
      }
    }
  }
  return by_metric;
}

condition_summary summary_builder::summarise(const group& condition) const {
  auto result = condition.counts;
  for (const auto& metric : schema_.metrics) {
    const auto scores = by_person(condition.scores.at(metric));
    result.scores.emplace_back(
        metric, is_listed(schema_.pooled, metric)
                    ? pooled_estimate_of(scores, inference_)
                    : estimate_of(scores, is_listed(schema_.bootstrapped, metric), inference_));
  }
  for (auto& [field, counts] : result.labels) {
    complete_labels(field, counts);
  }
  for (const auto& [value, mean] : condition.breakdown) {
    result.breakdown.push_back({value, mean.estimate().mean, mean.estimate().n});
  }
  result.failed = condition.units.failed;
  result.cost_usd = condition.units.cost.usd();
  result.shared_cost_usd = condition.units.shared_cost.usd();
  result.tokens = condition.units.tokens;
  return result;
}

void summary_builder::complete_labels(const std::string& field, label_counts& counts) const {
  for (const auto& condition : groups_) {
    const auto& other = condition.counts.labels.at(field);
    for (const auto* histogram : {&other.simulated, &other.real}) {
      for (const auto& label : *histogram | std::views::keys) {
        counts.simulated.try_emplace(label);
        counts.real.try_emplace(label);
      }
    }
  }
  const auto simulated = counts.simulated | std::views::values;
  const auto real = counts.real | std::views::values;
  const auto divergence = metrics::kl_divergence(std::vector<double>(simulated.begin(), simulated.end()),
                                                 std::vector<double>(real.begin(), real.end()));
  if (std::isfinite(divergence)) {
    counts.kl_divergence = divergence;
  }
}

std::vector<paired_test> summary_builder::tests_of(const std::vector<condition_pair>& pairs,
                                                   const std::string& metric,
                                                   const std::optional<std::string>& swept) const {
  const auto scores_of = [&](const json& fields) {
    return groups_[group_by_key_.at(key_of(fields))].scores.at(metric);
  };
  std::vector<paired_test> family;
  for (auto& [condition, against] : pairs_among(schema_.conditions, pairs)) {
    auto& test = family.emplace_back(
        compare(scores_of(condition), scores_of(against), is_listed(schema_.binary, metric), inference_));
    test.metric = metric;
    test.condition = std::move(condition);
    test.against = std::move(against);
    test.swept = swept;
  }
  correct_family(family, inference_.significance);
  return family;
}

}  // namespace understudy::report
