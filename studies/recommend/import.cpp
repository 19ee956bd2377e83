#include "studies/recommend/import.hpp"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "core/text.hpp"
#include "studies/recommend/baselines.hpp"
#include "studies/recommend/casting.hpp"
#include "studies/recommend/inputs.hpp"

namespace understudy::recommend {
namespace {

/// Every ranking pays for dozens of titles, and a profile needs only the gist of a review.
constexpr std::size_t title_bytes_max = 200;
constexpr std::size_t review_bytes_max = 4000;

/// The words behind the sketches of those who were cast.
class wording {
public:
  wording(const casting& people, const std::optional<datasets::candidate_lists>& lists) {
    for (const auto& member : people.members) {
      users_.try_emplace(member.events.front().user);
      for (const auto& each : member.events) {
        reviews_.try_emplace(each);
        items_.try_emplace(each.item);
      }
      for (const auto* keys : {&member.candidates, &member.decoys}) {
        std::ranges::for_each(*keys, [&](std::uint64_t item) { items_.try_emplace(item); });
      }
    }
    if (lists) {
      name_items_of(*lists);
    }
  }

  void offer(const datasets::review_row& row, std::uint64_t seed) {
    const auto event = sketch_of(row, seed);
    const auto item = event ? items_.find(event->item) : items_.end();
    if (item == items_.end()) {
      return;
    }
    item->second.id = row.item();
    simulation::keep_fuller(item->second.title, row.item_title());
    if (const auto found = reviews_.find(*event); found != reviews_.end()) {
      users_.at(event->user) = row.user();
      const auto rating = row.rating();
      simulation::keep_fuller(found->second.first, abbreviate(row.text(), review_bytes_max));
      simulation::keep_fuller(found->second.second, rating ? fmt::format("{}", *rating) : "");
    }
  }

  /// Settles each item's title, and returns how many have only their id.
  std::size_t describe(const simulation::data_files& files, const datasets::column_map& columns,
                       const std::vector<std::uint64_t>& reviewed) {
    simulation::details_by_id details;
    for (const auto& [key, item] : items_) {
      details.try_emplace(item.id);
    }
    if (files.contains("items")) {
      simulation::describe_items(details, files.at("items"), columns, reviewed);
    }
    std::size_t undescribed = 0;
    for (auto& [key, item] : items_) {
      const auto& [title, brand, description] = details.at(item.id);
      auto best = title.empty() ? item.title : title;
      if (best.empty()) {
        best = fmt::format("{}{}{}", brand, brand.empty() || description.empty() ? "" : ": ", description);
      }
      undescribed += best.empty() ? 1 : 0;
      item.title = abbreviate(join(split_trimmed(best.empty() ? "item " + item.id : best, '\n'), " "),
                              title_bytes_max);
    }
    return undescribed;
  }

  std::size_t item_count() const { return items_.size(); }
  bool has_text() const {
    return std::ranges::any_of(reviews_, [](const auto& review) { return !review.second.first.empty(); });
  }

  const std::string& id_of(const cast_member& member) const { return users_.at(member.events.front().user); }
  const product& product_of(std::uint64_t item) const { return items_.at(item); }

  std::vector<product> products_of(const std::vector<std::uint64_t>& items) const {
    std::vector<product> products(items.size());
    std::ranges::transform(items, products.begin(), [&](std::uint64_t item) { return product_of(item); });
    return products;
  }

  shopper shopper_of(const cast_member& member) const {
    shopper made{.is_only_neighbour = !member.is_target};
    for (const auto& each : member.events) {
      made.events.push_back(
          {product_of(each.item), each.time, reviews_.at(each).first, reviews_.at(each).second});
    }
    return made;
  }

private:
  /// They need not have been reviewed by anybody.
  void name_items_of(const datasets::candidate_lists& lists) {
    const auto name = [&](const std::string& id) {
      items_[simulation::item_key(id)] = {id, lists.titles.contains(id) ? lists.titles.at(id) : ""};
    };
    for (const auto& [user, list] : lists.by_user) {
      std::ranges::for_each(list.items, name);
      if (!list.target.empty()) {
        name(list.target);
      }
    }
  }

  std::unordered_map<std::uint64_t, std::string> users_;
  std::unordered_map<std::uint64_t, product> items_;
  /// The text and the rating.
  std::map<event_sketch, std::pair<std::string, std::string>> reviews_;
};

assignment assignment_of(const cast_member& target, const wording& words, const baselines& counts,
                         const study_settings& chosen, const std::set<std::size_t>& histories) {
  assignment made{words.products_of(target.candidates),
                  target.held_out ? words.product_of(*target.held_out) : product{}, target.time,
                  words.products_of(target.decoys)};
  const auto until = chosen.time_cut ? target.time : INT64_MAX;
  made.popularity = counts.popularity(target.candidates, until);
  for (const auto history : histories) {
    if (chosen.uses(method::item_knn)) {
      made.item_knn[std::to_string(history)] = counts.item_knn(
          target.candidates, std::span{target.events}.last(std::min(history, target.events.size())), until);
    }
  }
  return made;
}

void check_methods(const study_settings& chosen, const casting& people, bool has_text, bool has_lists) {
  const auto refuse = [](method used, std::string_view problem) {
    throw setting_error{"recommend.methods", fmt::format("recommend.methods has \"{}\", which needs {}",
                                                         method_names[used], problem)};
  };
  const bool has_pool = std::ranges::any_of(people.members, &cast_member::is_in_pool);
  for (const auto used : chosen.methods) {
    if (!has_text && (used == method::pure || searches_profiles(used))) {
      refuse(used,
             "the texts of reviews, and these have none. Name their column as text under [data.columns], or "
             "choose among llmrank, random, recent-item, popularity and item-knn.");
    }
    if (!has_pool && shows_neighbours(used)) {
      refuse(used, "a pool of other users, and there are none. Lower history, or remove the method.");
    }
    if (!has_lists && used == method::retriever) {
      refuse(used, "lists of your own. Under [data], add candidates = \"FILE\".");
    }
  }
}

void account_for_targets(const casting& people, report::result_schema& found) {
  std::size_t scored = 0;
  std::size_t missed = 0;
  std::size_t tied = 0;
  for (const auto& member : people.members) {
    scored += member.held_out ? 1 : 0;
    tied += member.held_out && member.events.back().time == member.time ? 1 : 0;
    missed += member.held_out && std::ranges::count(member.candidates, member.held_out) == 0 ? 1 : 0;
  }
  found.data["users"].update({{"scored", scored}, {"target_not_listed", missed}, {"tied_in_time", tied}});
  if (tied > 0) {
    found.notes.push_back(
        fmt::format("For {} of {} the held-out item ties in time with the last of the history, so it was "
                    "chosen with it, and not "
                    "necessarily next. Times of day in the data would tell.",
                    tied, counted(scored, "target")));
  }
  if (missed > 0) {
    found.notes.push_back(fmt::format("For {} of {} the target is not in the list, so every method scores 0.",
                                      missed, counted(scored, "user")));
  }
}

}  // namespace

report::result_schema import_people(const simulation::data_files& files, const study_settings& chosen,
                                    const simulation::study_setup& given,
                                    const simulation::input_sink& store) {
  auto histories = given.swept.value("history", std::set<std::size_t>{});
  histories.insert(chosen.history);
  const auto lists = files.contains("candidates")
                         ? std::optional{datasets::read_candidates(files.at("candidates"), given.columns)}
                         : std::nullopt;
  const auto& reviews = files.at("reviews");
  auto log = event_log::read(reviews, given.columns, given.seed);

  report::result_schema found;
  report::account_for(found, "row", log.rows_read,
                      {{"incomplete", "without a user, an item or a time", log.incomplete},
                       {"repeated", "repeating a user's choice of the same item", log.repeated}});
  if (lists && lists->repeats > 0) {
    found.notes.push_back(
        fmt::format("Left out {} from the lists of candidates.", counted(lists->repeats, "repeated item")));
  }
  const auto reviewed = log.items;
  auto people =
      cast_people(std::move(log), lists, chosen, *histories.rbegin(), given.seed, reviews.name, found);
  account_for_targets(people, found);

  wording words{people, lists};
  datasets::read_reviews(
      reviews, given.columns, [&](const auto& row) { words.offer(row, given.seed); }, false);
  check_methods(chosen, people, words.has_text(), lists.has_value());
  simulation::account_for_items(found, words.item_count(), words.describe(files, given.columns, reviewed));

  const baselines counts{std::move(people.known)};
  std::set<std::string> targets;
  std::set<std::string> pool;
  for (const auto& member : people.members) {
    const auto& id = words.id_of(member);
    store(shopper_input(id), words.shopper_of(member));
    if (member.is_target) {
      targets.insert(id);
      store(assignment_input(id), assignment_of(member, words, counts, chosen, histories));
    }
    if (member.is_in_pool) {
      pool.insert(id);
    }
  }
  store("targets", targets);
  store("pool", pool);
  return found;
}

}  // namespace understudy::recommend
