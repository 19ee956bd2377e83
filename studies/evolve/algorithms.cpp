#include "studies/evolve/algorithms.hpp"

#include "simulation/evolution/breeder.hpp"
#include "simulation/evolution/selections.hpp"
#include "studies/evolve/task_fitness.hpp"

namespace understudy::evolve {

evolution::evolution_plan plan_for(const study_settings& chosen, const simulation::study_setup& given) {
  evolution::evolution_plan made{.generations = chosen.generations, .seed = given.seed};
  const evolution::teacher writer{given.prompts, "teacher", chosen.max_prompt_tokens};
  if (chosen.method == algorithm::promptbreeder && !chosen.only_applies()) {
    made.varies = evolution::prompt_breeder(writer, {.population = chosen.population,
                                                     .demonstrations = chosen.demonstrations,
                                                     .likeness = chosen.likeness});
    made.selects = evolution::tournament();
  } else {
    const bool is_pareto = chosen.method == algorithm::pareto;
    made.varies = evolution::reflection(writer, limits_for(chosen), is_pareto, given.seed);
    made.selects = is_pareto ? evolution::pareto_fronts(chosen.children)
                             : evolution::truncation({chosen.population, chosen.children, chosen.crossover,
                                                      chosen.takes_latest});
  }
  return made;
}

}  // namespace understudy::evolve
