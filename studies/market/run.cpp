#include "studies/market/run.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/text.hpp"
#include "simulation/rounds.hpp"
#include "studies/market/consumer.hpp"
#include "studies/market/forecast.hpp"
#include "studies/market/packed.hpp"
#include "studies/market/pitch_search.hpp"
#include "studies/market/projection.hpp"
#include "studies/market/themes.hpp"

namespace understudy::market {
namespace {

/// Worlds run side by side, so that they share batches and fill the waits at each other's barriers: up to
/// this many, and as many as fit in this much memory.
constexpr std::size_t worlds_at_once_max = 256;
constexpr std::size_t worlds_bytes_max = 32 << 20;
constexpr std::size_t concepts_in_status_max = 3;

using shared_scenario = std::shared_ptr<const scenario>;

/// A world as its population's board.
class purchase_board final : public simulation::round_board {
public:
  purchase_board(std::shared_ptr<const market_state> shared, shared_scenario played, std::size_t number)
      : state{std::move(shared)},
        rules{std::move(played)},
        market{state->people, *rules, state->survey->setup.seed, number},
        sold_(rules->terms.front()->offers.size()) {}

  /// After the last round: whether a step has failed, which stopped the world there.
  bool has_failed() const { return rounds_published_ < rules->rounds(); }

  void post(std::size_t round, simulation::member_id member, const json& step) override {
    if (const auto bought = purchase_in(step, round)) {
      posted_.push_back({static_cast<person>(member), *bought});
    }
  }

  void publish() override {
    for (const auto& [buyer, bought] : std::exchange(posted_, {})) {
      add(buyer, bought);
    }
    ++rounds_published_;
  }

  json save() const override {
    return {{"rounds", rounds_published_},
            {"purchases", pack(std::span{market.purchases()})},
            {"posted", pack(std::span{posted_})}};
  }

  void restore(const json& saved) override {
    rounds_published_ = saved.at("rounds");
    unpack(saved.at("posted").get_ref<const std::string&>(), posted_);
    std::vector<purchase> purchases;
    unpack(saved.at("purchases").get_ref<const std::string&>(), purchases);
    for (person who = 0; who < purchases.size(); ++who) {
      if (purchases[who].is_made()) {
        add(who, purchases[who]);
      }
    }
  }

  std::string figures() const override {
    std::vector<std::size_t> leaders(sold_.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    std::ranges::sort(leaders, {},
                      [&](std::size_t index) { return std::pair{SIZE_MAX - sold_[index], index}; });
    leaders.resize(std::min(leaders.size(), concepts_in_status_max));
    std::vector<std::string> sales;
    std::ranges::transform(leaders, std::back_inserter(sales), [&](std::size_t index) {
      return fmt::format("{} sold {}", market.rules().terms.front()->offers[index].pitch.id, sold_[index]);
    });
    return fmt::format("Before this round, {} of {} had bought in world {} of \"{}\": {}.",
                       std::reduce(sold_.begin(), sold_.end()), state->people.size(), market.number(),
                       market.rules().name, join(sales, ", "));
  }

  std::shared_ptr<const market_state> state;
  shared_scenario rules;
  world market;
  /// Set if a dry run has forecast some of its rounds.
  placeholder forecast_side = placeholder::no;

private:
  struct posted_purchase {
    person buyer = 0;
    purchase bought;
  };

  void add(person buyer, purchase bought) {
    market.add_purchase(buyer, bought);
    ++sold_[bought.concept_index];
  }

  /// By concept.
  std::vector<std::size_t> sold_;
  std::vector<posted_purchase> posted_;
  std::size_t rounds_published_ = 0;
};

task<simulation::round_output> act(simulation::context& ctx, std::shared_ptr<const purchase_board> board,
                                   simulation::round_input input) {
  const consumer member{*board->state, board->market, static_cast<person>(input.member)};
  co_return simulation::round_output{co_await member.take_step(ctx, input.round)};
}

simulation::round_plan plan_for(const std::shared_ptr<purchase_board>& board) {
  return {.rounds = board->market.rules().rounds(),
          .scheduled = [board](std::size_t round) { return board->market.begin_round(round); },
          .unit_of =
              [board](std::size_t round, simulation::member_id member) {
                return consumer{*board->state, board->market, static_cast<person>(member)}.unit_in(round);
              },
          .act = [board](auto& ctx, auto input) { return act(ctx, board, std::move(input)); },
          .board = board,
          .forecast =
              [board](std::size_t round, placeholder side) {
                board->forecast_side = side;
                return forecast_of(board->state, {board, &board->market}, round, side);
              }};
}

/// What an estimate after a pilot projects from. `side` is set if any world is unfinished.
struct worlds_to_project {
  std::vector<replayed_world> worlds;
  placeholder side = placeholder::no;
};

/// Returns the reviews to find themes in, which come from each scenario's first world; or nothing if that
/// world has failed.
task<std::optional<std::vector<coded_row>>> run_world(simulation::context& ctx,
                                                      std::shared_ptr<const market_state> state,
                                                      shared_scenario rules, std::size_t number,
                                                      std::shared_ptr<worlds_to_project> to_project) {
  const auto board = std::make_shared<purchase_board>(state, rules, number);
  auto plan = plan_for(board);
  if (ctx.follows_pilot()) {
    // Each world's projection needs the decisions of all of them, and so waits until all have been replayed.
    to_project->worlds.push_back({rules, number, rules->rounds()});
    plan.forecast = [board, to_project, index = to_project->worlds.size() - 1](std::size_t round,
                                                                               placeholder side) {
      board->forecast_side = to_project->side = side;
      to_project->worlds[index].rounds_begun = round + 1;
      return simulation::unit_group{};
    };
  }
  co_await ctx.run_rounds(std::move(plan));
  if (!state->survey->settings.themes || number > 1 || board->forecast_side == placeholder::cheap) {
    co_return std::vector<coded_row>{};
  }
  if (board->forecast_side == placeholder::expensive) {
    co_return placeholder_reviews(*state, *rules);
  }
  co_return board->has_failed() ? std::nullopt : std::optional{sample_reviews(ctx, *state, board->market)};
}

/// The state's scenarios, with the winner in the `evolved_scenario`. That is left out if the search has
/// failed.
task<std::vector<shared_scenario>> scenarios_to_run(simulation::context& ctx,
                                                    std::shared_ptr<const market_state> state) {
  std::vector<shared_scenario> scenarios;
  for (const auto& each : state->scenarios) {
    if (!each.evolved_concept) {
      scenarios.emplace_back(state, &each);
      continue;
    }
    const auto board = std::make_shared<purchase_board>(state, shared_scenario{state, &each}, search_world);
    co_await ctx.run_rounds(plan_for(board));
    if (board->forecast_side == placeholder::no && board->has_failed()) {
      continue;
    }
    if (const auto winner =
            co_await evolve_pitch(ctx, state, {board, &board->market}, board->forecast_side)) {
      scenarios.push_back(std::make_shared<const scenario>(each.with_pitch(*winner)));
    }
  }
  co_return scenarios;
}

}  // namespace

task<> run_market(simulation::context& ctx, std::shared_ptr<const market_state> state) {
  co_await state->survey->prepare_histories(ctx, state->people.size());
  const auto scenarios = co_await scenarios_to_run(ctx, state);
  const auto count = scenarios.size() * state->settings.worlds;
  // A world has a purchase and a place among the active for each person, and its shop's counts for each
  // round.
  const auto world_bytes = 12 * state->people.size() +
                           40 * state->settings.rounds * scenarios.front()->terms.front()->offers.size();
  // A pilot learns most from one world, in which it reaches later rounds.
  const auto at_once =
      std::clamp<std::size_t>(worlds_bytes_max / world_bytes, 1, ctx.is_dry_run() ? 1 : worlds_at_once_max);
  std::vector<std::vector<coded_row>> reviews;
  const auto to_project = std::make_shared<worlds_to_project>();
  bool has_failed = scenarios.size() < state->scenarios.size();
  for (std::size_t first = 0; first < count; first += at_once) {
    std::vector<task<std::optional<std::vector<coded_row>>>> worlds;
    for (auto index = first; index < std::min(count, first + at_once); ++index) {
      worlds.push_back(run_world(ctx, state, scenarios[index % scenarios.size()],
                                 1 + index / scenarios.size(), to_project));
    }
    for (auto& sample : co_await when_all(std::move(worlds))) {
      has_failed |= !sample;
      if (sample && !sample->empty()) {
        reviews.push_back(std::move(*sample));
      }
    }
  }
  if (to_project->side != placeholder::no) {
    co_await count_likely_calls(ctx, state, std::move(to_project->worlds), to_project->side);
  }
  if (!has_failed && !reviews.empty()) {
    co_await find_themes(ctx, state, std::move(reviews));
  }
}

}  // namespace understudy::market
