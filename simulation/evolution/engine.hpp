#pragma once

#include <memory>

#include "report/result_schema.hpp"
#include "simulation/evolution/operators.hpp"

namespace understudy::evolution {

/// One population's way from its first prompt to its last generation.
struct course {
  /// Starts the ids of its units, which go on with the generation's number.
  std::string name = "generation";
  /// Added to each row of its lineage, to tell it from the run's other courses.
  json fields = json::object();
  /// After generation 0. No generation depends on how many follow, so a longer course repeats a shorter one.
  std::size_t generations = 0;
  /// How many more times a child is drawn while the environment objects to it.
  int redraws = 0;
  /// The last generation has fewer children if it would pass this many, founders apart.
  std::size_t children_max = SIZE_MAX;
  /// Once a prompt has a fitness of 1, which none can beat, later generations do nothing.
  bool stops_when_perfect = false;
  /// That of its units: see `simulation::unit`.
  json condition;
  std::uint64_t seed = 0;
  std::shared_ptr<const variation> varies;
  std::shared_ptr<const selection> selects;
  /// Owns all that it uses.
  std::function<std::unique_ptr<environment>(simulation::context&)> make_environment;

  std::int64_t units() const { return static_cast<std::int64_t>(generations) + 1; }
};

/// Runs each generation that is not yet done as a unit of its own, which concludes with the population and
/// adds its candidates to the lineage. All have the label `name`, so a prompt's answer is bought once in the
/// course. Gives the last population, or nothing if a generation failed.
task<std::optional<population>> evolve(simulation::context& ctx, std::shared_ptr<const course> plan);

/// Has the report show the lineage. `metric` is the one that fitness stands for, and `told_apart_by` names
/// the `fields` of the courses.
void describe_lineage(report::result_schema& found, const std::string& metric,
                      const std::vector<std::string>& told_apart_by = {});

/// Has the report hold a course's scores against this prompt's, and against what it cost to get them.
void note_baseline(simulation::context& ctx, const std::string& model, const std::string& prompt,
                   const json& scores);

}  // namespace understudy::evolution
