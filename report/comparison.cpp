#include "report/comparison.hpp"

#include <array>

#include "core/json.hpp"
#include "metrics/significance.hpp"
#include "metrics/survey.hpp"
#include "report/conditions.hpp"

namespace understudy::report {
namespace {

/// Beyond this the permutation test is slow, and tells no more than the t interval.
constexpr std::size_t permuted_pairs_max = 2000;

/// Leaves each with only the items that the other has too, and then with one entry for each person.
void pair_up(std::vector<scored>& condition, std::vector<scored>& control) {
  const auto place_of = [](const scored& each) { return std::pair{each.person, each.item}; };
  const auto also_in = [&](const std::vector<scored>& own, const std::vector<scored>& other) {
    std::vector<scored> shared;
    std::ranges::set_intersection(own, other, std::back_inserter(shared), {}, place_of, place_of);
    return shared;
  };
  std::ranges::sort(condition, {}, place_of);
  std::ranges::sort(control, {}, place_of);
  condition = also_in(condition, control);
  control = by_person(also_in(control, condition));
  condition = by_person(condition);
}

}  // namespace

json compare(std::vector<scored> condition, std::vector<scored> control, bool is_binary,
             const inference& rules) {
  using enum metrics::alternative;
  pair_up(condition, control);
  std::vector<double> differences;
  metrics::weighted_mean gap;
  std::array<metrics::weighted_mean, 2> means;
  for (const auto& own : condition) {
    const auto other = control[differences.size()].value;
    gap.add(differences.emplace_back(own.value - other), own.weight);
    means[0].add(own.value, own.weight);
    means[1].add(other, own.weight);
  }
  const bool is_weighted = are_weighted(condition);
  const auto estimate = gap.estimate(rules.level());
  const auto test = [&](metrics::alternative side) -> metrics::test_result {
    if (is_weighted) {
      const auto tail = gap.p_value() / 2;
      return {estimate.mean, (estimate.mean > 0) == (side == greater) ? tail : 1 - tail};
    }
    return is_binary ? metrics::mcnemar(std::ranges::count(differences, 1.0),
                                        std::ranges::count(differences, -1.0), side)
                     : metrics::wilcoxon_signed_rank(differences, side);
  };
  const auto higher = test(greater);
  const auto lower = test(less);
  const auto* const unweighted_test = is_binary ? "mcnemar" : "wilcoxon";
  json described{{"test", is_weighted ? "t" : unweighted_test},
                 {"n", differences.size()},
                 {"mean", describe(means[0].estimate()).at("mean")},
                 {"against_mean", describe(means[1].estimate()).at("mean")},
                 {"difference", describe(estimate).at("mean")}};
  described.update(describe_intervals(estimate));
  described.update({{"statistic", higher.statistic},
                    {"p", higher.p_value},
                    {"p_lower", lower.p_value},
                    {"p_two_sided", std::min(2 * std::min(higher.p_value, lower.p_value), 1.0)},
                    {"p_permutation", differences.size() <= permuted_pairs_max && !is_weighted
                                          ? json(metrics::paired_permutation(differences, rules.seed).p_value)
                                          : json()}});
  return described;
}

void add_holm_correction(json& tests, double significance) {
  for (const std::string name : {"p", "p_lower", "p_two_sided"}) {
    if (!first_of(tests).contains(name)) {
      continue;
    }
    std::vector<double> values(tests.size());
    std::ranges::transform(tests, values.begin(),
                           [&](const json& test) { return test.at(name).get<double>(); });
    const auto corrected = metrics::holm_correction(values);
    for (std::size_t i = 0; i < corrected.size(); ++i) {
      tests[i][name + "_holm"] = corrected[i];
    }
  }
  for (auto& test : tests) {
    test["significant"] = p_value_in(test) < significance;
  }
}

test_outcome outcome_of(const json& test) {
  if (member(test, "significant") != true) {
    return test_outcome::level;
  }
  return test.at("p") < test.at("p_lower") ? test_outcome::higher : test_outcome::lower;
}

double p_value_in(const json& test) {
  return test.at("p_two_sided_holm");
}

std::string why_interval_differs(const json& test, double significance) {
  const auto ends = interval_in(test);
  if (!ends || test.at("significant") == true || (ends->first <= 0 && ends->second >= 0)) {
    return "";
  }
  return test.at("p_two_sided") < significance
             ? " Its interval leaves out 0, but unlike p it does not allow for the other comparisons."
             : " Its interval leaves out 0, but too few of the pairs differ for that to be trusted.";
}

const json& test_of(const json& summary, const json& condition, std::string_view metric,
                    std::string_view swept) {
  static const json none;
  const auto fields = fields_of(condition);
  const auto& tests = summary.at("tests");
  const auto found = std::ranges::find_if(tests, [&](const json& test) {
    return text_at(test, "metric") == metric && text_at(test, "swept") == swept &&
           test.at("condition") == fields;
  });
  return found == tests.end() ? none : *found;
}

}  // namespace understudy::report
