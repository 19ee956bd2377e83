#pragma once

#include <optional>

#include "config/provider.hpp"
#include "gateway/fault.hpp"
#include "gateway/pacing/allowance.hpp"
#include "gateway/pacing/blind_limit.hpp"
#include "gateway/pacing/call_window.hpp"
#include "gateway/pacing/token_count.hpp"

namespace understudy::gateway {

/// How an attempt went, as far as pacing cares. With neither `answered` nor `met`, it was never sent.
struct feedback {
  bool answered = false;
  std::optional<token_usage> usage;
  std::optional<fault> met;
  std::vector<limit_report> limits;
};

/// Decides when the next call to one model may start: evenly within its limits, and with as many in flight as
/// it bears. It reads no clock.
class pacer {
public:
  struct permit {
    std::uint64_t serial = 0;
    clock::time_point started;
    demand wanted;
    meter_use taken{};
  };

  /// Takes the provider's settings, and keeps what it has learned.
  void configure(const config::provider& settings);

  /// Not before this time. Nothing: not until a call ends.
  std::optional<clock::time_point> next_start() const;
  permit start(clock::time_point now, const demand& wanted);
  void finish(clock::time_point now, const permit& given, const feedback& outcome);

private:
  allowance& allowance_for(meter counts) { return allowances_.at(static_cast<std::size_t>(counts)); }
  void settle(clock::time_point now, const permit& given, const feedback& outcome);
  void learn_from_refusal(clock::time_point now, const permit& given, const feedback& outcome, bool in_a_row);
  /// Holds the queue back: for `shortest`, doubling with each time that it has not helped, up to `longest`.
  void cool(clock::time_point now, const permit& given, clock::duration shortest, clock::duration longest);

  std::array<allowance, 4> allowances_;
  token_count tokens_;
  blind_limit unstated_;
  call_window window_;

  /// Calls that had started by then met the same trouble, and tell nothing new.
  std::uint64_t cooled_at_serial_ = 0;
  int coolings_in_a_row_ = 0;
  clock::time_point cool_until_;
};

}  // namespace understudy::gateway
