#include "studies/persona/character_file.hpp"

#include "core/text.hpp"
#include "simulation/character_file.hpp"
#include "simulation/sweep.hpp"
#include "studies/persona/annotation.hpp"
#include "studies/persona/speaker_arm.hpp"
#include "studies/persona/study.hpp"

namespace understudy::persona {
namespace {

/// A unit's rows. In a sweep they are those of the first point, as the run's experiment is.
std::vector<json> stored_rows(const simulation::stored_run& run, const std::string& unit,
                              std::string_view file) {
  simulation::sweep_point first{json::object()};
  for (const auto& [name, values] : run.experiment.at("sweep").items()) {
    first.fields[name] = values.front();
  }
  return run.rows(first.fields.empty() ? unit : unit + '/' + first.name(), file);
}

std::pair<speaker, std::optional<arm>> find_speaker(const std::vector<speaker>& speakers,
                                                    const std::string& who) {
  std::vector<std::string> ids(speakers.size());
  std::ranges::transform(speakers, ids.begin(), &speaker::id);
  if (who.empty() && ids.size() > 1) {
    throw input_error{"The run has several speakers: {}. Name one, as in --as {}.", join(ids, ", "),
                      ids.front()};
  }
  // An id may hold a slash itself.
  const auto slash = std::ranges::count(ids, who) > 0 ? std::string::npos : who.rfind('/');
  const auto id = who.empty() ? ids.front() : who.substr(0, slash);
  const auto person = std::ranges::find(speakers, id, &speaker::id);
  if (person == speakers.end()) {
    throw input_error{"The run has no speaker \"{}\". {}", id, suggest(id, ids)};
  }
  if (slash == std::string::npos) {
    return {*person, std::nullopt};
  }
  const auto arm_name = who.substr(slash + 1);
  if (!arm_names.find(arm_name)) {
    throw input_error{"There is no arm \"{}\". {}", arm_name, suggest(arm_name, arm_names.all())};
  }
  return {*person, arm_names.find(arm_name)};
}

arm default_arm(const study_settings& settings) {
  for (const auto method : {arm::thinking, arm::plain}) {
    if (settings.tunes(method) || (settings.arms.contains(method) && settings.models.contains(method))) {
      return method;
    }
  }
  return arm::prompted;
}

std::string model_of(const simulation::stored_run& run, const speaker_arm& subject) {
  const auto& id = subject.person->id;
  auto base = text_at(run.experiment, "model");
  if (!is_tuned(subject.method)) {
    return base;
  }
  if (const auto named = subject.settings->named_model(subject.method, id, base)) {
    return named->name;
  }
  const auto tuned = stored_rows(run, subject.unit("tune", {}).id, models_file);
  if (tuned.empty()) {
    throw input_error{
        "The run has no {} model of {}: {}. To talk to one that needs no tuning, give --as {}/prompted.",
        subject.arm_name(), id,
        subject.settings->tunes(subject.method) ? "its tuning has failed, or has not finished"
                                                : "it does not tune that arm",
        id};
  }
  return tuned.front().get<model_row>().model;
}

}  // namespace

json character_file_of(const simulation::stored_run& run, const std::string& who) {
  const auto definition = define();
  const simulation::study_setup setup{
      .settings = run.experiment.at("persona"),
      .prompts = {definition.own_templates, definition.prompts, run.experiment.at("prompts"),
                  text_at(run.experiment, "language")}};
  const auto settings = std::make_shared<study_settings>(study_settings::parse(setup));
  const auto [person, method] = find_speaker(run.input("speakers"), who);
  const speaker_arm subject{settings, std::make_shared<simulation::prompt_set>(setup.prompts),
                            std::make_shared<speaker>(person), method.value_or(default_arm(*settings))};
  const auto annotated = [&](const std::string& id) {
    auto lines = run.input(person.input_name(id)).get<dialogue>();
    for (const thought_row row : stored_rows(run, annotation_id(person, id), thoughts_file)) {
      lines.at(row.line - 1).thought = row.thought;
    }
    return lines;
  };
  simulation::character_file character{
      .name = person.id, .description = subject.system_prompt(annotated, true), .prompt = "{{description}}"};
  character.set_model_settings(run.experiment);
  character.model_settings["model"] = model_of(run, subject);
  return character;
}

}  // namespace understudy::persona
