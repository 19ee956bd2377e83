#pragma once

#include <optional>

#include "config/provider.hpp"
#include "gateway/dialects/fault.hpp"
#include "gateway/pacing/call_window.hpp"
#include "gateway/pacing/inferred_rate_limit.hpp"
#include "gateway/pacing/token_bucket.hpp"
#include "gateway/pacing/token_estimator.hpp"

namespace understudy::gateway {

/// The outcome of an attempt, for pacing. With neither `answered` nor `fault`, it was never sent.
struct feedback {
  bool answered = false;
  std::optional<token_usage> usage;
  std::optional<gateway::fault> fault;
  std::vector<limit_report> limits;
};

/// Decides when the next call to one model may start, so that calls are spread evenly within its rate limits
/// and its concurrency. It reads no clock.
class pacer {
public:
  struct permit {
    std::uint64_t serial = 0;
    clock::time_point started;
    gateway::demand demand;
    meter_use taken{};
  };

  /// Takes the provider's settings, and keeps what it has learned.
  void configure(const config::provider& settings);

  /// The earliest start of the next call, or nothing if a call has to end first.
  std::optional<clock::time_point> next_start() const;
  permit start(clock::time_point now, const demand& demand);
  void finish(clock::time_point now, const permit& permit, const feedback& outcome);

private:
  token_bucket& bucket_for(meter counts) { return buckets_.at(static_cast<std::size_t>(counts)); }
  void settle(clock::time_point now, const permit& permit, const feedback& outcome);
  void learn_from_refusal(clock::time_point now, const permit& permit, const feedback& outcome,
                          bool in_a_row);
  /// Delays the queue for `shortest`, doubled for each back-off since the last answer, up to `longest`.
  void back_off(clock::time_point now, const permit& permit, clock::duration shortest,
                clock::duration longest);

  std::array<token_bucket, 4> buckets_;
  token_estimator tokens_;
  inferred_rate_limit inferred_;
  call_window window_;

  /// Calls up to this serial number failed for the same cause, so their failures are not counted again.
  std::uint64_t backed_off_at_serial_ = 0;
  int back_offs_in_a_row_ = 0;
  clock::time_point back_off_until_;
};

}  // namespace understudy::gateway
