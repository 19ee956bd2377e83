#include "studies/market/projection.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <utility>

#include "core/cancellation.hpp"
#include "metrics/statistics.hpp"
#include "studies/market/consumer.hpp"
#include "studies/market/sale.hpp"

namespace understudy::market {
namespace {

/// A play is one simulation of all worlds to their end, with no model. The real run falls between the
/// cheapest and the dearest of 19 plays 9 times in 10. More are made if they fit in `person_rounds_max`.
constexpr std::size_t plays_min = 19;
constexpr std::size_t plays_max = 199;
constexpr std::size_t person_rounds_max = 10'000'000;
/// Rates of buying drift as a market fills, so a situation's decisions count as at most this many.
constexpr double decisions_trusted_max = 50;
/// Plays are ranked by their cost, in which a review counts as about this many decisions.
constexpr std::size_t review_cost = 2;

/// People may buy at quite different rates if a tie has told them, and if they have declined before. So one
/// situation's decisions say nothing of another's.
constexpr std::size_t situations = 4;
using buying_chances = std::array<double, situations>;

std::size_t situation_of(const knowledge& known) {
  const bool is_told =
      std::ranges::any_of(known.concepts, [](const known_concept& each) { return !each.buyers.empty(); });
  return (is_told ? 2 : 0) + (known.knew_some_before ? 1 : 0);
}

/// A round, and a person who is active in it.
using step_place = std::pair<std::size_t, person>;

struct decision_count {
  double made = 0;
  double bought = 0;

  void add(bool has_bought) {
    ++made;
    bought += has_bought ? 1 : 0;
  }
};

struct planned_step {
  person who = 0;
  std::uint16_t round = 0;
  bool is_first_buyer = false;
};

/// One way in which a world may end.
struct played_world {
  world market;
  /// Those that have no answer yet, in the order of their rounds.
  std::vector<planned_step> new_steps;
  /// Of those steps, in decisions.
  std::size_t cost = 0;
};

/// What the answers so far say, and the plays that follow from them.
class market_projection {
public:
  market_projection(simulation::context& ctx, std::shared_ptr<const market_state> state,
                    std::vector<replayed_world> worlds, placeholder side)
      : state_{std::move(state)}, worlds_{std::move(worlds)}, side_{side} {
    std::ranges::transform(worlds_, std::back_inserter(answered_),
                           [&](const replayed_world& each) { return read_answers(ctx, each); });
  }

  const market_state& state() const { return *state_; }
  std::size_t world_count() const { return worlds_.size(); }

  /// The number of the play whose cost, over all worlds, is at this side's end of the range.
  std::size_t play_to_count() const {
    const auto person_rounds = worlds_.size() * state_->people.size() * state_->settings.rounds;
    std::vector<std::pair<std::size_t, std::size_t>> costs;
    while (costs.size() < std::clamp(person_rounds_max / person_rounds, plays_min, plays_max)) {
      std::size_t cost = 0;
      for (std::size_t index = 0; index < worlds_.size(); ++index) {
        cost += play(index, costs.size()).cost;
      }
      costs.emplace_back(cost, costs.size());
    }
    std::ranges::sort(costs);
    const auto beyond = std::max<std::size_t>((costs.size() + 1) / 40, 1) - 1;
    return costs[side_ == placeholder::cheap ? beyond : costs.size() - 1 - beyond].second;
  }

  /// Plays with one `number` have the same chances. At the low end a person has the same luck in every
  /// scenario, so that they share all the calls that they can. At the high end a scenario has its own from
  /// its first change.
  played_world play(std::size_t index, std::size_t number) const {
    const auto chances = chances_in(number);
    played_world played{new_world(worlds_[index])};
    auto& market = played.market;
    for (std::size_t round = 0; round < market.rules().rounds(); ++round) {
      cancellation_point();
      const bool has_changed = round >= market.rules().first_change;
      const bool has_own_luck = has_changed && !market.rules().is_base() && side_ == placeholder::expensive;
      const auto luck = number + (has_own_luck ? plays_max * (index + 1) : 0);
      for (const auto member : market.begin_round(round)) {
        const auto who = static_cast<person>(member);
        const auto answer = answered_[index].find({round, who});
        const bool is_new = answer == answered_[index].end();
        const auto bought = is_new ? guess(market, {round, who}, chances, luck) : answer->second;
        if (bought) {
          market.add_purchase(who, *bought);
        }
        // Before its first change, a scenario's calls are the base's.
        if (is_new && has_changed) {
          played.new_steps.push_back(
              {who, static_cast<std::uint16_t>(round), market.seeded_concept(who).has_value()});
          played.cost += 1 + (bought ? review_cost : 0);
        }
      }
    }
    return played;
  }

  /// Makes the calls of a step that a play has guessed.
  task<> take_step(simulation::context& ctx, const world& market, planned_step step) const {
    const auto [who, round, is_first_buyer] = step;
    const consumer asked{*state_, market, who};
    const auto& bought = market.purchases()[who];
    if (!is_first_buyer) {
      const auto known = market.knowledge_of(who, round, state_->settings.memory);
      co_await asked.decide(ctx, with_review_texts(asked.describe(ctx, known, round), known),
                            known.knew_some_before);
    }
    if (bought.round == round) {
      co_await asked.review(ctx, market.rules().terms[round]->offers[bought.concept_index]);
    }
  }

private:
  using answered_steps = std::map<step_place, std::optional<purchase>>;

  world new_world(const replayed_world& source) const {
    return {state_->people, *source.rules, state_->survey->setup.seed, source.number};
  }

  answered_steps read_answers(simulation::context& ctx, const replayed_world& source) {
    answered_steps steps;
    auto market = new_world(source);
    for (std::size_t round = 0; round < source.rounds_begun; ++round) {
      for (const auto member : market.begin_round(round)) {
        const auto who = static_cast<person>(member);
        const auto result = ctx.result_of(state_->step_of(market, who, round).unit_id());
        if (result.is_null()) {
          continue;
        }
        const auto bought = steps[{round, who}] = purchase_in(result, round);
        // Scenarios share a decision until they differ.
        if (!market.seeded_concept(who) && counted_.emplace(source.number, round, who).second) {
          decisions_.at(situation_of(market.knowledge_of(who, round, 0))).add(bought.has_value());
        }
        if (bought) {
          market.add_purchase(who, *bought);
          reviews_.push_back(as_quoted(text_at(result, "text")));
        }
      }
    }
    return steps;
  }

  /// A draw from each situation's posterior.
  buying_chances chances_in(std::size_t play_number) const {
    auto random = seeded_rng{state_->survey->setup.seed, {"projection"}}.branch(play_number);
    buying_chances chances{};
    std::ranges::transform(decisions_, chances.begin(), [&](const decision_count& own) {
      const auto weight = decisions_trusted_max / std::max(own.made, decisions_trusted_max);
      return metrics::beta_quantile(0.5 + weight * own.bought, 0.5 + weight * (own.made - own.bought),
                                    random.uniform());
    });
    return chances;
  }

  static std::optional<purchase> guess(const world& market, step_place place, const buying_chances& chances,
                                       std::size_t luck) {
    const auto [round, who] = place;
    auto random = market.spare_draws(who, round).branch(luck);
    const auto chance = chances.at(situation_of(market.knowledge_of(who, round, 0)));
    auto made = decide_by_chance(market, who, round, chance, random);
    if (!made) {
      return std::nullopt;
    }
    made->bought.stars =
        static_cast<std::uint8_t>(1 + random.below(static_cast<std::size_t>(survey::stars_max)));
    return made->bought;
  }

  /// Gives each guessed review the text of one that was really written.
  std::vector<described_concept> with_review_texts(std::vector<described_concept> options,
                                                   const knowledge& known) const {
    for (std::size_t option = 0; option < options.size(); ++option) {
      for (std::size_t place = 0; const auto reviewer : known.concepts[option].reviewers) {
        auto& text = options[option].heard.at("reviews").at(place++).at("text");
        if (text.get_ref<const std::string&>().empty()) {
          text = reviews_.empty() ? std::string(review_bytes_max / 2, 'x')
                                  : reviews_[reviewer % reviews_.size()];
        }
      }
    }
    return options;
  }

  std::shared_ptr<const market_state> state_;
  std::vector<replayed_world> worlds_;
  placeholder side_;
  /// By world.
  std::vector<answered_steps> answered_;
  /// By situation.
  std::array<decision_count, situations> decisions_;
  /// The world's number, the round and the person of each decision that has been counted.
  std::set<std::tuple<std::size_t, std::size_t, person>> counted_;
  std::vector<std::string> reviews_;
};

/// Each step is a member. One more has the first step of every round, since the rounds' times add up.
simulation::unit_group group_of(const std::shared_ptr<const market_projection>& projection,
                                const std::shared_ptr<const played_world>& played) {
  const auto unit_of = [=](planned_step step) {
    auto work = consumer{projection->state(), played->market, step.who}.unit_in(step.round);
    work.phase = step.round;
    work.body = [=](auto& ctx) { return projection->take_step(ctx, played->market, step); };
    return work;
  };
  return {played->new_steps.size() + 1, [=](std::size_t member) {
            if (member > 0) {
              return std::vector{unit_of(played->new_steps[member - 1])};
            }
            std::vector<simulation::unit> firsts;
            for (const auto& step : played->new_steps) {
              if (firsts.empty() || std::cmp_not_equal(firsts.back().phase, step.round)) {
                firsts.push_back(unit_of(step));
              }
            }
            return firsts;
          }};
}

}  // namespace

task<> count_likely_calls(simulation::context& ctx, std::shared_ptr<const market_state> state,
                          std::vector<replayed_world> worlds, placeholder side) {
  const auto projection =
      std::make_shared<const market_projection>(ctx, std::move(state), std::move(worlds), side);
  const auto number = projection->play_to_count();
  for (std::size_t index = 0; index < projection->world_count(); ++index) {
    co_await ctx.map(
        group_of(projection, std::make_shared<const played_world>(projection->play(index, number))));
  }
}

}  // namespace understudy::market
