#pragma once

#include <map>
#include <span>
#include <string>

#include "gateway/forecast.hpp"
#include "gateway/unit_call.hpp"
#include "metrics/ratio.hpp"

namespace understudy::daemon {

/// The factor by which a measured pace is moved to either side, for a machine's changing speed.
inline constexpr double pace_margin = 1.15;

/// How long a pilot's calls to one model took.
struct pilot_timing {
  double nominal_seconds = 0;
  /// The sum of the calls' durations.
  double latency_seconds = 0;
  /// The time during which any of them was under way.
  double busy_seconds = 0;
};
UNDERSTUDY_JSON_MEMBERS(pilot_timing, nominal_seconds, latency_seconds, busy_seconds)

/// By the model's name.
using pilot_timings = std::map<std::string, pilot_timing>;

/// Equal for calls that play the same part for different people, such as one question of a survey.
std::string kind_of(const gateway::call& call);

/// Predicts a call's tokens and duration from the answered calls that are most like it.
class calibration {
public:
  /// The tokens of a repair are added to those of the call that needed it, since a dry run has no repairs.
  void learn(const gateway::call& call, const config::model_rules& rules, const gateway::call_answer& answer);

  /// One end of the range for the call. It has no usage unless the same role has given a reply of that form.
  gateway::measurements predict(const gateway::call& call, const config::model_rules& rules,
                                gateway::estimate_bound side) const;
  std::optional<gateway::measured_pace> pace_of(const std::string& model, gateway::estimate_bound side) const;
  /// One end of the range for the mean length of such replies, which later calls may quote.
  std::optional<std::size_t> reply_bytes(const gateway::call& call, gateway::estimate_bound side) const;

  pilot_timings timings;

private:
  struct statistics {
    /// Tokens billed, against the request's size.
    metrics::ratio_estimator input;
    /// Tokens billed, for each call.
    metrics::ratio_estimator output;
    metrics::ratio_estimator reply_bytes;
    /// Tokens of each class, against all input tokens.
    metrics::ratio_estimator cached_share;
    metrics::ratio_estimator written_share;
  };

  /// The first of the groups that has enough answers, or else the last that has any; or null.
  const statistics* narrowest_of(std::span<const std::string> groups) const;
  const statistics* with_like_input(const gateway::call& call) const;
  const statistics* with_like_reply(const gateway::call& call) const;

  std::map<std::string, statistics> by_group_;
};

}  // namespace understudy::daemon
