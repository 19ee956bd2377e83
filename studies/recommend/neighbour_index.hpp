#pragma once

#include <unordered_map>

#include "core/seeded_rng.hpp"
#include "metrics/vector_index.hpp"
#include "studies/recommend/inputs.hpp"

namespace understudy::recommend {

/// A user of the pool at one moment: the first `length` events of their window, and then what they chose
/// next.
struct snapshot {
  std::string user;
  std::size_t length = 0;

  bool operator==(const snapshot&) const = default;
};

UNDERSTUDY_JSON_MEMBERS(snapshot, user, length)

/// A search for up to `count` neighbours of `user`. They are distinct users, and never `user`.
struct neighbour_query {
  std::string user;
  /// A neighbour's next event must be before this time.
  std::int64_t until = INT64_MAX;
  std::size_t count = 0;
};

/// Finds neighbours among the snapshots of the pool's users. Once it is filled, any thread may search it.
class neighbour_index {
public:
  /// Add users in the order of their ids.
  void add_user(const std::string& user, std::span<const event> window);
  /// Adds the profile vectors of the user with that index. Call it in order of index. Skips empty vectors.
  void add_vectors(std::size_t user, const std::vector<embedding>& versions);

  std::vector<snapshot> at_random(const neighbour_query& query, seeded_rng rng) const;
  /// Random snapshots whose latest item is `item`.
  std::vector<snapshot> after_item(const neighbour_query& query, const std::string& item,
                                   seeded_rng rng) const;
  std::vector<snapshot> nearest(const neighbour_query& query, const embedding& profile) const;

private:
  struct cut_point {
    std::size_t user = 0;
    std::size_t length = 0;
    std::int64_t next_time = 0;
  };

  bool is_eligible(const neighbour_query& query, const cut_point& point) const;
  /// Draws from `count` places without replacement. `index_at` maps a place to an index of `cut_points_`.
  std::vector<snapshot> draw(const neighbour_query& query, std::size_t count,
                             const std::function<std::size_t(std::size_t)>& index_at, seeded_rng rng) const;

  std::vector<std::string> users_;
  /// Sorted by user, then by length.
  std::vector<cut_point> cut_points_;
  std::unordered_map<std::string, std::vector<std::size_t>> cut_points_by_item_;
  std::optional<metrics::vector_index> index_;
  std::vector<std::size_t> cut_point_of_entry_;
};

}  // namespace understudy::recommend
