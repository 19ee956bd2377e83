#pragma once

#include "studies/recommend/neighbourhood.hpp"
#include "studies/recommend/profile.hpp"
#include "studies/recommend/ranking.hpp"

namespace understudy::recommend {

/// What all of a run's rankings share.
struct shop {
  const study_settings& chosen;
  const simulation::prompt_set& prompts;
  std::uint64_t seed = 0;
  std::shared_ptr<const neighbourhood> pool;
};

/// One repeat of one method for one target. It is given the candidates, but not which of them is right.
class recommender {
public:
  /// `until` is the time of what is held out.
  recommender(simulation::context& ctx, shop around, std::string user, std::int64_t until, method used,
              int repeat);

  /// Those of `random` or `recent-item`, which take no profile and no call. None for other methods.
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
  /// The places on the shortlist. It sees the first `length` events, and `tries` are the earlier rounds.
  task<std::vector<std::size_t>> pick(std::size_t length, const std::vector<snapshot>& shortlist, json tries,
                                      int round) const;
  /// From the first `length` events and the profile after them.
  task<ordering> rank(std::size_t length, const std::vector<snapshot>& neighbours,
                      const std::vector<product>& candidates, const std::string& step) const;

  json describe(std::size_t length, const std::vector<snapshot>& neighbours) const;
  seeker seeking(std::size_t count) const;
  seeded_rng dice_for(std::string_view purpose) const;

  simulation::context& ctx_;
  shop shop_;
  std::string user_;
  std::int64_t until_;
  method used_;
  int repeat_;
  std::vector<event> history_;
  std::optional<profile_history> profiles_;
};

}  // namespace understudy::recommend
