#include "studies/evolve/messages_file.hpp"

#include "simulation/evolution/report/verdict.hpp"
#include "studies/evolve/grader.hpp"
#include "studies/evolve/resources.hpp"
#include "studies/evolve/templates.hpp"

namespace understudy::evolve {

void export_messages(const report::summary_sources& sources, const report::run_summary& summary) {
  const auto prompt = evolution::prompt_to_export(summary).value_or("");
  if (prompt.empty()) {
    return;
  }
  const auto& experiment = sources.experiment;
  const auto& point = evolution::leading_population(summary)->fields;
  auto document = json::object();
  for (const auto* name : {"model", "temperature", "top_p", "max_tokens", "reasoning_effort", "stop"}) {
    document[name] = member(point.contains(name) ? point : experiment, name);
  }
  if (document.at("temperature").is_null()) {
    document["temperature"] = 0;
  }

  // A setting that is swept is missing from these, but the messages depend on none.
  const auto settings = study_settings::table().parse(experiment.at("evolve"), "evolve");
  const simulation::prompt_set prompts{files_under(resources(), "prompts/"), template_variables(),
                                       experiment.at("prompts"), text_at(experiment, "language")};
  document.update(grader{settings, prompts, sources.input("sheet")}.exported_messages(prompt));
  sources.files("best_messages.json", to_text(document, 2) + '\n');
}

}  // namespace understudy::evolve
