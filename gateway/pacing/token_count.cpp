#include "gateway/pacing/token_count.hpp"

#include <algorithm>

namespace understudy::gateway {
namespace {

/// Averages are of about this many calls.
constexpr double calls_remembered = 50;

double real(std::int64_t count) {
  return static_cast<double>(count);
}

}  // namespace

meter_use token_count::expected(const demand& wanted) const {
  const auto input = input_per_guess_ * real(wanted.input_tokens_likely);
  const auto cap = real(wanted.output_tokens_max);
  return use_of(input, uncached_share_ * input, share_of_cap_ * cap, cap);
}

meter_use token_count::actual(const demand& wanted, const token_usage& usage) const {
  return use_of(real(usage.all_input()), real(usage.input + usage.cache_write), real(usage.output),
                real(wanted.output_tokens_max));
}

void token_count::learn(const demand& wanted, const token_usage& usage, std::optional<double> counted) {
  calls_ = std::min(calls_ + 1, calls_remembered);
  const auto average_in = [&](double& average, std::int64_t part, std::int64_t whole) {
    average += whole > 0 ? (real(part) / real(whole) - average) / calls_ : 0;
  };
  average_in(input_per_guess_, usage.all_input(), wanted.input_tokens_likely);
  average_in(uncached_share_, usage.input + usage.cache_write, usage.all_input());
  average_in(share_of_cap_, usage.output, wanted.output_tokens_max);

  // A provider that counts the cap does so on arrival, and may go by a guess like ours at the input.
  const auto least_input = real(std::min(usage.all_input(), wanted.input_tokens_likely));
  auto counts = by_each_formula(least_input, 0, real(wanted.output_tokens_max));
  counts.at(2) = real(usage.all_input() + usage.output);
  for (std::size_t i = 0; i + 1 < counts.size() && counted > 0; ++i) {
    ruled_out_.at(i) |= *counted < 0.95 * counts.at(i);
  }
}

token_count::formulas token_count::by_each_formula(double input, double output, double output_cap) {
  return {input + output_cap, std::max(input, output_cap), input + output, input};
}

meter_use token_count::use_of(double input, double uncached_input, double output, double output_cap) const {
  const auto counts = by_each_formula(input, output, output_cap);
  double dearest = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    dearest = std::max(dearest, ruled_out_.at(i) ? 0 : counts.at(i));
  }
  return {1, dearest, uncached_input, output};
}

}  // namespace understudy::gateway
