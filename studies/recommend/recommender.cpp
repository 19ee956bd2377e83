#include "studies/recommend/recommender.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace understudy::recommend {
namespace {

json titles_of(std::span<const event> events) {
  auto list = json::array();
  for (const auto& past : events) {
    list.push_back({{"item", past.item.id}, {"title", past.item.title}});
  }
  return list;
}

std::vector<snapshot> picked_from(const std::vector<snapshot>& shortlist,
                                  const std::vector<std::size_t>& places) {
  std::vector<snapshot> picked(places.size());
  std::ranges::transform(places, picked.begin(), [&](std::size_t place) { return shortlist[place]; });
  return picked;
}

profile_history required_profiles(simulation::context& ctx, const std::string& user, std::string_view whose) {
  auto found = load_profiles(ctx, user);
  if (!found) {
    throw simulation::no_reply{fmt::format("{} profile failed.", whose)};
  }
  return std::move(*found);
}

}  // namespace

recommender::recommender(simulation::context& ctx, shop around, std::string user, std::int64_t until,
                         method used, int repeat)
    : ctx_{ctx},
      shop_{std::move(around)},
      user_{std::move(user)},
      until_{until},
      used_{used},
      repeat_{repeat} {
  const auto who = load_shopper(ctx, user_);
  std::ranges::copy(who.window(shop_.chosen.history), std::back_inserter(history_));
}

task<recommender::outcome> recommender::recommend(std::vector<product> candidates,
                                                  std::vector<product> decoys) {
  if (shows_own_profile(used_)) {
    profiles_ = required_profiles(ctx_, user_, "The user's");
  }
  auto neighbours = co_await find_neighbours(std::move(decoys));
  auto order = co_await rank(history_.size(), neighbours, candidates, "rank");
  co_return outcome{std::move(order), std::move(neighbours), profiles_ ? profiles_->gaps : 0};
}

std::vector<snapshot> recommender::drawn_neighbours() const {
  const auto who = seeking(shop_.chosen.neighbours);
  if (used_ == method::recent_item) {
    return shop_.pool->after_item(who, history_.back().item.id, dice_for("neighbours"));
  }
  return used_ == method::random ? shop_.pool->at_random(who, dice_for("neighbours"))
                                 : std::vector<snapshot>{};
}

task<std::vector<snapshot>> recommender::find_neighbours(std::vector<product> decoys) const {
  if (!searches_profiles(used_)) {
    co_return drawn_neighbours();
  }
  const auto& chosen = shop_.chosen;
  const auto who = seeking(used_ == method::vector ? chosen.neighbours : chosen.shortlist);
  std::vector<snapshot> nearest =
      co_await ctx_.compute([pool = shop_.pool, who, latest = profiles_->vectors.back()] {
        return json(pool->nearest(who, latest));
      });
  if (nearest.size() <= chosen.neighbours) {
    co_return nearest;
  }
  if (used_ == method::feedback && history_.size() > 1 && !decoys.empty()) {
    co_return co_await pick_by_feedback(std::move(nearest), std::move(decoys));
  }
  co_return picked_from(nearest, co_await pick(history_.size(), nearest, json::array(), 1));
}

// Each pick is tried on the latest item of the history, so the picker does not see that item. The best
// stands, and of equals the earliest.
task<std::vector<snapshot>> recommender::pick_by_feedback(std::vector<snapshot> shortlist,
                                                          std::vector<product> decoys) const {
  decoys.push_back(history_.back().item);
  dice_for("practice").shuffle(decoys);
  const std::size_t right = std::ranges::find(decoys, history_.back().item.id, &product::id) - decoys.begin();

  auto tries = json::array();
  std::vector<snapshot> best;
  auto best_rank = SIZE_MAX;
  for (int round = 1; round <= shop_.chosen.rounds; ++round) {
    const auto places = co_await pick(history_.size() - 1, shortlist, tries, round);
    // The step is the same in every round, so a pick that is made again is not tried again.
    const auto order = co_await rank(history_.size() - 1, picked_from(shortlist, places), decoys, "practise");
    const std::size_t rank = std::ranges::find(order.places, right) - order.places.begin() + 1;
    if (rank < best_rank) {
      best_rank = rank;
      best = picked_from(shortlist, places);
    }
    if (rank == 1 && order.placeholder_kind != placeholder::expensive) {
      break;
    }
    std::vector<std::string> numbers(places.size());
    std::ranges::transform(places, numbers.begin(),
                           [](std::size_t place) { return std::to_string(place + 1); });
    tries.push_back({{"picked", join(numbers, ", ")}, {"rank", rank}, {"ranked", decoys.size()}});
  }
  co_return best;
}

task<std::vector<std::size_t>> recommender::pick(std::size_t length, const std::vector<snapshot>& shortlist,
                                                 json tries, int round) const {
  auto values = describe(length, shortlist);
  values.update(
      {{"count", shop_.chosen.neighbours}, {"has_tries", !tries.empty()}, {"tries", std::move(tries)}});
  std::vector<std::string> names;
  while (names.size() < shortlist.size()) {
    names.push_back(fmt::format("Shopper {}", names.size() + 1));
  }
  const auto order =
      co_await ask_for_ordering(ctx_, shop_.prompts.render("select", std::move(values)), {"select", round},
                                names, dice_for(fmt::format("pick {}", round)));
  // Those that it leaves out follow by nearness.
  auto places = order.places;
  std::sort(places.begin() + static_cast<std::ptrdiff_t>(
                                 order.placeholder_kind == placeholder::no ? order.given : places.size()),
            places.end());
  places.resize(shop_.chosen.neighbours);
  std::ranges::sort(places);
  co_return places;
}

task<ordering> recommender::rank(std::size_t length, const std::vector<snapshot>& neighbours,
                                 const std::vector<product>& candidates, const std::string& step) const {
  auto values = describe(length, neighbours);
  values["count"] = candidates.size();
  std::vector<std::string> titles;
  for (const auto& [id, title] : candidates) {
    titles.push_back(title);
    values["candidates"].push_back({{"number", titles.size()}, {"item", id}, {"title", title}});
  }
  return ask_for_ordering(ctx_, shop_.prompts.render("rank", std::move(values)), {step}, std::move(titles),
                          dice_for(step));
}

json recommender::describe(std::size_t length, const std::vector<snapshot>& neighbours) const {
  json values{{"history", titles_of(std::span{history_}.first(length))},
              {"profile", profiles_ ? profiles_->versions.at(length - 1).text() : ""},
              {"has_neighbours", !neighbours.empty()},
              {"neighbours", json::array()}};
  for (const auto& [user, seen] : neighbours) {
    const auto other = load_shopper(ctx_, user);
    const auto events = other.window(shop_.chosen.history);
    values["neighbours"].push_back(
        {{"number", values["neighbours"].size() + 1},
         {"history", titles_of(events.first(seen))},
         {"profile", shop_.chosen.show_profiles
                         ? required_profiles(ctx_, user, "A neighbour's").versions.at(seen - 1).text()
                         : ""},
         {"next_item", events[seen].item.id},
         {"next", events[seen].item.title}});
  }
  return values;
}

seeker recommender::seeking(std::size_t count) const {
  return {user_, shop_.chosen.time_cut ? until_ : INT64_MAX, count};
}

seeded_rng recommender::dice_for(std::string_view purpose) const {
  return {shop_.seed, {user_, std::to_string(repeat_), purpose}};
}

}  // namespace understudy::recommend
