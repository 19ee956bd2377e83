#pragma once

#include <span>
#include <vector>

#include "studies/recommend/event_log.hpp"

namespace understudy::recommend {

/// Scores candidate items by the methods that need no model. Events at or after `until` do not count.
class baselines {
public:
  /// `events` must not include held-out events.
  explicit baselines(event_log::list events);

  /// How many users chose each candidate.
  std::vector<double> popularity(std::span<const std::uint64_t> candidates, std::int64_t until) const;
  /// Each candidate's summed cosine with the history's items, where an item is the set of its users.
  std::vector<double> item_knn(std::span<const std::uint64_t> candidates,
                               std::span<const hashed_event> history, std::int64_t until) const;

private:
  std::ranges::subrange<event_log::list::const_iterator> events_of(std::uint64_t item,
                                                                   std::int64_t until) const;

  /// Sorted by item, time and user.
  event_log::list events_;
};

}  // namespace understudy::recommend
