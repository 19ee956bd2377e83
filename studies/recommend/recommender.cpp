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
  auto profiles = load_profiles(ctx, user);
  if (!profiles) {
    throw simulation::no_reply{fmt::format("{} profile failed.", whose)};
  }
  return std::move(*profiles);
}

}  // namespace

recommender::recommender(simulation::context& ctx, shared_state state, std::string user, std::int64_t until,
                         method ranker, int repeat)
    : ctx_{ctx},
      state_{std::move(state)},
      user_{std::move(user)},
      until_{until},
      ranker_{ranker},
      repeat_{repeat} {
  const auto stored = load_history(ctx, user_);
  std::ranges::copy(stored.window(state_.settings.history), std::back_inserter(history_));
}

task<recommender::outcome> recommender::recommend(std::vector<product> candidates,
                                                  std::vector<product> decoys) {
  if (shows_own_profile(ranker_)) {
    profiles_ = required_profiles(ctx_, user_, "The user's");
  }
  auto neighbours = co_await find_neighbours(std::move(decoys));
  auto order = co_await rank(history_.size(), neighbours, candidates, "rank");
  co_return outcome{std::move(order), std::move(neighbours), profiles_ ? profiles_->gaps : 0};
}

std::vector<snapshot> recommender::drawn_neighbours() const {
  const auto query = query_for(state_.settings.neighbours);
  if (ranker_ == method::recent_item) {
    return state_.pool->after_item(query, history_.back().item.id, rng_for("neighbours"));
  }
  return ranker_ == method::random ? state_.pool->at_random(query, rng_for("neighbours"))
                                   : std::vector<snapshot>{};
}

task<std::vector<snapshot>> recommender::find_neighbours(std::vector<product> decoys) const {
  if (!searches_profiles(ranker_)) {
    co_return drawn_neighbours();
  }
  const auto& settings = state_.settings;
  const auto query = query_for(ranker_ == method::vector ? settings.neighbours : settings.shortlist);
  std::vector<snapshot> nearest =
      co_await ctx_.compute([pool = state_.pool, query, latest = profiles_->vectors.back()] {
        return json(pool->nearest(query, latest));
      });
  if (nearest.size() <= settings.neighbours) {
    co_return nearest;
  }
  if (ranker_ == method::feedback && history_.size() > 1 && !decoys.empty()) {
    co_return co_await pick_by_feedback(std::move(nearest), std::move(decoys));
  }
  co_return picked_from(nearest, co_await pick(history_.size(), nearest, json::array(), 1));
}

// Each pick is scored by how high it ranks the history's latest item, so the picking prompt omits that item.
// The best pick wins, and the earliest breaks a tie.
task<std::vector<snapshot>> recommender::pick_by_feedback(std::vector<snapshot> shortlist,
                                                          std::vector<product> decoys) const {
  decoys.push_back(history_.back().item);
  rng_for("practice").shuffle(decoys);
  const std::size_t latest_place =
      std::ranges::find(decoys, history_.back().item.id, &product::id) - decoys.begin();

  auto tries = json::array();
  std::vector<snapshot> best;
  auto best_rank = SIZE_MAX;
  for (int round = 1; round <= state_.settings.rounds; ++round) {
    const auto places = co_await pick(history_.size() - 1, shortlist, tries, round);
    // The step is the same in every round, so a repeated pick reuses its cached ranking.
    const auto order = co_await rank(history_.size() - 1, picked_from(shortlist, places), decoys, "practise");
    const std::size_t rank = std::ranges::find(order.places, latest_place) - order.places.begin() + 1;
    if (rank < best_rank) {
      best_rank = rank;
      best = picked_from(shortlist, places);
    }
    if (order.placeholder_kind == placeholder::no ? rank == 1
                                                  : order.placeholder_kind == placeholder::cheap) {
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
  auto values = prompt_values(length, shortlist);
  values.update(
      {{"count", state_.settings.neighbours}, {"has_tries", !tries.empty()}, {"tries", std::move(tries)}});
  std::vector<std::string> names;
  while (names.size() < shortlist.size()) {
    names.push_back(fmt::format("Shopper {}", names.size() + 1));
  }
  const auto order =
      co_await ask_for_ordering(ctx_, state_.prompts.render("select", std::move(values)), {"select", round},
                                names, rng_for(fmt::format("pick {}", round)));
  // The neighbours that the model left out follow, nearest first.
  auto places = order.places;
  std::sort(places.begin() + static_cast<std::ptrdiff_t>(
                                 order.placeholder_kind == placeholder::no ? order.stated : places.size()),
            places.end());
  places.resize(state_.settings.neighbours);
  std::ranges::sort(places);
  co_return places;
}

task<ordering> recommender::rank(std::size_t length, const std::vector<snapshot>& neighbours,
                                 const std::vector<product>& candidates, const std::string& step) const {
  auto values = prompt_values(length, neighbours);
  values["count"] = candidates.size();
  std::vector<std::string> titles;
  for (const auto& [id, title] : candidates) {
    titles.push_back(title);
    values["candidates"].push_back({{"number", titles.size()}, {"item", id}, {"title", title}});
  }
  return ask_for_ordering(ctx_, state_.prompts.render("rank", std::move(values)), {step}, std::move(titles),
                          rng_for(step));
}

json recommender::prompt_values(std::size_t length, const std::vector<snapshot>& neighbours) const {
  json values{{"history", titles_of(std::span{history_}.first(length))},
              {"profile", profiles_ ? profiles_->versions.at(length - 1).text() : ""},
              {"has_neighbours", !neighbours.empty()},
              {"neighbours", json::array()}};
  for (const auto& [user, seen] : neighbours) {
    const auto other = load_history(ctx_, user);
    const auto events = other.window(state_.settings.history);
    values["neighbours"].push_back(
        {{"number", values["neighbours"].size() + 1},
         {"history", titles_of(events.first(seen))},
         {"profile", state_.settings.show_profiles
                         ? required_profiles(ctx_, user, "A neighbour's").versions.at(seen - 1).text()
                         : ""},
         {"next_item", events[seen].item.id},
         {"next", events[seen].item.title}});
  }
  return values;
}

neighbour_query recommender::query_for(std::size_t count) const {
  return {user_, state_.settings.time_cut ? until_ : INT64_MAX, count};
}

seeded_rng recommender::rng_for(std::string_view purpose) const {
  return {state_.seed, {user_, std::to_string(repeat_), purpose}};
}

}  // namespace understudy::recommend
