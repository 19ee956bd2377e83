#include "report/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>

#include "core/json.hpp"
#include "metrics/significance.hpp"
#include "metrics/survey.hpp"

namespace understudy::report {
namespace {

/// Beyond this the permutation test is slow, and tells no more than the t interval.
constexpr std::size_t permuted_pairs_max = 2000;

/// Keeps only the items that both conditions have, and averages them by person.
void pair_up(std::vector<person_score>& condition, std::vector<person_score>& control) {
  const auto key_of = [](const person_score& score) { return std::pair{score.person, score.item}; };
  const auto shared_with = [&](const std::vector<person_score>& scores,
                               const std::vector<person_score>& other) {
    std::vector<person_score> shared;
    std::ranges::set_intersection(scores, other, std::back_inserter(shared), {}, key_of, key_of);
    return shared;
  };
  std::ranges::sort(condition, {}, key_of);
  std::ranges::sort(control, {}, key_of);
  condition = shared_with(condition, control);
  control = by_person(shared_with(control, condition));
  condition = by_person(condition);
}

}  // namespace

paired_test compare(std::vector<person_score> condition, std::vector<person_score> control, bool is_binary,
                    const inference_settings& inference) {
  using enum metrics::alternative;
  pair_up(condition, control);
  std::vector<double> differences;
  differences.reserve(condition.size());
  metrics::weighted_mean gap;
  metrics::weighted_mean condition_mean;
  metrics::weighted_mean control_mean;
  for (const auto& score : condition) {
    const auto control_value = control[differences.size()].value;
    gap.add(differences.emplace_back(score.value - control_value), score.weight);
    condition_mean.add(score.value, score.weight);
    control_mean.add(control_value, score.weight);
  }

  const bool is_weighted = are_weighted(condition);
  const auto difference = gap.estimate(inference.level());
  const auto one_sided = [&](metrics::alternative side) -> metrics::test_result {
    if (is_weighted) {
      const auto tail = gap.p_value() / 2;
      return {difference.mean, (difference.mean > 0) == (side == greater) ? tail : 1 - tail};
    }
    return is_binary ? metrics::mcnemar(std::ranges::count(differences, 1.0),
                                        std::ranges::count(differences, -1.0), side)
                     : metrics::wilcoxon_signed_rank(differences, side);
  };
  const auto higher = one_sided(greater);
  const auto lower = one_sided(less);
  const auto* const unweighted_kind = is_binary ? "mcnemar" : "wilcoxon";
  paired_test test{.kind = is_weighted ? "t" : unweighted_kind,
                   .mean = estimate::of(condition_mean.estimate()).mean,
                   .against_mean = estimate::of(control_mean.estimate()).mean,
                   .difference = estimate::of(difference),
                   .statistic = higher.statistic,
                   .p = {{higher.p_value},
                         {std::min(2 * std::min(higher.p_value, lower.p_value), 1.0)},
                         p_value{lower.p_value}}};
  test.difference.n = differences.size();
  if (differences.size() <= permuted_pairs_max && !is_weighted) {
    test.p_permutation = metrics::paired_permutation(differences, inference.seed).p_value;
  }
  return test;
}

void apply_holm_correction(const std::vector<p_values*>& family, double significance) {
  const auto correct = [&](const auto& value_in) {
    std::vector<double> raw(family.size());
    std::ranges::transform(family, raw.begin(), [&](p_values* p) { return value_in(*p).raw; });
    const auto corrected = metrics::holm_correction(raw);
    for (std::size_t i = 0; i < corrected.size(); ++i) {
      value_in(*family[i]).holm = corrected[i];
    }
  };
  if (family.empty()) {
    return;
  }
  correct(std::mem_fn(&p_values::one_sided));
  correct(std::mem_fn(&p_values::two_sided));
  if (family.front()->lower) {
    correct([](p_values& p) -> p_value& { return p.lower.value(); });
  }
  for (auto* p : family) {
    p->significant = p->two_sided.holm < significance;
  }
}

test_outcome paired_test::outcome() const {
  if (!p.significant) {
    return test_outcome::not_significant;
  }
  return p.one_sided.raw < p.lower.value().raw ? test_outcome::higher : test_outcome::lower;
}

void to_json(json& out, const p_values& p) {
  for (const auto& [suffix, value] : {std::pair{"", &p_value::raw}, {"_holm", &p_value::holm}}) {
    out[fmt::format("p{}", suffix)] = p.one_sided.*value;
    if (p.lower) {
      out[fmt::format("p_lower{}", suffix)] = (*p.lower).*value;
    }
    out[fmt::format("p_two_sided{}", suffix)] = p.two_sided.*value;
  }
  out["significant"] = p.significant;
}

void to_json(json& out, const paired_test& test) {
  out = {{"metric", test.metric},
         {"condition", test.condition},
         {"against", test.against},
         {"swept", or_null(test.swept)},
         {"test", test.kind},
         {"n", test.difference.n},
         {"mean", or_null(test.mean)},
         {"against_mean", or_null(test.against_mean)},
         {"difference", or_null(test.difference.mean)}};
  to_json(out, test.difference.bounds);
  out["statistic"] = test.statistic;
  // Reserves their places, since `p_permutation` comes between the raw values and the corrected ones.
  for (const auto* name : {"p", "p_lower", "p_two_sided"}) {
    out[name] = nullptr;
  }
  out["p_permutation"] = or_null(test.p_permutation);
  to_json(out, test.p);
}

std::string why_interval_differs(const p_values& p, const intervals& difference, double significance) {
  const auto& ends = difference.shown();
  if (!ends || p.significant || (ends->first <= 0 && ends->second >= 0)) {
    return "";
  }
  return p.two_sided.raw < significance
             ? " Its interval leaves out 0, but unlike p it does not allow for the other comparisons."
             : " Its interval leaves out 0, but too few of the pairs differ for that to be trusted.";
}

}  // namespace understudy::report
