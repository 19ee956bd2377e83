#include "report/summary.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "core/text.hpp"
#include "report/comparison.hpp"
#include "report/conditions.hpp"
#include "report/finding.hpp"
#include "report/verdict.hpp"

namespace understudy::report {
namespace {

void add_score(std::vector<scored>& scores, scored next) {
  if (scores.empty() || scores.back().item != next.item) {
    scores.push_back(next);
  } else {
    auto& own = scores.back();
    own.value += (next.value - own.value) / ++own.rows;
  }
}

}  // namespace

summary::summary(json design, inference rules) : design_(std::move(design)), rules_{rules} {
  for (const auto& fields : design_.at("conditions")) {
    group_by_key_[key_of(fields)] = groups_.size();
    auto& added = groups_.emplace_back();
    added.fields = fields;
    for (const std::string metric : design_.at("metrics")) {
      added.scores.try_emplace(metric);
    }
    for (const std::string field : member(design_, "labels")) {
      added.labels.try_emplace(field);
    }
    for (const std::string field : member(design_, "tallies")) {
      added.tallies.try_emplace(field);
    }
  }
}

std::string summary::key_of(const json& fields) const {
  std::string key;
  for (const auto& field : first_of(design_.at("conditions")).items()) {
    key += to_text(field_in(fields, field.key()));
    key += '\n';
  }
  return key;
}

summary::group* summary::group_of(const json& fields) {
  const auto found = group_by_key_.find(key_of(fields));
  return found == group_by_key_.end() ? nullptr : &groups_[found->second];
}

std::uint32_t summary::item_of(const json& row, std::uint32_t person) {
  const auto& fields = member(design_, "item_fields");
  if (fields.empty()) {
    return person;
  }
  auto key = json::array({person});
  std::ranges::transform(fields, std::back_inserter(key),
                         [&](const json& field) { return member(row, to_display_string(field)); });
  return items_.try_emplace(to_text(key), items_.size()).first->second;
}

void summary::add_row(const json& row) {
  auto* const counted_in = group_of(row);
  if (counted_in == nullptr) {
    return;
  }
  // Without scores there is nothing to pair, and a panel's people are too many to keep.
  const auto [person, is_new] = people_.try_emplace(
      counted_in->scores.empty() ? "" : to_display_string(member(row, text_at(design_, "paired_by"))),
      people_.size());
  const auto item = item_of(row, person->second);
  const auto& weight = member(row, text_at(design_, "weighted_by"));
  if (member(row, "cut_off") == true) {
    ++counted_in->cut_off;
    counted_in->unscored += std::ranges::none_of(member(row, "scores"), &json::is_number) ? 1 : 0;
  }
  for (auto& [metric, scores] : counted_in->scores) {
    if (const auto& score = member(member(row, "scores"), metric); score.is_number()) {
      add_score(scores, {person->second, item, score, 1, weight.is_null() ? 1 : weight.get<double>()});
    }
    for (const auto& [figure, value] : member(member(row, "yardsticks"), metric).items()) {
      if (is_new && value.is_number()) {
        yardsticks_[metric][figure].emplace_back(person->second, value);
      }
    }
  }
  ++counted_in->rows;
  if (const auto place = count_at(row, text_at(design_, "breakdown"));
      place && !design_.at("metrics").empty()) {
    counted_in->breakdown[*place].add(row.at("scores").at(to_display_string(design_.at("metrics").at(0))));
  }
  for (auto& [field, sum] : counted_in->tallies) {
    sum += member(row, field) == true ? 1 : count_at(row, field).value_or(0);
  }
  for (auto& [field, counts] : counted_in->labels) {
    if (member(row, field).is_string()) {
      ++counts.first[text_at(row, field)];
      ++counts.second[text_at(row, "reference_" + field)];
    }
  }
}

void summary::add_cost(const json& condition, money cost, std::int64_t tokens) {
  const auto add = [&](const json& fields, money shared) {
    if (auto* const counted_in = group_of(fields)) {
      counted_in->cost += cost;
      counted_in->shared_cost += shared;
      counted_in->tokens += tokens;
    }
  };
  add(condition, {});
  for (const auto& [field, values] : condition.items()) {
    for (std::size_t i = 0; values.is_array() && i < values.size(); ++i) {
      auto one = condition;
      one[field] = values[i];
      add(one, cost);
    }
  }
}

void summary::add_failure(std::string_view unit, const json& condition, const std::string& error) {
  if (auto* const counted_in = group_of(condition)) {
    ++counted_in->failed;
    counted_in->lost += contains(unit, text_at(design_, "scored_units")) ? 1 : 0;
  }
  const bool is_listed = failures_.size() < errors_max || failures_.contains(error);
  ++failures_.try_emplace(is_listed ? error : "Other errors.", failure{std::string{unit}})
        .first->second.units;
}

std::vector<std::string> summary::withhold_sparse_conditions() {
  std::vector<std::string> warnings;
  std::size_t unscored = 0;
  for (auto& condition : groups_) {
    const auto answered = condition.scores.at(first_metric()).size();
    unscored += condition.unscored;
    if (const auto missing = condition.unscored + condition.lost; missing > answered) {
      warnings.push_back(fmt::format("{} gets no score, since {} of its {} answers are missing.",
                                     label_of(condition.fields), missing, missing + answered));
      std::ranges::for_each(condition.scores | std::views::values, &std::vector<scored>::clear);
    }
  }
  if (unscored > 0) {
    warnings.push_back(fmt::format("{} cut off at max_tokens, and not scored. Raise max_tokens.",
                                   unscored == 1 ? "1 reply was" : fmt::format("{} replies were", unscored)));
  }
  return warnings;
}

std::size_t summary::keep_common_items() {
  // Conditions are compared if they differ only in their method and in what is swept.
  std::map<std::string, std::vector<group*>> families;
  for (auto& condition : groups_) {
    auto kin = condition.fields;
    std::ranges::for_each(names_in(member(design_, "control")),
                          [&](const std::string& field) { kin.erase(field); });
    std::ranges::for_each(member(design_, "swept"),
                          [&](const json& field) { kin.erase(to_display_string(field)); });
    if (!condition.scores.at(first_metric()).empty()) {
      families[to_text(kin)].push_back(&condition);
    }
  }
  std::size_t left_out = 0;
  for (const auto& members : families | std::views::values) {
    std::vector<std::size_t> conditions_with(std::max(people_.size(), items_.size()));
    for (const auto* condition : members) {
      std::ranges::for_each(condition->scores.at(first_metric()),
                            [&](const scored& each) { ++conditions_with[each.item]; });
    }
    const std::size_t seen = conditions_with.size() - std::ranges::count(conditions_with, 0U);
    const std::size_t common = std::ranges::count(conditions_with, members.size());
    if (2 * common < seen) {
      continue;
    }
    left_out += seen - common;
    for (auto* condition : members) {
      for (auto& scores : condition->scores | std::views::values) {
        std::erase_if(scores,
                      [&](const scored& each) { return conditions_with[each.item] < members.size(); });
      }
    }
  }
  return left_out;
}

json summary::document(json evolution) {
  json made{{"finding", nullptr},
            {"warnings", json::array()},
            {"significance", rules_.significance},
            {"conditions", json::array()}};
  if (!design_.at("metrics").empty()) {
    made["warnings"] = withhold_sparse_conditions();
    if (const auto left_out = keep_common_items(); left_out > 0) {
      made["warnings"].push_back(
          fmt::format("So that all conditions are scored on the same cases, the figures leave out {} that "
                      "some of them lack.",
                      left_out));
    }
  }
  for (const auto& condition : groups_) {
    made["conditions"].push_back(describe_condition(condition));
  }
  made["tests"] = tests();
  made["yardsticks"] = describe_yardsticks();
  made["swept"] = design_.value("swept", json::array());
  made["failures"] = json::array();
  for (const auto& [error, seen] : failures_) {
    made["failures"].push_back({{"error", error}, {"units", seen.units}, {"example", seen.example}});
  }
  made["lower_is_better"] = design_.value("lower_is_better", json::array());
  made["finding"] = finding_of(made);
  if (!evolution.is_null()) {
    made["evolution"] = std::move(evolution);
    add_verdict(made, design_.at("lineage"));
  }
  return made;
}

json summary::describe_yardsticks() const {
  auto described = json::object();
  for (const auto& [metric, figures] : yardsticks_) {
    std::vector<bool> is_counted(people_.size());
    for (const auto& condition : groups_) {
      std::ranges::for_each(condition.scores.at(metric),
                            [&](const scored& each) { is_counted[each.person] = true; });
    }
    for (const auto& [figure, values] : figures) {
      metrics::running_mean mean;
      for (const auto& [person, value] : values) {
        if (is_counted[person]) {
          mean.add(value);
        }
      }
      if (const auto estimate = mean.estimate(); estimate.n > 0) {
        described[metric][figure] = estimate.mean;
      }
    }
  }
  return described;
}

json summary::describe_condition(const group& condition) const {
  auto line = condition.fields;
  line["scores"] = json::object();
  for (const std::string metric : design_.at("metrics")) {
    const auto scores = by_person(condition.scores.at(metric));
    line["scores"][metric] =
        describe(is_listed(design_, "pooled", metric)
                     ? pooled_estimate_of(scores, rules_)
                     : estimate_of(scores, is_listed(design_, "bootstrapped", metric), rules_));
  }
  for (const auto& [field, counts] : condition.labels) {
    line["labels"][field] = describe_labels(field, condition);
  }
  for (const auto& [field, sum] : condition.tallies) {
    line["tallies"][field] = sum;
  }
  for (const auto& [place, mean] : condition.breakdown) {
    line["breakdown"].push_back(
        {{text_at(design_, "breakdown"), place}, {"mean", mean.estimate().mean}, {"n", mean.estimate().n}});
  }
  line["rows"] = condition.rows;
  line["cut_off"] = condition.cut_off;
  line["failed"] = condition.failed;
  line["cost_usd"] = condition.cost.usd();
  line["shared_cost_usd"] = condition.shared_cost.usd();
  line["tokens"] = condition.tokens;
  return line;
}

/// Every condition lists every label that any has seen.
json summary::describe_labels(const std::string& field, const group& condition) const {
  auto [simulated, real] = condition.labels.at(field);
  for (const auto& other : groups_) {
    for (const auto* seen : {&other.labels.at(field).first, &other.labels.at(field).second}) {
      for (const auto& [label, count] : *seen) {
        simulated.try_emplace(label);
        real.try_emplace(label);
      }
    }
  }
  const auto counts_in = [](const histogram& counts) {
    std::vector<double> values(counts.size());
    std::ranges::transform(counts, values.begin(),
                           [](const auto& entry) { return static_cast<double>(entry.second); });
    return values;
  };
  const auto divergence = metrics::kl_divergence(counts_in(simulated), counts_in(real));
  return {{"counts", simulated},
          {"reference_counts", real},
          {"kl", std::isfinite(divergence) ? json(divergence) : json()}};
}

json summary::tests() const {
  auto all = json::array();
  for (const std::string metric : design_.at("metrics")) {
    const auto add_family = [&](const json& swept, const json& control_fields) {
      const auto family = tests_against(metric, swept, control_fields);
      all.insert(all.end(), family.begin(), family.end());
    };
    add_family(nullptr, design_.value("control", json::object()));
    for (const std::string field : member(design_, "swept")) {
      add_family(field, {{field, member(first_of(design_.at("conditions")), field)}});
    }
  }
  return all;
}

json summary::tests_against(const std::string& metric, const json& swept, const json& control_fields) const {
  auto family = json::array();
  for (const auto& condition : groups_) {
    auto control = condition.fields;
    control.update(control_fields);
    if (const auto found = group_by_key_.find(key_of(control));
        found != group_by_key_.end() && control != condition.fields) {
      json test{{"metric", metric}, {"condition", condition.fields}, {"against", control}, {"swept", swept}};
      test.update(compare(condition.scores.at(metric), groups_[found->second].scores.at(metric),
                          is_listed(design_, "binary", metric), rules_));
      family.push_back(std::move(test));
    }
  }
  add_holm_correction(family, rules_.significance);
  return family;
}

}  // namespace understudy::report
