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

/// The second pass over the file. It collects the texts that the selection needs, one for each item and user.
class review_collector {
public:
  review_collector(const cohort_selection& selection, const cohort_rules& rules) : rules_{rules} {
    for (const auto& selected : selection.selected) {
      for (const auto& row : selected) {
        collected_.try_emplace({row.item, row.user});
        titles_.try_emplace(row.item);
        if (&row == &selected.back() ? rules.needs_others_of_held_out : rules.needs_other_reviews) {
          items_in_full_.insert(row.item);
        }
      }
    }
  }

  void offer(const datasets::review_row& row) {
    const auto item = simulation::item_key(row.item());
    if (!titles_.contains(item)) {
      return;
    }
    simulation::keep_fuller(titles_.at(item), row.item_title());
    if (!items_in_full_.contains(item) &&
        !collected_.contains({item, simulation::user_key(row.user(), rules_.seed)})) {
      return;
    }
    auto text = row.text();
    const auto digest = digest_of(row, text, rules_);
    if (digest.status <= row_status::no_text) {
      return;
    }
    auto& best = collected_[{item, digest.user}];
    const auto rating = rules_.needs_ratings ? row.rating() : std::nullopt;
    if (!best ||
        std::tuple{digest.preference(), std::string_view{text}, rating} >
            std::tuple{best->digest.preference(), std::string_view{best->whole.text}, best->whole.rating}) {
      best = {digest, {std::string{row.user()}, std::string{row.item()}, std::move(text), rating}};
    }
  }

  /// Null if the file no longer has the row.
  const review* find(const review_digest& row) const {
    const auto& best = collected_.at({row.item, row.user});
    return best && best->digest == row ? &best->whole : nullptr;
  }

  const std::string& title_of(std::string_view id) const { return titles_.at(simulation::item_key(id)); }

  /// Moves everybody's reviews of the item out, if they were gathered.
  std::vector<review> take_reviews_of(std::string_view id) {
    const auto item = simulation::item_key(id);
    std::vector<review> reviews;
    if (items_in_full_.contains(item)) {
      for (auto next = collected_.lower_bound({item, 0});
           next != collected_.end() && next->first.first == item; ++next) {
        reviews.push_back(std::move(next->second->whole));
      }
    }
    std::ranges::sort(reviews, {}, &review::user);
    return reviews;
  }

private:
  struct collected_review {
    review_digest digest;
    review whole;
  };

  const cohort_rules& rules_;
  /// The title that the reviews give each selected item, or "".
  std::unordered_map<std::uint64_t, std::string> titles_;
  std::unordered_set<std::uint64_t> items_in_full_;
  /// By item, then user.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::optional<collected_review>> collected_;
};

/// Adds to `copies` any review in the history that holds all of the held-out one.
consumer consumer_of(const std::vector<review_digest>& selected, const review_collector& collector,
                     const datasets::data_file& file, std::set<review_digest>& copies) {
  std::vector<review> history;
  for (const auto& row : selected) {
    const auto* whole = collector.find(row);
    if (whole == nullptr) {
      throw input_error{"{} changed while it was being read. Run the experiment again.", file.name};
    }
    history.push_back(*whole);
  }
  auto held_out = std::move(history.back());
  history.pop_back();
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (contains(datasets::folded(history[i].text), datasets::folded(held_out.text))) {
      copies.insert(selected[i]);
    }
  }
  return {held_out.user, std::move(history), held_out};
}

}  // namespace

cohort select_cohort(const datasets::data_file& reviews, const std::optional<datasets::data_file>& items,
                     const datasets::column_map& columns, const cohort_rules& rules) {
  cohort_selection selection;
  std::optional<review_collector> collector;
  cohort result;
  // A copy within a longer text can be detected only once the texts are loaded. The selection is then
  // repeated without it.
  std::set<review_digest> copies;
  for (auto copy_count = SIZE_MAX; std::exchange(copy_count, copies.size()) != copies.size();) {
    selection = select_users(reviews, columns, rules, copies);
    collector.emplace(selection, rules);
    datasets::read_reviews(reviews, columns, [&](const auto& row) { collector->offer(row); });
    result = selection.counts;
    for (const auto& selected : selection.selected) {
      result.consumers.push_back(consumer_of(selected, *collector, reviews, copies));
    }
  }

  simulation::details_by_id details;
  for (const auto& who : result.consumers) {
    details.try_emplace(who.held_out.item);
    for (const auto& past : who.history) {
      details.try_emplace(past.item);
    }
  }
  std::ranges::sort(result.consumers, {}, &consumer::id);

  if (items) {
    simulation::describe_items(details, *items, columns, selection.items);
  }
  for (auto& [id, entry] : details) {
    entry.title = entry.title.empty() ? collector->title_of(id) : entry.title;
    result.items_undescribed += entry.empty() ? 1 : 0;
    result.items.push_back({id, entry.title, entry.brand, entry.description, collector->take_reviews_of(id)});
  }
  return result;
}

void account_for(report::result_schema& schema, const cohort& people) {
  report::account_for(schema, "row", people.rows_read, people.rows_dropped);
  report::account_for(schema, "user", people.users_read, people.users_dropped);
  schema.data["users"]["eligible"] = people.users_eligible;
  schema.data["users"]["used"] = people.consumers.size();
  simulation::account_for_items(schema, people.items.size(), people.items_undescribed);
}

}  // namespace understudy::people
