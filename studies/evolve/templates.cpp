#include "studies/evolve/templates.hpp"

#include "simulation/evolution/breeder.hpp"

namespace understudy::evolve {

simulation::prompt_variables template_variables() {
  using simulation::shape_of;
  const auto task_variables = shape_of(
      {"description", "all_options", "wants_options", "wants_number", "wants_exact", "rubric", "several"});
  auto solved = shape_of({"question", "options", "truth"});
  solved["columns"].push_back(shape_of({"name", "value"}));
  auto variables = evolution::breeder_templates();
  variables["answer"] = shape_of({"prompt"}, task_variables);
  variables["question"] = task_variables;
  variables["question"]["questions"].push_back(shape_of({"number", "question", "options"}));
  variables["write"] = shape_of({"max_words", "variables", "respondent"}, task_variables);
  variables["write"]["examples"].push_back(solved);
  variables["rewrite"] =
      shape_of({"max_words", "variables", "respondent", "prompt", "other_prompt"}, task_variables);
  variables["rewrite"]["more_prompts"].push_back(shape_of({"text"}));
  variables["rewrite"]["examples"].push_back(shape_of({"reply", "right", "score", "feedback"}, solved));
  variables["judge"] = shape_of({"rubric", "reply", "all_options"}, solved);
  return variables;
}

}  // namespace understudy::evolve
