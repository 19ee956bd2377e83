#pragma once

#include <set>

#include "actors/plan.hpp"
#include "daemon/runs/pilot/pilot.hpp"
#include "gateway/forecast.hpp"
#include "store/reader.hpp"

namespace understudy::daemon {

using simulation::input_source;

/// The calls, money and time that a run would need.
struct dry_run_result {
  /// The forecast for the calls that have no stored answer.
  gateway::forecast unanswered;
  double calls_reused = 0;
  double seconds = 0;
  /// Of the unanswered calls, those that are like none that a pilot has measured.
  double calls_unmeasured = 0;
  /// Of the unanswered calls, the most that one `map` makes.
  double calls_in_largest_map = 0;
  /// The models that the unanswered calls go to.
  std::set<std::string> models_to_ask;
  /// The messages of the first call to the experiment's own model, or else of the first of all.
  std::vector<message> first_prompt;
};

/// Runs the study's own code against a context that only counts. Stored answers are used where there are any,
/// and placeholders elsewhere. A `map` is sampled if it has more than `members_max` members. Throws
/// `input_error` if it meets an answer that may be another server's.
///
/// With a `pilot`, its measurements replace the assumptions. A `map` that it sampled is then scaled by what
/// the sample's members really took, against what the dry run would have forecast for them.
dry_run_result dry_run(const actors::run_plan& plan, const input_source& inputs, const store::reader& journal,
                       gateway::estimate_bound side, std::size_t members_max = SIZE_MAX,
                       const pilot_result* pilot = nullptr);

}  // namespace understudy::daemon
