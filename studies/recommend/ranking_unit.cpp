#include "studies/recommend/ranking_unit.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "metrics/ranking.hpp"
#include "report/estimates.hpp"

namespace understudy::recommend {
namespace {

constexpr std::array<std::size_t, 4> ndcg_cutoffs{1, 5, 10, 20};
constexpr std::size_t top_titles_max = 3;

/// A row of the results: one ranking for one target.
struct ranking_row {
  std::string user;
  method ranker = method::llmrank;
  int repeat = 0;
  /// The held-out item. Without one the row has no scores.
  std::optional<product> target;
  /// In the order in which they were shown.
  std::vector<product> candidates;
  recommender::outcome result;
};

/// Ranks by a method that asks no model. Ties keep their shuffled order.
ordering rank_without_model(const ranking_input& input, const std::vector<std::size_t>& shuffle,
                            method ranker, std::size_t history) {
  const auto score_at = [&](std::size_t place) {
    const auto candidate = shuffle[place];
    if (ranker == method::retriever) {
      return -static_cast<double>(candidate);
    }
    return (ranker == method::popularity ? input.popularity
                                         : input.item_knn.at(std::to_string(history)))[candidate];
  };
  ordering order{shuffle, shuffle.size()};
  std::ranges::sort(order.places, {}, [&](std::size_t place) { return std::pair{-score_at(place), place}; });
  return order;
}

/// The target's place among the items, counting from 1.
std::optional<std::size_t> place_of(const std::optional<product>& target,
                                    const std::vector<std::string>& items) {
  const auto match = target ? std::ranges::find(items, target->id) : items.end();
  return match == items.end() ? std::nullopt : std::optional<std::size_t>{match - items.begin() + 1};
}

void to_json(json& out, const ranking_row& row) {
  const auto& order = row.result.order;
  std::vector<std::string> candidates(row.candidates.size());
  std::ranges::transform(row.candidates, candidates.begin(), &product::id);
  std::vector<std::string> neighbours(row.result.neighbours.size());
  std::ranges::transform(row.result.neighbours, neighbours.begin(), &snapshot::user);
  std::vector<std::string> ranking;
  std::vector<std::string> top_titles;
  for (const auto place : order.places) {
    ranking.push_back(candidates[place]);
    if (ranking.size() <= top_titles_max) {
      top_titles.push_back(fmt::format("{}. {}", ranking.size(), row.candidates[place].title));
    }
  }

  const auto rank = place_of(row.target, ranking);
  out = {{"user", row.user},
         {"method", method_names[row.ranker]},
         {"repeat", row.repeat},
         {"target", row.target ? json(row.target->id) : json()},
         {"target_title", row.target ? json(row.target->title) : json()},
         {"position", report::or_null(place_of(row.target, candidates))},
         {"rank", report::or_null(rank)},
         {"candidates", candidates},
         {"ranking", ranking},
         {"top_titles", join(top_titles, "\n")},
         {"neighbours", neighbours},
         {"repeated", order.repeats},
         {"invented", order.inventions},
         {"omitted", candidates.size() - order.stated},
         {"no_neighbours", shows_neighbours(row.ranker) && neighbours.empty()},
         {"profile_gaps", row.result.profile_gaps},
         {"cut_off", order.cut_off}};
  for (const auto cutoff : ndcg_cutoffs) {
    const auto name = fmt::format("ndcg@{}", cutoff);
    out["scores"][name] = row.target ? json(metrics::ndcg(rank.value_or(0), cutoff)) : json();
    if (row.target) {
      double sum = 0;
      for (std::size_t place = 1; rank && place <= candidates.size(); ++place) {
        sum += metrics::ndcg(place, cutoff);
      }
      out["yardsticks"][name]["chance"] = sum / static_cast<double>(candidates.size());
    }
  }
}

}  // namespace

task<> run_ranking(simulation::context& ctx, shared_state state, std::string user, method ranker,
                   int repeat) {
  const ranking_input input = ctx.input(ranking_input_name(user));
  const auto shuffle =
      seeded_rng{state.seed, {user, std::to_string(repeat), "shuffle"}}.permutation(input.candidates.size());
  ranking_row row{user, ranker, repeat,
                  input.held_out.id.empty() ? std::nullopt : std::optional{input.held_out}};
  std::ranges::transform(shuffle, std::back_inserter(row.candidates),
                         [&](std::size_t candidate) { return input.candidates[candidate]; });
  if (asks_the_model(ranker)) {
    recommender model{ctx, state, user, input.time, ranker, repeat};
    row.result = co_await model.recommend(row.candidates, input.decoys);
  } else {
    row.result.order = rank_without_model(input, shuffle, ranker, state.settings.history);
  }
  ctx.emit(row);
}

}  // namespace understudy::recommend
