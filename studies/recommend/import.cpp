#include "studies/recommend/import.hpp"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "core/text.hpp"
#include "studies/recommend/baselines.hpp"
#include "studies/recommend/inputs.hpp"
#include "studies/recommend/select_users.hpp"

namespace understudy::recommend {
namespace {

/// Every ranking pays for dozens of titles, and a profile needs only the gist of a review.
constexpr std::size_t title_bytes_max = 200;
constexpr std::size_t review_bytes_max = 4000;

/// Recovers the ids, titles and reviews behind the selected users' hashed events.
class text_lookup {
public:
  text_lookup(const user_selection& selection, const std::optional<datasets::candidate_lists>& lists) {
    for (const auto& member : selection.members) {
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
      add_listed_items(*lists);
    }
  }

  void add_row(const datasets::review_row& row, std::uint64_t seed) {
    const auto key = hash_event(row, seed);
    const auto item = key ? items_.find(key->item) : items_.end();
    if (item == items_.end()) {
      return;
    }
    item->second.id = row.item();
    simulation::keep_fuller(item->second.title, row.item_title());
    if (const auto entry = reviews_.find(*key); entry != reviews_.end()) {
      users_.at(key->user) = row.user();
      const auto rating = row.rating();
      simulation::keep_fuller(entry->second.review, abbreviate(row.text(), review_bytes_max));
      simulation::keep_fuller(entry->second.rating, rating ? fmt::format("{}", *rating) : "");
    }
  }

  /// Sets each item's title, and returns how many items have only an id for one.
  std::size_t set_titles(const simulation::data_files& files, const datasets::column_map& columns,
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
    return std::ranges::any_of(reviews_, [](const auto& entry) { return !entry.second.review.empty(); });
  }

  const std::string& id_of(const selected_user& member) const {
    return users_.at(member.events.front().user);
  }
  const product& product_of(std::uint64_t item) const { return items_.at(item); }

  std::vector<product> products_of(const std::vector<std::uint64_t>& items) const {
    std::vector<product> products(items.size());
    std::ranges::transform(items, products.begin(), [&](std::uint64_t item) { return product_of(item); });
    return products;
  }

  user_history history_of(const selected_user& member) const {
    user_history history{.is_only_neighbour = !member.is_target};
    for (const auto& each : member.events) {
      history.events.push_back(
          {product_of(each.item), each.time, reviews_.at(each).review, reviews_.at(each).rating});
    }
    return history;
  }

private:
  /// Adds the listed items, which may have no review.
  void add_listed_items(const datasets::candidate_lists& lists) {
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
  /// These events have only a review and a rating.
  std::map<hashed_event, event> reviews_;
};

ranking_input ranking_input_of(const selected_user& target, const text_lookup& texts, const baselines& scorer,
                               const study_settings& settings, const std::set<std::size_t>& histories) {
  ranking_input input{texts.products_of(target.candidates),
                      target.held_out ? texts.product_of(*target.held_out) : product{}, target.time,
                      texts.products_of(target.decoys)};
  const auto until = settings.time_cut ? target.time : INT64_MAX;
  input.popularity = scorer.popularity(target.candidates, until);
  for (const auto history : histories) {
    if (settings.uses(method::item_knn)) {
      input.item_knn[std::to_string(history)] = scorer.item_knn(
          target.candidates, std::span{target.events}.last(std::min(history, target.events.size())), until);
    }
  }
  return input;
}

void check_methods(const study_settings& settings, const user_selection& selection, bool has_text,
                   bool has_lists) {
  const auto refuse = [](method ranker, std::string_view problem) {
    throw setting_error{"recommend.methods", fmt::format("recommend.methods has \"{}\", which needs {}",
                                                         method_names[ranker], problem)};
  };
  const bool has_pool = std::ranges::any_of(selection.members, &selected_user::is_in_pool);
  for (const auto ranker : settings.methods) {
    if (!has_text && (ranker == method::pure || searches_profiles(ranker))) {
      refuse(ranker,
             "the texts of reviews, and these have none. Name their column as text under [data.columns], or "
             "choose among llmrank, random, recent-item, popularity and item-knn.");
    }
    if (!has_pool && shows_neighbours(ranker)) {
      refuse(ranker, "a pool of other users, and there are none. Lower history, or remove the method.");
    }
    if (!has_lists && ranker == method::retriever) {
      refuse(ranker, "lists of your own. Under [data], add candidates = \"FILE\".");
    }
  }
}

void account_for_targets(const user_selection& selection, report::result_schema& schema) {
  std::size_t scored = 0;
  std::size_t missed = 0;
  std::size_t tied = 0;
  for (const auto& member : selection.members) {
    scored += member.held_out ? 1 : 0;
    tied += member.held_out && member.events.back().time == member.time ? 1 : 0;
    missed += member.held_out && std::ranges::count(member.candidates, member.held_out) == 0 ? 1 : 0;
  }
  schema.data["users"].update({{"scored", scored}, {"target_not_listed", missed}, {"tied_in_time", tied}});
  if (tied > 0) {
    schema.notes.push_back(
        fmt::format("For {} of {} the held-out item ties in time with the last of the history, so it was "
                    "chosen with it, and not "
                    "necessarily next. Times of day in the data would tell.",
                    tied, counted(scored, "target")));
  }
  if (missed > 0) {
    schema.notes.push_back(
        fmt::format("For {} of {} the target is not in the list, so every method scores 0.", missed,
                    counted(scored, "user")));
  }
}

}  // namespace

report::result_schema import_users(const simulation::data_files& files, const study_settings& settings,
                                   const simulation::study_setup& setup,
                                   const simulation::input_sink& store) {
  auto histories = setup.swept.value("history", std::set<std::size_t>{});
  histories.insert(settings.history);
  const auto lists = files.contains("candidates")
                         ? std::optional{datasets::read_candidates(files.at("candidates"), setup.columns)}
                         : std::nullopt;
  const auto& reviews = files.at("reviews");
  auto log = event_log::read(reviews, setup.columns, setup.seed);

  report::result_schema schema;
  report::account_for(schema, "row", log.rows_read,
                      {{"incomplete", "without a user, an item or a time", log.incomplete},
                       {"repeated", "repeating a user's choice of the same item", log.repeated}});
  if (lists && lists->repeats > 0) {
    schema.notes.push_back(
        fmt::format("Left out {} from the lists of candidates.", counted(lists->repeats, "repeated item")));
  }
  const auto reviewed = log.items;
  auto selection =
      select_users(std::move(log), lists, settings, *histories.rbegin(), setup.seed, reviews.name, schema);
  account_for_targets(selection, schema);

  text_lookup texts{selection, lists};
  datasets::read_reviews(
      reviews, setup.columns, [&](const auto& row) { texts.add_row(row, setup.seed); }, false);
  check_methods(settings, selection, texts.has_text(), lists.has_value());
  simulation::account_for_items(schema, texts.item_count(), texts.set_titles(files, setup.columns, reviewed));

  const baselines scorer{std::move(selection.visible_events)};
  std::set<std::string> targets;
  std::set<std::string> pool;
  for (const auto& member : selection.members) {
    const auto& id = texts.id_of(member);
    store(history_input_name(id), texts.history_of(member));
    if (member.is_target) {
      targets.insert(id);
      store(ranking_input_name(id), ranking_input_of(member, texts, scorer, settings, histories));
    }
    if (member.is_in_pool) {
      pool.insert(id);
    }
  }
  store("targets", targets);
  store("pool", pool);
  return schema;
}

}  // namespace understudy::recommend
