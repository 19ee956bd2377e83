#include "simulation/evolution/engine.hpp"

#include <fmt/format.h>

#include <numeric>

#include "simulation/evolution/generation.hpp"
#include "simulation/rounds.hpp"
#include "simulation/units.hpp"

namespace understudy::evolution {
namespace {

/// Rows that the report shows beside the candidates. They are not exported.
constexpr std::string_view notes_file = "lineage notes";

using shared_plan = std::shared_ptr<const evolution_plan>;

/// The ids sort by generation and then by island, and so does the lineage.
std::string unit_id(const evolution_plan& plan, std::size_t generation, std::size_t island) {
  return fmt::format("{}/{:06}{}", plan.name, generation, plan.island_name(island));
}

population population_after(simulation::context& ctx, const evolution_plan& plan, std::size_t generation,
                            std::size_t island) {
  auto state = simulation::typed_result_of<population>(ctx, unit_id(plan, generation, island));
  if (!state) {
    throw simulation::unit_failure{"An earlier generation failed."};
  }
  return std::move(*state);
}

/// Saves the prompt at once, so that a run that pauses while assessing it has a prompt to export.
task<std::string> first_prompt_of(simulation::context& ctx, const evolution_plan& plan,
                                  const environment& env) {
  if (const auto saved = ctx.restore(); saved.is_string()) {
    co_return saved.get<std::string>();
  }
  const auto prompt = co_await env.first_prompt(ctx);
  auto note = plan.fields;
  note["first_prompt"] = prompt;
  ctx.emit_to(notes_file, std::move(note));
  co_await ctx.checkpoint(prompt);
  co_return prompt;
}

/// A whole population is the state of one member, since selection needs all the candidates at once.
task<simulation::round_output> run_generation(simulation::context& ctx, shared_plan plan, std::size_t number,
                                              simulation::round_input input) {
  const auto island = input.member;
  population previous;
  if (number > 0) {
    previous =
        input.round > 0 ? input.state.get<population>() : population_after(ctx, *plan, number - 1, island);
  }
  if (plan->stops_when_perfect && previous.best.fitness() >= 1) {
    co_return simulation::round_output{previous};
  }
  const auto env = plan->make_environment(ctx);
  generation current{ctx, *plan, *env, number, island, std::move(previous)};
  if (plan->islands > 1 && number > 1 && (number - 1) % plan->migration_interval == 0) {
    current.admit_fittest_of(
        population_after(ctx, *plan, number - 1, (island + plan->islands - 1) % plan->islands));
  }
  if (number == 0) {
    co_await current.initialise(co_await first_prompt_of(ctx, *plan, *env));
  } else {
    co_await current.breed();
  }
  co_return simulation::round_output{current.state()};
}

/// Takes some islands from generation `first` to generation `last`.
task<ack> run_generations(simulation::context& ctx, shared_plan plan,
                          std::vector<simulation::member_id> islands, std::size_t first, std::size_t last) {
  // A population's bookmark is named after its member 0, so members are places in `islands`.
  std::vector<simulation::member_id> members(islands.size());
  std::iota(members.begin(), members.end(), 0);
  co_await ctx.run_rounds({.rounds = last + 1 - first,
                           .scheduled = [members](std::size_t) { return members; },
                           .unit_of =
                               [plan, islands, first](std::size_t round, simulation::member_id member) {
                                 return simulation::unit{unit_id(*plan, first + round, islands[member]),
                                                         plan->condition, nullptr, plan->name, true};
                               },
                           .act =
                               [plan, islands, first](auto& unit_ctx, auto input) {
                                 const auto number = first + input.round;
                                 input.member = islands[input.member];
                                 return run_generation(unit_ctx, plan, number, std::move(input));
                               },
                           .round_noun = "generation",
                           .pilot_rounds_max = 2,
                           .forecast = plan->forecast});
  co_return ack{};
}

/// Each island is a population of its own, which waits for the others only at a migration.
task<> run_islands(simulation::context& ctx, shared_plan plan) {
  for (std::size_t first = 0, last = 0; first <= plan->generations; first = last + 1) {
    last = std::min(last + plan->migration_interval, plan->generations);
    std::vector<task<ack>> islands;
    islands.reserve(plan->islands);
    while (islands.size() < plan->islands) {
      islands.push_back(run_generations(ctx, plan, {islands.size()}, first, last));
    }
    co_await when_all(std::move(islands));
  }
}

/// Of equally good prompts the earliest wins, as in the lineage.
std::optional<population> best_island(simulation::context& ctx, const evolution_plan& plan,
                                      std::size_t last) {
  const auto rank = [](const population& state) {
    return std::pair{-state.best.fitness(), state.best.generation};
  };
  std::optional<population> best;
  for (std::size_t island = 0; island < plan.islands; ++island) {
    auto state = simulation::typed_result_of<population>(ctx, unit_id(plan, last, island));
    if (!state) {
      return std::nullopt;
    }
    if (!best || rank(*state) < rank(*best)) {
      best = std::move(state);
    }
  }
  return best;
}

}  // namespace

task<std::optional<population>> evolve(simulation::context& ctx, std::shared_ptr<const evolution_plan> plan) {
  auto last = plan->generations;
  if (plan->islands > 1 && !ctx.is_dry_run()) {
    co_await run_islands(ctx, plan);
  } else {
    // Islands in step make the same calls, and a dry run can then extrapolate from some of the rounds.
    std::vector<simulation::member_id> islands(plan->islands);
    std::iota(islands.begin(), islands.end(), 0);
    co_await run_generations(ctx, plan, std::move(islands), 0, last);
  }
  // Such a dry run goes on from the last generation that it ran, so that it counts the winner's test.
  while (ctx.is_dry_run() && !plan->forecast && last > 0 &&
         ctx.result_of(unit_id(*plan, last, 0)).is_null()) {
    --last;
  }
  co_return best_island(ctx, *plan, last);
}

void describe_lineage(report::result_schema& schema, const std::string& metric,
                      const std::vector<std::string>& group_by) {
  schema.files.emplace_back(lineage_file);
  schema.lineage = {{"file", lineage_file}, {"notes", notes_file}, {"metric", metric}, {"by", group_by}};
}

void note_baseline(simulation::context& ctx, const std::string& model, const std::string& prompt,
                   const json& scores) {
  ctx.emit_to(notes_file, {{"baseline", baseline_row{model, prompt, scores}}});
}

}  // namespace understudy::evolution
