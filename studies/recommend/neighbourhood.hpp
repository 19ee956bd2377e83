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

/// For whom neighbours are sought. They are never their own, and no user is found twice.
struct seeker {
  std::string user;
  /// A neighbour's next event is before this.
  std::int64_t until = INT64_MAX;
  std::size_t count = 0;
};

/// Every snapshot of the pool. Once it is filled, any thread may search it.
class neighbourhood {
public:
  /// In the order of their ids.
  void add_user(const std::string& user, std::span<const event> window);
  /// Of the user with that place among those added, and in that order. Empty vectors are left out.
  void add_vectors(std::size_t user, const std::vector<embedding>& versions);

  std::vector<snapshot> at_random(const seeker& who, seeded_rng chance) const;
  /// At the moment when their latest item was that one.
  std::vector<snapshot> after_item(const seeker& who, const std::string& item, seeded_rng chance) const;
  std::vector<snapshot> nearest(const seeker& who, const embedding& profile) const;

private:
  struct moment {
    std::size_t user = 0;
    std::size_t length = 0;
    std::int64_t next_time = 0;
  };

  bool admits(const seeker& who, const moment& at) const;
  /// From a shuffle of `count` places, which `moment_at` turns into moments.
  std::vector<snapshot> draw(const seeker& who, std::size_t count,
                             const std::function<std::size_t(std::size_t)>& moment_at,
                             seeded_rng chance) const;

  std::vector<std::string> users_;
  /// By user, then by length.
  std::vector<moment> moments_;
  std::unordered_map<std::string, std::vector<std::size_t>> moments_by_item_;
  std::optional<metrics::vector_index> index_;
  std::vector<std::size_t> moment_of_entry_;
};

}  // namespace understudy::recommend
