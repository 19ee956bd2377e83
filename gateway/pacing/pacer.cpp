#include "gateway/pacing/pacer.hpp"

#include <algorithm>

#include "gateway/retry.hpp"

namespace understudy::gateway {
namespace {

std::optional<double> tokens_counted(const std::vector<limit_report>& limits) {
  const auto report = std::ranges::find(limits, meter::tokens, &limit_report::counts);
  return report != limits.end() && report->remaining ? std::optional{report->limit - *report->remaining}
                                                     : std::nullopt;
}

}  // namespace

using namespace std::chrono_literals;

void pacer::configure(const config::provider& settings) {
  window_.set_bound(settings.in_flight_max);
  allowance_for(meter::requests).configure(settings.requests_per_minute);
  allowance_for(meter::tokens).configure(settings.tokens_per_minute);
}

std::optional<clock::time_point> pacer::next_start() const {
  if (!window_.has_room()) {
    return std::nullopt;
  }
  auto start = std::max(cool_until_, unstated_.next_start());
  for (const auto& limit : allowances_) {
    start = std::max(start, limit.next_start());
  }
  return start;
}

pacer::permit pacer::start(clock::time_point now, const demand& wanted) {
  unstated_.start(now);
  const auto taken = tokens_.expected(wanted);
  for (std::size_t i = 0; i < taken.size(); ++i) {
    allowances_.at(i).spend(now, taken.at(i));
  }
  return {window_.start(), now, wanted, taken};
}

void pacer::finish(clock::time_point now, const permit& given, const feedback& outcome) {
  window_.end();
  settle(now, given, outcome);
  if (outcome.answered) {
    coolings_in_a_row_ = 0;
    window_.answered();
  }
  if (!outcome.met || !outcome.met->may_pass()) {
    return;
  }
  if (outcome.met->cause == fault::kind::crowded) {
    window_.crowded_out(given.serial);
  }
  const auto streak = window_.failed(given.serial);
  if (outcome.met->cause == fault::kind::rate_limited) {
    learn_from_refusal(now, given, outcome, streak >= call_window::trouble_streak);
  } else if (streak >= call_window::outage_streak) {
    cool(now, given, 100ms, 2s);
  }
}

void pacer::settle(clock::time_point now, const permit& given, const feedback& outcome) {
  for (const auto& report : outcome.limits) {
    allowance_for(report.counts).hear_in_headers(now, report);
  }
  const bool was_counted =
      outcome.answered || (outcome.met && outcome.met->cause != fault::kind::rate_limited);
  auto used = was_counted ? given.taken : meter_use{};
  if (outcome.usage) {
    tokens_.learn(given.wanted, *outcome.usage, tokens_counted(outcome.limits));
    used = tokens_.actual(given.wanted, *outcome.usage);
  }
  for (std::size_t i = 0; i < used.size(); ++i) {
    // A limit that is learned later starts with only the calls then in flight.
    auto& limit = allowances_.at(i);
    limit.spend(now, (limit.per_second() ? used.at(i) : 0) - given.taken.at(i));
  }
}

void pacer::learn_from_refusal(clock::time_point now, const permit& given, const feedback& outcome,
                               bool in_a_row) {
  const auto& met = *outcome.met;
  for (const auto& report : met.limits) {
    allowance_for(report.counts).hear_in_refusal(now, report);
  }
  for (const auto& report : outcome.limits) {
    const auto needed = given.taken.at(static_cast<std::size_t>(report.counts));
    if (given.serial > cooled_at_serial_ && report.remaining.value_or(needed) < needed) {
      allowance_for(report.counts).ease_off(now);
    }
  }
  unstated_.refused(now, given.started, in_a_row && met.limits.empty(), met.retry_after.value_or(0s));

  if (met.retry_after && met.retry_after <= requested_wait_max) {
    cool_until_ = std::max(cool_until_, now + *met.retry_after);
    cool(now, given, 2ms, 1s);
  } else {
    cool(now, given, 250ms, 20s);
  }
}

void pacer::cool(clock::time_point now, const permit& given, clock::duration shortest,
                 clock::duration longest) {
  if (given.serial > cooled_at_serial_) {
    cooled_at_serial_ = window_.last_serial();
    cool_until_ = std::max(cool_until_, now + back_off(shortest, coolings_in_a_row_++, longest));
  }
}

}  // namespace understudy::gateway
