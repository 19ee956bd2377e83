#include "metrics/significance.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/random/mersenne_twister.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace understudy::metrics {
namespace {

constexpr std::size_t exact_untied_pairs_max = 50;
constexpr std::size_t exact_tied_pairs_max = 13;

/// The probabilities of a statistic at least as high as the observed one, and at least as low.
struct tails {
  double upper = 1;
  double lower = 1;

  double p_value(alternative side) const {
    if (side == alternative::two_sided) {
      return std::min(1.0, 2 * std::min(upper, lower));
    }
    return side == alternative::greater ? upper : lower;
  }
};

std::vector<double> nonzero_by_magnitude(std::span<const double> differences) {
  ensure(std::ranges::all_of(differences, [](double x) { return std::isfinite(x); }),
         "differences are finite");
  std::vector<double> sorted;
  std::ranges::copy_if(differences, std::back_inserter(sorted), [](double x) { return x != 0; });
  std::ranges::sort(sorted, {}, [](double x) { return std::pair{std::abs(x), x}; });
  return sorted;
}

/// Twice each rank, so that the mean rank of a tie is an integer.
std::vector<std::size_t> doubled_ranks(std::span<const double> sorted) {
  std::vector<std::size_t> ranks;
  while (ranks.size() < sorted.size()) {
    auto end = ranks.size() + 1;
    while (end < sorted.size() && std::abs(sorted[end]) == std::abs(sorted[ranks.size()])) {
      ++end;
    }
    ranks.resize(end, ranks.size() + 1 + end);
  }
  return ranks;
}

tails exact_rank_tails(std::span<const std::size_t> ranks, std::size_t observed) {
  std::vector<double> ways(ranks.size() * (ranks.size() + 1) + 1);
  ways.front() = 1;
  for (const auto rank : ranks) {
    for (auto sum = ways.size() - 1; sum >= rank; --sum) {
      ways[sum] += ways[sum - rank];
    }
  }
  const auto probability = [&](std::span<const double> part) {
    return std::ldexp(std::accumulate(part.begin(), part.end(), 0.0), -static_cast<int>(ranks.size()));
  };
  return {probability(std::span{ways}.subspan(observed)), probability(std::span{ways}.first(observed + 1))};
}

tails normal_rank_tails(std::span<const std::size_t> ranks, std::size_t observed) {
  long double squares = 0;
  for (const auto rank : ranks) {
    squares += static_cast<long double>(rank) * rank;
  }
  const auto n = static_cast<double>(ranks.size());
  const auto z =
      (static_cast<double>(observed) - n * (n + 1) / 2) / std::sqrt(static_cast<double>(squares) / 4);
  return {std::erfc(z / std::numbers::sqrt2) / 2, std::erfc(-z / std::numbers::sqrt2) / 2};
}

std::vector<double> subset_sums(std::span<const double> values) {
  std::vector<double> sums(std::size_t{1} << values.size());
  for (std::size_t bit = 0; bit < values.size(); ++bit) {
    for (std::size_t i = 0; i < std::size_t{1} << bit; ++i) {
      sums[i | std::size_t{1} << bit] = sums[i] + values[bit];
    }
  }
  return sums;
}

/// The sums of `count` random subsets. For speed it looks up eight values at a time in a table, and takes
/// eight resamples from each random number.
std::vector<double> random_subset_sums(std::span<const double> values, std::size_t count,
                                       std::uint64_t seed) {
  boost::random::mt19937_64 random{seeded_number(seed, {"permutation"})};
  std::vector<double> sums((count + 7) / 8 * 8);
  for (std::size_t start = 0; start < values.size(); start += 8) {
    const auto table = subset_sums(values.subspan(start, std::min<std::size_t>(8, values.size() - start)));
    const auto mask = table.size() - 1;
    for (std::size_t first = 0; first < sums.size(); first += 8) {
      const auto bits = random();
      for (std::size_t i = 0; i < 8; ++i) {
        sums[first + i] += table[bits >> 8 * i & mask];
      }
    }
  }
  sums.resize(count);
  return sums;
}

double binomial_upper_tail(std::uint64_t heads, std::uint64_t tosses) {
  return heads == 0
             ? 1
             : boost::math::ibeta(static_cast<double>(heads), static_cast<double>(tosses - heads + 1), 0.5);
}

}  // namespace

test_result wilcoxon_signed_rank(std::span<const double> differences, alternative side) {
  const auto sorted = nonzero_by_magnitude(differences);
  if (sorted.empty()) {
    return {};
  }
  const auto ranks = doubled_ranks(sorted);
  std::size_t positive = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    positive += sorted[i] > 0 ? ranks[i] : 0;
  }
  const auto negative = ranks.size() * (ranks.size() + 1) - positive;
  const bool untied = sorted.size() == differences.size() && std::ranges::adjacent_find(ranks) == ranks.end();
  const bool exact = differences.size() <= (untied ? exact_untied_pairs_max : exact_tied_pairs_max);
  return {static_cast<double>(side == alternative::two_sided ? std::min(positive, negative) : positive) / 2,
          (exact ? exact_rank_tails : normal_rank_tails)(ranks, positive).p_value(side)};
}

test_result paired_permutation(std::span<const double> differences, std::uint64_t seed, alternative side,
                               std::size_t resamples) {
  const auto sorted = nonzero_by_magnitude(differences);
  if (sorted.empty()) {
    return {};
  }
  // Flipping the signs of a subset raises the mean if and only if the subset's sum is negative.
  const bool exact = sorted.size() < 32 && std::size_t{1} << sorted.size() <= resamples;
  auto sums = exact ? subset_sums(sorted) : random_subset_sums(sorted, resamples, seed);
  if (!exact) {
    sums.push_back(0);  // The observed data count as one more resample.
  }
  const auto magnitude = std::accumulate(sorted.begin(), sorted.end(), 0.0,
                                         [](double sum, double x) { return sum + std::abs(x); });
  const auto rounding = 100 * std::numeric_limits<double>::epsilon() * magnitude;
  const auto share = [&](auto predicate) {
    return static_cast<double>(std::ranges::count_if(sums, predicate)) / static_cast<double>(sums.size());
  };
  const tails tail_probabilities{share([&](double sum) { return sum <= rounding; }),
                                 share([&](double sum) { return sum >= -rounding; })};
  return {std::accumulate(sorted.begin(), sorted.end(), 0.0) / static_cast<double>(differences.size()),
          tail_probabilities.p_value(side)};
}

test_result mcnemar(std::uint64_t only_first, std::uint64_t only_second, alternative side) {
  const auto pairs = only_first + only_second;
  const tails tail_probabilities{binomial_upper_tail(only_first, pairs),
                                 binomial_upper_tail(only_second, pairs)};
  return {static_cast<double>(only_first), tail_probabilities.p_value(side)};
}

std::optional<double> detectable_effect(std::size_t pairs, double significance, double power) {
  const auto count = static_cast<double>(pairs);
  if (2 * std::exp2(-count) >= significance) {
    return std::nullopt;
  }
  // The power of a t-test with fewer pairs, by the two tests' relative efficiency.
  const auto effective = count * 3 / std::numbers::pi;
  const boost::math::students_t student{effective - 1};
  return (quantile(student, 1 - significance / 2) + quantile(student, power)) / std::sqrt(effective);
}

std::vector<double> holm_correction(std::span<const double> p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return p_values[i]; });
  std::vector<double> adjusted(p_values.size());
  double highest = 0;
  for (auto tests_left = static_cast<double>(order.size()); const auto i : order) {
    highest = std::max(highest, std::min(1.0, tests_left-- * p_values[i]));
    adjusted[i] = highest;
  }
  return adjusted;
}

}  // namespace understudy::metrics
