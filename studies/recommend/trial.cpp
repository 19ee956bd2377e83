#include "studies/recommend/trial.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "metrics/ranking.hpp"

namespace understudy::recommend {
namespace {

constexpr std::size_t titles_named = 3;

/// For a method that asks no model. Ties stay as they were shuffled.
ordering by_free_method(const assignment& task, const std::vector<std::size_t>& shuffle, method used,
                        std::size_t history) {
  const auto score_at = [&](std::size_t place) {
    const auto candidate = shuffle[place];
    if (used == method::retriever) {
      return -static_cast<double>(candidate);
    }
    return (used == method::popularity ? task.popularity
                                       : task.item_knn.at(std::to_string(history)))[candidate];
  };
  ordering order{shuffle, shuffle.size()};
  std::ranges::sort(order.places, {}, [&](std::size_t place) { return std::pair{-score_at(place), place}; });
  return order;
}

/// From 1, or null.
json place_of(const std::string& item, const std::vector<std::string>& items) {
  const auto found = std::ranges::find(items, item);
  return found == items.end() ? json() : json(found - items.begin() + 1);
}

}  // namespace

task<> run_trial(simulation::context& ctx, shop around, std::string user, method used, int repeat) {
  const assignment task = ctx.input(assignment_input(user));
  const auto shuffle =
      seeded_rng{around.seed, {user, std::to_string(repeat), "shuffle"}}.permutation(task.candidates.size());
  std::vector<product> shown(shuffle.size());
  std::ranges::transform(shuffle, shown.begin(),
                         [&](std::size_t candidate) { return task.candidates[candidate]; });

  recommender::outcome made;
  if (asks_the_model(used)) {
    recommender adviser{ctx, around, user, task.time, used, repeat};
    made = co_await adviser.recommend(shown, task.decoys);
  } else {
    made.order = by_free_method(task, shuffle, used, around.chosen.history);
  }

  std::vector<std::string> candidates(shown.size());
  std::ranges::transform(shown, candidates.begin(), &product::id);
  std::vector<std::string> neighbours(made.neighbours.size());
  std::ranges::transform(made.neighbours, neighbours.begin(), &snapshot::user);
  std::vector<std::string> ranking;
  std::vector<std::string> top;
  for (const auto place : made.order.places) {
    ranking.push_back(shown[place].id);
    if (ranking.size() <= titles_named) {
      top.push_back(fmt::format("{}. {}", ranking.size(), shown[place].title));
    }
  }

  const auto& [target, title] = task.held_out;
  const auto rank = place_of(target, ranking);
  json row{{"user", user},
           {"method", method_names[used]},
           {"repeat", repeat},
           {"target", target.empty() ? json() : json(target)},
           {"target_title", target.empty() ? json() : json(title)},
           {"position", place_of(target, candidates)},
           {"rank", rank},
           {"candidates", candidates},
           {"ranking", ranking},
           {"top_titles", join(top, "\n")},
           {"neighbours", neighbours},
           {"repeated", made.order.repeats},
           {"invented", made.order.inventions},
           {"omitted", shown.size() - made.order.given},
           {"no_neighbours", shows_neighbours(used) && neighbours.empty()},
           {"profile_gaps", made.profile_gaps},
           {"cut_off", made.order.cut_off}};
  for (const auto cutoff : ndcg_cutoffs) {
    const auto name = fmt::format("ndcg@{}", cutoff);
    row["scores"][name] =
        target.empty() ? json() : json(metrics::ndcg(rank.is_null() ? 0 : rank.get<std::size_t>(), cutoff));
    if (!target.empty()) {
      double sum = 0;
      for (std::size_t place = 1; place <= shown.size() && !rank.is_null(); ++place) {
        sum += metrics::ndcg(place, cutoff);
      }
      row["yardsticks"][name]["chance"] = sum / static_cast<double>(shown.size());
    }
  }
  ctx.emit(std::move(row));
}

}  // namespace understudy::recommend
