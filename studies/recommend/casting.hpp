#pragma once

#include "datasets/candidates.hpp"
#include "studies/recommend/event_log.hpp"
#include "studies/recommend/settings.hpp"

// Who is a target and who is in the pool, decided from sketches alone.
namespace understudy::recommend {

struct cast_member {
  /// Oldest first, without what is held out.
  std::vector<event_sketch> events;
  bool is_target = false;
  bool is_in_pool = false;

  // The rest are a target's.
  std::vector<std::uint64_t> candidates;
  std::vector<std::uint64_t> decoys;
  std::optional<std::uint64_t> held_out;
  /// When they chose it, if that is known.
  std::int64_t time = INT64_MAX;
};

struct casting {
  std::vector<cast_member> members;
  /// Every user's events, but for those that are held out and any after them.
  event_log::list known;
};

/// With `lists`, targets may be in the pool too. `history` is the longest that will be used. Adds the counts
/// of users to the design. Throws `input_error` if nobody can be a target.
casting cast_people(event_log log, const std::optional<datasets::candidate_lists>& lists,
                    const study_settings& chosen, std::size_t history, std::uint64_t seed,
                    const std::string& file_name, report::result_schema& found);

}  // namespace understudy::recommend
