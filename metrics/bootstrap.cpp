#include <boost/random/binomial_distribution.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/normal_distribution.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "metrics/statistics.hpp"

namespace understudy::metrics {
namespace {

/// Above this many values, resampling draws a count for each range of values instead of each value.
constexpr std::size_t exact_resampling_max = 5000;
constexpr std::size_t bootstrap_ranges = 128;

struct value_range {
  std::int64_t count = 0;
  double mean = 0;
  double variance = 0;
};

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Splits sorted values into non-empty ranges of equal width. An outlier, or each of a few distinct values,
/// thus gets its own range.
std::vector<value_range> divide_into_ranges(std::span<const double> sorted) {
  const auto width = (sorted.back() - sorted.front()) / bootstrap_ranges;
  std::vector<value_range> ranges;
  while (!sorted.empty()) {
    const auto values =
        sorted.first(std::ranges::upper_bound(sorted, sorted.front() + width) - sorted.begin());
    const auto mean = mean_of(values);
    double squares = 0;
    for (const auto value : values) {
      squares += (value - mean) * (value - mean);
    }
    ranges.push_back({std::ssize(values), mean, squares / static_cast<double>(values.size())});
    sorted = sorted.subspan(values.size());
  }
  return ranges;
}

double resampled_sum(std::span<const double> values, boost::random::mt19937& random) {
  // Picks an index by multiply-and-shift. Its bias is about one part in a million for so few values.
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    sum += values[std::uint64_t{random()} * values.size() >> 32];
  }
  return sum;
}

double resampled_sum(std::span<const value_range> ranges, std::int64_t size, boost::random::mt19937& random) {
  double sum = 0;
  double variance = 0;
  auto draws_left = size;
  auto values_left = size;
  for (const auto& range : ranges) {
    const auto share = static_cast<double>(range.count) / static_cast<double>(values_left);
    const auto draws = range.count == values_left
                           ? draws_left
                           : boost::random::binomial_distribution<std::int64_t>{draws_left, share}(random);
    sum += static_cast<double>(draws) * range.mean;
    variance += static_cast<double>(draws) * range.variance;
    draws_left -= draws;
    values_left -= range.count;
  }
  return sum + std::sqrt(variance) * boost::random::normal_distribution<>{}(random);
}

/// The quantile with linear interpolation, as NumPy computes it by default.
double quantile_of(std::span<const double> sorted, double share) {
  const auto position = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   position - std::floor(position));
}

}  // namespace

mean_estimate bootstrap_mean(std::span<const double> values, std::uint64_t seed, std::size_t resamples,
                             double level) {
  ensure(resamples > 0 && std::ranges::all_of(values, [](double x) { return std::isfinite(x); }),
         "a bootstrap has finite values and at least one resample");
  if (values.size() < 2) {
    return {.mean = values.empty() ? 0 : values.front(), .n = values.size(), .level = level};
  }
  std::vector<double> sorted{values.begin(), values.end()};
  std::ranges::sort(sorted);
  const auto ranges =
      sorted.size() > exact_resampling_max ? divide_into_ranges(sorted) : std::vector<value_range>{};
  boost::random::mt19937 random{static_cast<std::uint32_t>(seeded_number(seed, {"bootstrap"}))};
  std::vector<double> means(resamples);
  for (auto& mean : means) {
    const auto sum =
        ranges.empty() ? resampled_sum(sorted, random) : resampled_sum(ranges, std::ssize(sorted), random);
    mean = sum / static_cast<double>(sorted.size());
  }
  std::ranges::sort(means);
  return {mean_of(sorted), std::pair{quantile_of(means, 0.025), quantile_of(means, 0.975)}, sorted.size(),
          std::pair{quantile_of(means, (1 - level) / 2), quantile_of(means, (1 + level) / 2)}, level};
}

}  // namespace understudy::metrics
