#include "simulation/people/cohort_selection.hpp"

#include <algorithm>
#include <ranges>
#include <string>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "metrics/words.hpp"

namespace understudy::people {
namespace {

/// A deque, because a vector needs twice its size while it grows.
using digest_list = std::deque<review_digest>;
using digest_range = std::ranges::subrange<digest_list::iterator>;

void drop_if_kept(review_digest& row, row_status reason) {
  row.status = std::min(row.status, reason);
}

/// Takes one item's rows, sorted by user and preference.
void filter_item(digest_range rows, const cohort_rules& rules) {
  std::size_t reviewers = 0;
  simulation::for_each_run(rows, &review_digest::user, [&](digest_range repeats) {
    reviewers += repeats.back().status > row_status::no_text ? 1 : 0;
    std::for_each(repeats.begin(), repeats.end() - 1,
                  [](auto& row) { drop_if_kept(row, row_status::repeated); });
  });
  if (reviewers <= rules.min_other_reviews) {
    std::ranges::for_each(rows, [](auto& row) { drop_if_kept(row, row_status::few_other_reviews); });
  }
}

/// Takes one user's rows, oldest first, and returns those that are still eligible.
std::vector<review_digest*> without_copies_of_held_out(digest_range rows,
                                                       const std::set<review_digest>& copies) {
  std::vector<review_digest*> eligible;
  for (auto& row : rows | std::views::reverse) {
    if (copies.contains(row) || (!eligible.empty() && row.text == eligible.front()->text)) {
      drop_if_kept(row, row_status::copy_of_held_out);
    }
    if (row.status == row_status::kept) {
      eligible.push_back(&row);
    }
  }
  std::ranges::reverse(eligible);
  return eligible;
}

/// Users must come in the order of the draw.
void consider_user(digest_range rows, const cohort_rules& rules, const std::set<review_digest>& copies,
                   cohort_selection& result) {
  const auto eligible = without_copies_of_held_out(rows, copies);
  const auto drop_first = [&](std::size_t count, row_status reason) {
    std::ranges::for_each(eligible | std::views::take(count), [&](auto* row) { row->status = reason; });
  };
  ++result.counts.users_read;
  if (eligible.size() <= rules.history) {
    drop_first(eligible.size(), row_status::user_not_eligible);
  } else if (++result.counts.users_eligible > rules.users) {
    drop_first(eligible.size(), row_status::user_not_chosen);
  } else {
    const auto older = eligible.size() - rules.history - 1;
    drop_first(older, row_status::older_than_history);
    auto& selected = result.selected.emplace_back();
    std::ranges::for_each(eligible | std::views::drop(older), [&](auto* row) { selected.push_back(*row); });
  }
}

/// In the order of `row_status`.
std::vector<filter_count> row_filters(const cohort_rules& rules) {
  return {
      {"no_user_or_item", "without a user or an item"},
      {"no_text", "without text"},
      {"no_time", "without a time"},
      {"too_short", "shorter than " + counted(rules.min_words, "word")},
      {"too_long", "longer than " + counted(rules.max_words, "word")},
      {"repeated", "repeating a user's review of the same item"},
      {"few_other_reviews",
       "of an item with fewer than " + counted(rules.min_other_reviews, "other reviewer")},
      {"copy_of_held_out", "holding the text of the user's held-out review"},
      {"user_not_eligible", "by a user with fewer than " + counted(rules.history + 1, "eligible review")},
      {"user_not_chosen", "by an eligible user who was not drawn"},
      {"older_than_history", "older than the history of " + counted(rules.history, "review")},
  };
}

/// Names the setting behind the filter that took the most rows, and `history`, which always helps.
std::string advice_if_nobody_eligible(const std::vector<filter_count>& dropped, std::string_view table) {
  const auto worst = std::ranges::max_element(dropped, {}, &filter_count::count) - dropped.begin();
  switch (static_cast<row_status>(worst)) {
    case row_status::no_user_or_item:
    case row_status::no_text:
    case row_status::no_time:
    case row_status::repeated:
      return "Check that the right columns are read, and name them under [data.columns].";
    case row_status::too_short:
      return fmt::format("Lower min_words or history under [{}].", table);
    case row_status::too_long:
      return fmt::format("Raise max_words or lower history under [{}].", table);
    case row_status::few_other_reviews:
      return fmt::format("Lower min_other_reviews or history under [{}].", table);
    default:
      return fmt::format("Lower history under [{}].", table);
  }
}

[[noreturn]] void refuse_nobody_eligible(const datasets::data_file& file, const cohort& counts,
                                         const cohort_rules& rules) {
  std::string reasons;
  for (const auto& [reason, description, count] : counts.rows_dropped) {
    reasons += count > 0 ? fmt::format("  {} {}\n", counted(count, "row"), description) : "";
  }
  throw input_error{"{} has {} by {}, but no user has {}:\n{}{}",
                    file.name,
                    counted(counts.rows_read, "row"),
                    counted(counts.users_read, "user"),
                    counted(rules.history + 1, "eligible review"),
                    reasons,
                    advice_if_nobody_eligible(counts.rows_dropped, rules.table)};
}

row_status initial_status(const datasets::review_row& row, std::size_t words, bool has_time,
                          const cohort_rules& rules) {
  if (row.user().empty() || row.item().empty()) {
    return row_status::no_user_or_item;
  }
  if (words == 0) {
    return row_status::no_text;
  }
  if (!has_time) {
    return row_status::no_time;
  }
  if (words < rules.min_words) {
    return row_status::too_short;
  }
  return words > rules.max_words ? row_status::too_long : row_status::kept;
}

}  // namespace

review_digest digest_of(const datasets::review_row& row, std::string_view text, const cohort_rules& rules) {
  const auto time = row.time();
  return {.user = simulation::user_key(row.user(), rules.seed),
          .item = simulation::item_key(row.item()),
          .time = time.value_or(datasets::moment::min()),
          .text = seeded_number(0, {datasets::folded(text)}),
          .status = initial_status(row, metrics::count_words(text), time.has_value(), rules)};
}

cohort_selection select_users(const datasets::data_file& file, const datasets::column_map& columns,
                              const cohort_rules& rules, const std::set<review_digest>& copies) {
  digest_list rows;
  datasets::read_reviews(file, columns,
                         [&](const auto& row) { rows.push_back(digest_of(row, row.text(), rules)); });

  cohort_selection result;
  std::ranges::sort(rows, {}, [](auto& row) { return std::tuple{row.item, row.user, row.preference()}; });
  simulation::for_each_run(rows, &review_digest::item, [&](digest_range of_item) {
    result.items.push_back(of_item.front().item);
    filter_item(of_item, rules);
  });

  std::ranges::sort(rows, {}, [](auto& row) { return std::tuple{row.user, row.time, row.item}; });
  simulation::for_each_run(rows, &review_digest::user,
                           [&, nobody = simulation::user_key("", rules.seed)](digest_range of_user) {
                             if (of_user.front().user != nobody) {
                               consider_user(of_user, rules, copies, result);
                             }
                           });

  auto& counts = result.counts;
  counts.rows_read = rows.size();
  counts.rows_dropped = row_filters(rules);
  for (const auto& row : rows) {
    if (row.status != row_status::kept) {
      ++counts.rows_dropped[static_cast<std::size_t>(row.status)].count;
    }
  }
  counts.users_dropped = {
      {"too_few_reviews", "with fewer than " + counted(rules.history + 1, "eligible review"),
       counts.users_read - counts.users_eligible},
      {"not_chosen", "eligible but not drawn", counts.users_eligible - result.selected.size()}};
  if (counts.users_eligible == 0) {
    refuse_nobody_eligible(file, counts, rules);
  }
  return result;
}

}  // namespace understudy::people
