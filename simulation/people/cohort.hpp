#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "simulation/people/review_files.hpp"

namespace understudy::people {

/// Which users and reviews are eligible, and what must be loaded about them.
struct cohort_rules {
  std::size_t users = 0;
  std::size_t history = 0;
  std::size_t min_words = 0;
  std::size_t max_words = 0;
  std::size_t min_other_reviews = 0;
  std::uint64_t seed = 0;
  /// Whether to collect all users' reviews of the items in the histories, and of the held-out items.
  bool needs_other_reviews = false;
  bool needs_others_of_held_out = false;
  bool needs_ratings = false;
  /// The table of settings that error messages name.
  std::string_view table = "reviews";
};

struct review {
  std::string user;
  std::string item;
  std::string text;
  /// Only if the rules need it.
  std::optional<double> rating;

  bool operator==(const review&) const = default;
};

struct consumer {
  std::string id;
  /// Oldest first.
  std::vector<review> history;
  review held_out;

  bool operator==(const consumer&) const = default;
};

struct item {
  std::string id;
  /// Each is empty where unknown.
  std::string title;
  std::string brand;
  std::string description;
  /// Everybody's non-empty reviews of it, one for each user, by user id. Filled only where the rules need
  /// them.
  std::vector<review> reviews;

  bool operator==(const item&) const = default;
};

using report::filter_count;

/// The selected users, the items that they reviewed, and counts of what was left out.
struct cohort {
  /// By id.
  std::vector<consumer> consumers;
  /// By id: every item that a chosen consumer's reviews name.
  std::vector<item> items;
  std::size_t rows_read = 0;
  std::size_t users_read = 0;
  std::size_t users_eligible = 0;
  /// Every reason in the order applied, those that dropped nothing too. With the consumers' reviews, they
  /// add up to `rows_read`.
  std::vector<filter_count> rows_dropped;
  /// With the consumers, they add up to `users_read`.
  std::vector<filter_count> users_dropped;
  /// How many of `items` have no title, brand or description.
  std::size_t items_undescribed = 0;

  bool operator==(const cohort&) const = default;
};

/// Chooses the users to simulate. The order of the file's rows does not matter, and raising `rules.users`
/// keeps those already chosen. With fewer eligible users than asked for, all are chosen. Having none is an
/// `input_error`, as are a damaged file and an items file that has none of the reviewed items.
cohort select_cohort(const datasets::data_file& reviews, const std::optional<datasets::data_file>& items,
                     const datasets::column_map& columns, const cohort_rules& rules);

/// Records in the schema how many rows, users and items were read and left out.
void account_for(report::result_schema& schema, const cohort& people);

}  // namespace understudy::people
