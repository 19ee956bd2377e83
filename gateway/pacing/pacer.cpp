#include "gateway/pacing/pacer.hpp"

#include <algorithm>

#include "gateway/pacing/retry.hpp"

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
  bucket_for(meter::requests).configure(settings.requests_per_minute);
  bucket_for(meter::tokens).configure(settings.tokens_per_minute);
}

std::optional<clock::time_point> pacer::next_start() const {
  if (!window_.has_room()) {
    return std::nullopt;
  }
  auto start = std::max(back_off_until_, inferred_.next_start());
  for (const auto& limit : buckets_) {
    start = std::max(start, limit.next_start());
  }
  return start;
}

pacer::permit pacer::start(clock::time_point now, const demand& demand) {
  inferred_.start(now);
  const auto taken = tokens_.expected(demand);
  for (std::size_t i = 0; i < taken.size(); ++i) {
    buckets_.at(i).spend(now, taken.at(i));
  }
  return {window_.start(), now, demand, taken};
}

void pacer::finish(clock::time_point now, const permit& permit, const feedback& outcome) {
  window_.end();
  settle(now, permit, outcome);
  if (outcome.answered) {
    back_offs_in_a_row_ = 0;
    window_.answered();
  }
  if (!outcome.fault || !outcome.fault->is_transient()) {
    return;
  }
  if (outcome.fault->cause == fault::kind::crowded) {
    window_.server_was_full(permit.serial);
  }
  const auto streak = window_.failed(permit.serial);
  if (outcome.fault->cause == fault::kind::rate_limited) {
    learn_from_refusal(now, permit, outcome, streak >= call_window::narrowing_streak);
  } else if (streak >= call_window::outage_streak) {
    back_off(now, permit, 100ms, 2s);
  }
}

void pacer::settle(clock::time_point now, const permit& permit, const feedback& outcome) {
  for (const auto& report : outcome.limits) {
    bucket_for(report.counts).update_from_headers(now, report);
  }
  const bool was_counted =
      outcome.answered || (outcome.fault && outcome.fault->cause != fault::kind::rate_limited);
  auto used = was_counted ? permit.taken : meter_use{};
  if (outcome.usage) {
    tokens_.learn(permit.demand, *outcome.usage, tokens_counted(outcome.limits));
    used = tokens_.actual(permit.demand, *outcome.usage);
  }
  for (std::size_t i = 0; i < used.size(); ++i) {
    // A limit that is learned later starts with only the calls then in flight.
    auto& limit = buckets_.at(i);
    limit.spend(now, (limit.per_second() ? used.at(i) : 0) - permit.taken.at(i));
  }
}

void pacer::learn_from_refusal(clock::time_point now, const permit& permit, const feedback& outcome,
                               bool in_a_row) {
  const auto& fault = *outcome.fault;
  for (const auto& report : fault.limits) {
    bucket_for(report.counts).update_from_refusal(now, report);
  }
  for (const auto& report : outcome.limits) {
    const auto needed = permit.taken.at(static_cast<std::size_t>(report.counts));
    if (permit.serial > backed_off_at_serial_ && report.remaining.value_or(needed) < needed) {
      bucket_for(report.counts).reduce_share(now);
    }
  }
  inferred_.refused(now, permit.started, in_a_row && fault.limits.empty(), fault.retry_after.value_or(0s));

  if (fault.retry_after && fault.retry_after <= requested_wait_max) {
    back_off_until_ = std::max(back_off_until_, now + *fault.retry_after);
    back_off(now, permit, 2ms, 1s);
  } else {
    back_off(now, permit, 250ms, 20s);
  }
}

void pacer::back_off(clock::time_point now, const permit& permit, clock::duration shortest,
                     clock::duration longest) {
  if (permit.serial > backed_off_at_serial_) {
    backed_off_at_serial_ = window_.last_serial();
    back_off_until_ =
        std::max(back_off_until_, now + exponential_delay(shortest, back_offs_in_a_row_++, longest));
  }
}

}  // namespace understudy::gateway
