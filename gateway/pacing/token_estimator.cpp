#include "gateway/pacing/token_estimator.hpp"

#include <algorithm>

namespace understudy::gateway {
namespace {

/// Averages are of about this many calls.
constexpr double calls_remembered = 50;

double as_double(std::int64_t count) {
  return static_cast<double>(count);
}

}  // namespace

meter_use token_estimator::expected(const demand& demand) const {
  const auto input = input_per_guess_ * as_double(demand.input_tokens_likely);
  const auto cap = as_double(demand.output_tokens_max);
  return use_of(input, uncached_share_ * input, share_of_cap_ * cap, cap);
}

meter_use token_estimator::actual(const demand& demand, const token_usage& usage) const {
  return use_of(as_double(usage.all_input()), as_double(usage.input + usage.cache_write),
                as_double(usage.output), as_double(demand.output_tokens_max));
}

void token_estimator::learn(const demand& demand, const token_usage& usage, std::optional<double> counted) {
  calls_ = std::min(calls_ + 1, calls_remembered);
  const auto average_in = [&](double& average, std::int64_t part, std::int64_t whole) {
    average += whole > 0 ? (as_double(part) / as_double(whole) - average) / calls_ : 0;
  };
  average_in(input_per_guess_, usage.all_input(), demand.input_tokens_likely);
  average_in(uncached_share_, usage.input + usage.cache_write, usage.all_input());
  average_in(share_of_cap_, usage.output, demand.output_tokens_max);

  // A provider that counts the output cap does so on arrival, and may estimate the input as we do.
  const auto least_input = as_double(std::min(usage.all_input(), demand.input_tokens_likely));
  auto counts = by_each_formula(least_input, 0, as_double(demand.output_tokens_max));
  counts.at(2) = as_double(usage.all_input() + usage.output);
  for (std::size_t i = 0; i + 1 < counts.size() && counted > 0; ++i) {
    ruled_out_.at(i) |= *counted < 0.95 * counts.at(i);
  }
}

token_estimator::formulas token_estimator::by_each_formula(double input, double output, double output_cap) {
  return {input + output_cap, std::max(input, output_cap), input + output, input};
}

meter_use token_estimator::use_of(double input, double uncached_input, double output,
                                  double output_cap) const {
  const auto counts = by_each_formula(input, output, output_cap);
  double highest = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    highest = std::max(highest, ruled_out_.at(i) ? 0 : counts.at(i));
  }
  return {1, highest, uncached_input, output};
}

}  // namespace understudy::gateway
