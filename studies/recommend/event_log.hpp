#pragma once

#include <deque>

#include "datasets/reviews.hpp"
#include "simulation/people/review_files.hpp"

namespace understudy::recommend {

/// Who chose what and when, in 24 bytes, with hashes in place of ids.
struct hashed_event {
  std::uint64_t user = 0;
  std::int64_t time = 0;
  std::uint64_t item = 0;

  auto operator<=>(const hashed_event&) const = default;
};

/// Nothing for a row without a user, an item or a time.
std::optional<hashed_event> hash_event(const datasets::review_row& row, std::uint64_t seed);

/// All events of a reviews file. If a user chose an item twice, only the later event is kept.
struct event_log {
  /// Unlike a vector, it never needs twice its size to grow.
  using list = std::deque<hashed_event>;
  using run = std::ranges::subrange<list::iterator>;

  /// Sorted by the user's seeded hash, which is the order of the draw, and then by time.
  list events;
  /// Sorted.
  std::vector<std::uint64_t> items;
  std::size_t rows_read = 0;
  std::size_t incomplete = 0;
  std::size_t repeated = 0;

  static event_log read(const datasets::data_file& file, const datasets::column_map& columns,
                        std::uint64_t seed);
};

}  // namespace understudy::recommend
