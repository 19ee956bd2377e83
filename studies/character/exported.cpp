#include "studies/character/exported.hpp"

#include "studies/character/inputs.hpp"
#include "studies/character/resources.hpp"

namespace understudy::character {

simulation::character_file exported_character(const json& experiment, const simulation::input_source& input,
                                              const json& tested) {
  auto character = load_character(input);
  character.set_model_settings(experiment);
  std::map<std::string, std::string> replacements;
  if (const auto& prompts = experiment.at("prompts"); prompts.contains("situation")) {
    replacements["situation"] = prompts.at("situation");
  }
  const simulation::prompt_set prompts{files_under(resources(), "prompts/"), situation_template(),
                                       replacements, text_at(experiment, "language")};
  for (const auto& each : experiment.at("character").at("rules")) {
    const auto match = std::ranges::find(tested, each.at("id"),
                                         [](const json& result) { return result.at("of").at("rule"); });
    character.rules.push_back(
        with_situation(prompts, each, match == tested.end() ? each.at("text") : match->at("exported")));
  }
  return character;
}

json character_file_of(const simulation::stored_run& run, const std::string& person) {
  if (!person.empty()) {
    throw input_error{"A run of the character study has one character. Leave out --as."};
  }
  const auto& settings = run.experiment.at("character");
  const auto summary = run.summary();
  auto character = exported_character(run.experiment, run.input, summary.at("rules"));
  character.embedding_model = text_at(settings, "embedding_model");
  character.retrieval = simulation::retrieval_limits::parse({settings, "character"});
  character.prompt = run.experiment.at("prompts").at("reply");
  for (const auto& tuned : summary.at("tuned")) {
    if (!tuned.contains("model") || tuned.at("model") == run.experiment.at("model")) {
      character.model_settings["model"] = tuned.at("name");
    }
  }
  return character;
}

}  // namespace understudy::character
