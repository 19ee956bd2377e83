#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "datasets/reviews.hpp"
#include "simulation/people/cohort.hpp"

namespace understudy::people {

/// Whether a row is kept, or why it is dropped. The reasons are in the order in which they are applied.
enum class row_status : std::uint8_t {
  no_user_or_item,
  no_text,
  no_time,
  too_short,
  too_long,
  repeated,
  few_other_reviews,
  copy_of_held_out,
  user_not_eligible,
  user_not_chosen,
  older_than_history,
  kept,
};

/// A review in 40 bytes, with hashes in place of its ids and text, so that a large file's rows fit in memory.
struct review_digest {
  /// Also orders the random draw of users.
  std::uint64_t user = 0;
  std::uint64_t item = 0;
  datasets::moment time = datasets::moment::min();
  /// Ignores case and spacing.
  std::uint64_t text = 0;
  /// `kept` until a filter drops it.
  row_status status = row_status::kept;

  /// If a user reviewed an item several times, the review with the greatest preference is kept.
  auto preference() const { return std::tuple{status, time, text}; }
  auto operator<=>(const review_digest&) const = default;
};

/// Applies the filters that need no other row. `text` is the row's.
review_digest digest_of(const datasets::review_row& row, std::string_view text, const cohort_rules& rules);

/// The selected users, and why the rest were dropped. It is computed from digests alone.
struct cohort_selection {
  /// For each chosen user the history, oldest first, and then the held-out review.
  std::vector<std::vector<review_digest>> selected;
  /// Every reviewed item, sorted.
  std::vector<std::uint64_t> items;
  /// With the counts filled in, but no consumers or items.
  cohort counts;
};

/// Reads the file once. `copies` are rows that are known to hold their user's held-out review within a longer
/// text. It is an `input_error` if nobody is eligible.
cohort_selection select_users(const datasets::data_file& file, const datasets::column_map& columns,
                              const cohort_rules& rules, const std::set<review_digest>& copies);

}  // namespace understudy::people
