#pragma once

#include "studies/recommend/neighbour_index.hpp"
#include "studies/recommend/profile.hpp"
#include "studies/recommend/ranking.hpp"

namespace understudy::recommend {

/// What all of a run's rankings share.
struct shared_state {
  const study_settings& settings;
  const simulation::prompt_set& prompts;
  std::uint64_t seed = 0;
  std::shared_ptr<const neighbour_index> pool;
};

/// Ranks one target's candidates by one of the methods that ask the model. It never sees which is held out.
class recommender {
public:
  /// `until` is the time of the held-out event.
  recommender(simulation::context& ctx, shared_state state, std::string user, std::int64_t until,
              method ranker, int repeat);

  /// The neighbours for `random` and `recent-item`, which need no profile or call. Empty for other methods.
  std::vector<snapshot> drawn_neighbours() const;

  struct outcome {
    ordering order;
    std::vector<snapshot> neighbours;
    std::size_t profile_gaps = 0;
  };
  /// `decoys` are for `feedback`. Fails the unit if a profile that it needs has failed.
  task<outcome> recommend(std::vector<product> candidates, std::vector<product> decoys);

private:
  task<std::vector<snapshot>> find_neighbours(std::vector<product> decoys) const;
  task<std::vector<snapshot>> pick_by_feedback(std::vector<snapshot> shortlist,
                                               std::vector<product> decoys) const;
  /// Has the model pick places on the shortlist, from the first `length` events and the earlier `tries`.
  task<std::vector<std::size_t>> pick(std::size_t length, const std::vector<snapshot>& shortlist, json tries,
                                      int round) const;
  /// Has the model rank the candidates, from the first `length` events and the profile after them.
  task<ordering> rank(std::size_t length, const std::vector<snapshot>& neighbours,
                      const std::vector<product>& candidates, const std::string& step) const;

  json prompt_values(std::size_t length, const std::vector<snapshot>& neighbours) const;
  neighbour_query query_for(std::size_t count) const;
  seeded_rng rng_for(std::string_view purpose) const;

  simulation::context& ctx_;
  shared_state state_;
  std::string user_;
  std::int64_t until_;
  method ranker_;
  int repeat_;
  std::vector<event> history_;
  std::optional<profile_history> profiles_;
};

}  // namespace understudy::recommend
