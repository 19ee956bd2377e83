#include "studies/evolve/algorithms.hpp"

#include "simulation/evolution/breeder.hpp"
#include "simulation/evolution/selections.hpp"
#include "studies/evolve/task_fitness.hpp"

namespace understudy::evolve {

evolution::evolution_plan plan_for(const study_settings& settings, const simulation::study_setup& setup) {
  evolution::evolution_plan plan{.generations = settings.generations,
                                 .seed = setup.seed,
                                 .early_drop = settings.early_drop,
                                 .islands = settings.only_applies() ? 1 : settings.islands,
                                 .migration_interval = settings.migration_interval};
  const evolution::teacher writer{setup.prompts, "teacher", settings.max_prompt_tokens};
  if (settings.method == algorithm::promptbreeder && !settings.only_applies()) {
    plan.variation_operator = evolution::prompt_breeder(writer, {.population = settings.population,
                                                                 .demonstrations = settings.demonstrations,
                                                                 .similarity = settings.similarity});
    plan.selection_operator = evolution::tournament();
  } else {
    const bool is_pareto = settings.method == algorithm::pareto;
    plan.variation_operator = evolution::reflection(writer, limits_for(settings), is_pareto, setup.seed);
    plan.selection_operator =
        is_pareto ? evolution::pareto_fronts(settings.children)
                  : evolution::truncation({settings.population, settings.children, settings.crossover,
                                           settings.takes_latest, settings.parents});
  }
  return plan;
}

}  // namespace understudy::evolve
