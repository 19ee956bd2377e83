#include "report/condition_pairs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"

namespace understudy::report {
namespace {

/// A finding counts more pairs than this, and those of a sweep, whose names are long.
constexpr std::size_t pairs_named_max = 4;
constexpr std::size_t conditions_listed_max = 20;

/// The first field that has this value in some condition, or else the first of all.
std::string field_holding(const json& value, const std::vector<json>& conditions) {
  for (const auto& field : names_in(conditions.front())) {
    if (std::ranges::any_of(conditions,
                            [&](const json& condition) { return condition.at(field) == value; })) {
      return field;
    }
  }
  return conditions.front().begin().key();
}

/// A side is a value alone, such as a method, or a table, in which a swept setting may have its dotted name.
json fields_named_by(const json& side, const std::vector<json>& conditions) {
  auto fields = json::object();
  if (side.is_string()) {
    fields[field_holding(side, conditions)] = side;
  } else {
    for (const auto& [name, value] : side.items()) {
      fields[split(name, '.').back()] = value;
    }
  }
  if (std::ranges::any_of(conditions, [&](const json& condition) { return has_fields(condition, fields); })) {
    return fields;
  }
  std::vector<std::string> listed(std::min(conditions.size(), conditions_listed_max));
  std::transform(conditions.begin(), conditions.begin() + std::ssize(listed), listed.begin(),
                 [](const json& condition) { return to_text(condition); });
  throw setting_error{"compare", fmt::format("compare names {}, which the run does not have. Add it to the "
                                             "experiment, or choose among {}.",
                                             to_text(side), join(listed, ", "))};
}

/// Those of the first metric.
std::vector<paired_test> leading_comparisons(const run_summary& summary) {
  std::vector<paired_test> tests;
  std::ranges::copy_if(summary.comparisons, std::back_inserter(tests), [&](const paired_test& test) {
    return test.metric == summary.comparisons.front().metric;
  });
  return tests;
}

std::string difference_cell(const paired_test& test) {
  return format_score(test.difference.mean) + mark_of(&test);
}

}  // namespace

std::vector<condition_pair> pairs_among(const std::vector<json>& conditions,
                                        const std::vector<condition_pair>& wanted) {
  const std::set<json> known(conditions.begin(), conditions.end());
  std::set<std::pair<json, json>> seen;
  std::vector<condition_pair> pairs;
  for (const auto& [first, second] : wanted) {
    for (const auto& condition : conditions) {
      auto against = condition;
      against.update(second.is_null() ? json::object() : second);
      if (has_fields(condition, first) && against != condition && known.contains(against) &&
          seen.emplace(condition, against).second) {
        pairs.push_back({condition, std::move(against)});
      }
    }
  }
  return pairs;
}

std::vector<control_pair> control_pairs(const result_schema& schema) {
  std::vector<control_pair> families{{std::nullopt, {json::object(), schema.control}}};
  for (const auto& setting : schema.swept) {
    families.push_back({setting, {json::object(), {{setting, member(schema.conditions.at(0), setting)}}}});
  }
  return families;
}

void ask_for_pairs(result_schema& schema, const std::vector<json>& compare) {
  if (!compare.empty() && (schema.metrics.empty() || schema.conditions.size() < 2)) {
    throw setting_error{"compare",
                        "compare needs a run that scores several conditions, such as methods or the values "
                        "of a sweep. Remove it."};
  }
  schema.are_claims = false;
  schema.comparisons.clear();
  for (const auto& sides : compare) {
    const condition_pair pair{fields_named_by(sides.at(0), schema.conditions),
                              fields_named_by(sides.at(1), schema.conditions)};
    if (pairs_among(schema.conditions, {pair}).empty()) {
      throw setting_error{
          "compare", fmt::format("compare has {}, which names no two conditions that differ only in those "
                                 "fields. Give each side the fields in which it differs from the other.",
                                 to_text(sides))};
    }
    schema.comparisons.push_back(pair);
  }
}

std::string verdict_on_comparisons(const run_summary& summary, bool are_claims) {
  auto tests = leading_comparisons(summary);
  std::erase_if(tests, [](const paired_test& test) { return test.difference.n == 0; });
  if (tests.empty()) {
    return "";
  }
  const bool is_lower_better = summary.is_lower_better(tests.front().metric);
  const std::array outcomes{is_lower_better ? test_outcome::lower : test_outcome::higher,
                            test_outcome::not_significant,
                            is_lower_better ? test_outcome::higher : test_outcome::lower};
  const auto verdicts = are_claims ? std::array{"confirmed", "not confirmed", "contradicted"}
                                   : std::array{"significant", "not significant", "significantly negative"};
  std::vector<std::string> clauses;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    std::vector<std::string> named;
    for (const auto& test : tests) {
      if (test.outcome() == outcomes.at(i)) {
        named.push_back(fmt::format("{} over {}", label_of(test.condition), label_of(test.against)));
      }
    }
    if (!named.empty()) {
      clauses.push_back(fmt::format("{} for {}", verdicts.at(i),
                                    named.size() > pairs_named_max || !summary.swept.empty()
                                        ? fmt::format("{} of {}", named.size(), counted(tests.size(), "pair"))
                                        : join(named, " and ")));
    }
  }
  return fmt::format(" {} is {}.", are_claims ? "The paper's claim of a gain" : "The gain",
                     join(clauses, "; "));
}

result_table table_of_comparisons(const run_summary& summary) {
  result_table table{"comparisons"};
  for (std::size_t i = 0; const auto& test : leading_comparisons(summary)) {
    headed_cells cells;
    for (const auto& [name, figures] : summary.data_sets) {
      cells.emplace_back(name, difference_cell(figures->comparisons.at(i)));
    }
    cells.insert(cells.end(), {{pooled_heading(summary, "difference"), difference_cell(test)},
                               {summary.interval_name(), format_interval(test.difference.bounds.shown())},
                               {"p", p_cell(&test)},
                               {"n", std::to_string(test.difference.n)}});
    add_row(table, {{"condition", label_of(test.condition)}, {"against", label_of(test.against)}}, cells);
    table.note = fmt::format("Each difference is in {}, and its p is corrected for the rows of this table.",
                             test.metric);
    ++i;
  }
  return table;
}

}  // namespace understudy::report
