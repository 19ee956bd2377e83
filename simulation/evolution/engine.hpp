#pragma once

#include <memory>

#include "report/result_schema.hpp"
#include "simulation/evolution/operators.hpp"

namespace understudy::evolution {

inline constexpr std::size_t islands_max = 26;

/// The settings for evolving one population, from its first prompt to its last generation.
struct evolution_plan {
  /// The prefix of its units' ids. The generation's number follows.
  std::string name = "generation";
  /// Added to each row of its lineage, to distinguish it from the run's other populations.
  json fields = json::object();
  /// Not counting generation 0. No generation depends on how many follow, so a longer run reuses a shorter.
  std::size_t generations = 0;
  /// How many times a child is redrawn if the environment rejects it.
  int redraws = 0;
  /// A limit on the children of all generations after 0. The last generation is cut to fit.
  std::size_t children_max = SIZE_MAX;
  /// Once a prompt has a fitness of 1, which none can beat, later generations do nothing.
  bool stops_when_perfect = false;
  /// The `unit::condition` of its units.
  json condition;
  std::uint64_t seed = 0;
  std::shared_ptr<const variation> variation_operator;
  std::shared_ptr<const selection> selection_operator;
  /// Owns all that it uses.
  std::function<std::unique_ptr<environment>(simulation::context&)> make_environment;
  /// The `round_plan::forecast`, by generation. Without one, a dry run evolves on placeholder answers.
  std::function<simulation::unit_group(std::size_t generation, placeholder side)> forecast;
  /// The level of each child's `early_drop_test`, or 0 for none.
  double early_drop = 0;
  /// Populations that evolve side by side, at most `islands_max`. They need no `forecast`.
  std::size_t islands = 1;
  /// After this many generations, each island is offered the fittest member of the one before it, in a ring.
  std::size_t migration_interval = 1;

  std::int64_t units() const { return static_cast<std::int64_t>((generations + 1) * islands); }
  /// Its letter, or "" if there is only one.
  std::string island_name(std::size_t island) const {
    return islands == 1 ? "" : std::string(1, static_cast<char>('a' + island));
  }
};

/// Runs each generation as a round with one unit, whose result is the population and whose rows are the
/// lineage. The units share the cache scope `name`, so an answer is paid for once for all generations.
/// Returns the last population of the island with the best prompt, or nothing if a generation failed.
task<std::optional<population>> evolve(simulation::context& ctx, std::shared_ptr<const evolution_plan> plan);

/// Adds the lineage to the report. `metric` is the one that fitness is based on. `group_by` names the members
/// of `evolution_plan::fields`.
void describe_lineage(report::result_schema& schema, const std::string& metric,
                      const std::vector<std::string>& group_by = {});

/// Records a baseline prompt, whose scores and cost the report compares with those of the evolved prompts.
void note_baseline(simulation::context& ctx, const std::string& model, const std::string& prompt,
                   const json& scores);

}  // namespace understudy::evolution
