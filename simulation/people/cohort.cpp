#include "simulation/people/cohort.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/people/cohort_selection.hpp"

namespace understudy::people {
namespace {

/// The second pass, which keeps the texts that the census calls for: one for each item and user.
class review_gatherer {
public:
  review_gatherer(const census& taken, const cohort_rules& rules) : rules_{rules} {
    for (const auto& chosen : taken.chosen) {
      for (const auto& row : chosen) {
        found_.try_emplace({row.item, row.user});
        chosen_titles_.try_emplace(row.item);
        if (&row == &chosen.back() ? rules.needs_others_of_held_out : rules.needs_other_reviews) {
          items_in_full_.insert(row.item);
        }
      }
    }
  }

  void offer(const datasets::review_row& row) {
    const auto item = simulation::item_key(row.item());
    if (!chosen_titles_.contains(item)) {
      return;
    }
    simulation::keep_fuller(chosen_titles_.at(item), row.item_title());
    if (!items_in_full_.contains(item) &&
        !found_.contains({item, simulation::user_key(row.user(), rules_.seed)})) {
      return;
    }
    auto text = row.text();
    const auto seen = sketch(row, text, rules_);
    if (seen.fate <= row_fate::no_text) {
      return;
    }
    auto& best = found_[{item, seen.user}];
    const auto rating = rules_.needs_ratings ? row.rating() : std::nullopt;
    if (!best ||
        std::tuple{seen.preference(), std::string_view{text}, rating} >
            std::tuple{best->seen.preference(), std::string_view{best->whole.text}, best->whole.rating}) {
      best = {seen, {std::string{row.user()}, std::string{row.item()}, std::move(text), rating}};
    }
  }

  /// Nothing if the file no longer has it.
  const review* find(const review_sketch& row) const {
    const auto& best = found_.at({row.item, row.user});
    return best && best->seen == row ? &best->whole : nullptr;
  }

  const std::string& title_of(std::string_view id) const {
    return chosen_titles_.at(simulation::item_key(id));
  }

  /// Moves everybody's reviews of the item out, if they were gathered.
  std::vector<review> take_reviews_of(std::string_view id) {
    const auto item = simulation::item_key(id);
    std::vector<review> reviews;
    if (items_in_full_.contains(item)) {
      for (auto next = found_.lower_bound({item, 0}); next != found_.end() && next->first.first == item;
           ++next) {
        reviews.push_back(std::move(next->second->whole));
      }
    }
    std::ranges::sort(reviews, {}, &review::user);
    return reviews;
  }

private:
  struct gathered {
    review_sketch seen;
    review whole;
  };

  const cohort_rules& rules_;
  /// Every chosen item, and what the reviews call it, if they do.
  std::unordered_map<std::uint64_t, std::string> chosen_titles_;
  std::unordered_set<std::uint64_t> items_in_full_;
  /// By item, then user.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::optional<gathered>> found_;
};

/// Adds to `copies` any review in the history that holds all of the held-out one.
consumer consumer_of(const std::vector<review_sketch>& chosen, const review_gatherer& gatherer,
                     const datasets::data_file& file, std::set<review_sketch>& copies) {
  std::vector<review> history;
  for (const auto& row : chosen) {
    const auto* whole = gatherer.find(row);
    if (whole == nullptr) {
      throw input_error{"{} changed while it was being read. Run the experiment again.", file.name};
    }
    history.push_back(*whole);
  }
  auto held_out = std::move(history.back());
  history.pop_back();
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (contains(datasets::folded(history[i].text), datasets::folded(held_out.text))) {
      copies.insert(chosen[i]);
    }
  }
  return {held_out.user, std::move(history), held_out};
}

}  // namespace

cohort select_cohort(const datasets::data_file& reviews, const std::optional<datasets::data_file>& items,
                     const datasets::column_map& columns, const cohort_rules& rules) {
  census taken;
  std::optional<review_gatherer> gatherer;
  cohort result;
  // A copy within a longer text shows only once the texts are in hand. The choice is then made again without
  // it.
  std::set<review_sketch> copies;
  for (auto known = SIZE_MAX; std::exchange(known, copies.size()) != copies.size();) {
    taken = take_census(reviews, columns, rules, copies);
    gatherer.emplace(taken, rules);
    datasets::read_reviews(reviews, columns, [&](const auto& row) { gatherer->offer(row); });
    result = taken.counts;
    for (const auto& chosen : taken.chosen) {
      result.consumers.push_back(consumer_of(chosen, *gatherer, reviews, copies));
    }
  }

  simulation::details_by_id named;
  for (const auto& who : result.consumers) {
    named.try_emplace(who.held_out.item);
    for (const auto& past : who.history) {
      named.try_emplace(past.item);
    }
  }
  std::ranges::sort(result.consumers, {}, &consumer::id);

  if (items) {
    simulation::describe_items(named, *items, columns, taken.items);
  }
  for (auto& [id, known] : named) {
    known.title = known.title.empty() ? gatherer->title_of(id) : known.title;
    result.items_undescribed += known.empty() ? 1 : 0;
    result.items.push_back({id, known.title, known.brand, known.description, gatherer->take_reviews_of(id)});
  }
  return result;
}

void account_for(report::result_schema& found, const cohort& people) {
  report::account_for(found, "row", people.rows_read, people.rows_dropped);
  report::account_for(found, "user", people.users_read, people.users_dropped);
  found.data["users"]["eligible"] = people.users_eligible;
  found.data["users"]["used"] = people.consumers.size();
  simulation::account_for_items(found, people.items.size(), people.items_undescribed);
}

}  // namespace understudy::people
