#pragma once

#include "datasets/candidates.hpp"
#include "studies/recommend/event_log.hpp"
#include "studies/recommend/settings.hpp"

namespace understudy::recommend {

/// A target (who gets recommendations), a member of the pool (who can be a neighbour), or both.
struct selected_user {
  /// Oldest first, without held-out events.
  std::vector<hashed_event> events;
  bool is_target = false;
  bool is_in_pool = false;

  // Set only for targets.
  std::vector<std::uint64_t> candidates;
  std::vector<std::uint64_t> decoys;
  std::optional<std::uint64_t> held_out;
  /// When the held-out item was chosen, if that is known.
  std::int64_t time = INT64_MAX;
};

struct user_selection {
  std::vector<selected_user> members;
  /// All users' events, except each held-out event and that user's later ones.
  event_log::list visible_events;
};

/// Draws the targets and the pool, which overlap only with `lists`, and adds their counts to `schema`.
/// `history` is the longest that the run uses. Throws `input_error` if no user can be a target.
user_selection select_users(event_log log, const std::optional<datasets::candidate_lists>& lists,
                            const study_settings& settings, std::size_t history, std::uint64_t seed,
                            const std::string& file_name, report::result_schema& schema);

}  // namespace understudy::recommend
