#include "daemon/runs/validated_experiment.hpp"

#include <algorithm>

#include "config/sweep.hpp"
#include "core/cancellation.hpp"
#include "core/picture.hpp"
#include "core/process.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "daemon/studies.hpp"
#include "datasets/columns.hpp"
#include "report/condition_pairs.hpp"
#include "simulation/character_file.hpp"
#include "simulation/data_sets.hpp"
#include "simulation/survey/questionnaire.hpp"
#include "simulation/sweep.hpp"

namespace understudy::daemon {
namespace {

/// `table` is the path of the settings that name the files.
void check_data_names(const config::experiment& experiment, const simulation::study_definition& study,
                      const std::string& table) {
  auto known = study.required_data;
  known.insert(known.end(), study.optional_data.begin(), study.optional_data.end());
  const json files = experiment.data;
  const settings_reader data{files, table, known};
  for (const auto& name : study.required_data) {
    if (!experiment.data.contains(name)) {
      data.refuse(name, fmt::format("is missing. Under [{}], add {} = \"FILE\".", table, name));
    }
  }
  const json columns = experiment.columns;
  const settings_reader refuses_unknown_columns{columns, table + ".columns",
                                                datasets::column_names(study.layouts)};
}

/// Refuses roles that the study lacks, and gives the others their caps.
void fill_in_roles(config::experiment& experiment, const simulation::study_definition& study) {
  std::vector<std::string> known;
  for (const auto& setting : study.settings) {
    if (!setting.role.empty()) {
      known.push_back(setting.role);
      auto& cap = experiment.roles[setting.role].max_tokens;
      cap = cap.value_or(std::max(setting.role_max_tokens, experiment.sampling.max_tokens.value()));
    }
  }
  for (const auto& [name, options] : experiment.roles) {
    if (std::ranges::count(known, name) == 0) {
      throw setting_error{"roles." + name,
                          fmt::format("The {} study has no role \"{}\". {}", study.name, name,
                                      known.empty() ? "Remove it." : suggest(name, known))};
    }
  }
}

/// A program would run as the daemon, which can read everybody's runs and keys.
void refuse_programs(const config::experiment& experiment) {
  for (const auto& setting : study_descriptions().find(experiment.study)->all_settings()) {
    const auto key = fmt::format("{}.{}", experiment.study, setting.name);
    if (setting.kind == setting_kind::command &&
        (!member(experiment.study_settings, setting.name).is_null() || experiment.sweep.contains(key))) {
      throw setting_error{
          key, fmt::format("{} is refused: a shared daemon runs no programs. Choose another metric, or "
                           "set UNDERSTUDY_HOME to use a daemon of your own.",
                           key)};
    }
  }
}

const std::vector<config::study_outline>& study_outlines() {
  static const auto outlines = [] {
    std::vector<config::study_outline> all;
    all.reserve(study_descriptions().studies.size());
    for (const auto& study : study_descriptions().studies) {
      const auto* definition = find_study(study.name);
      all.push_back(
          {study.name, study.all_settings(), definition->answer_data, definition->asks_model_beside_answers});
    }
    return all;
  }();
  return outlines;
}

/// The same object, with each dotted name cut to its last part.
json short_names(const json& by_dotted_name) {
  auto fields = json::object();
  for (const auto& [name, value] : by_dotted_name.items()) {
    fields[split(name, '.').back()] = value;
  }
  return fields;
}

/// The people are drawn by the whole experiment's seed, whatever the point's is.
std::shared_ptr<const simulation::study> study_at(const config::experiment& whole,
                                                  const config::experiment& point,
                                                  const simulation::prompt_set& prompts) {
  std::map<std::string, std::int64_t> caps{{"", point.sampling.max_tokens.value()}};
  for (const auto& [role, sampling] : whole.roles) {
    caps[role] = sampling.max_tokens.value();
  }
  std::set<std::string> files;
  for (const auto& [name, file] : whole.data) {
    files.insert(name);
  }
  return definition_of(whole.study, whole.study_settings)
      .make({point.study_settings, whole.seed, whole.columns, prompts, whole.language,
             short_names(whole.sweep), point.model.text(), caps, files, whole.significance});
}

/// No provider's key may reach a program that a run starts, whatever its variable is called.
std::shared_ptr<const config::catalogue> read_catalogue(const config::home& home) {
  auto catalogue = std::make_shared<const config::catalogue>(home);
  for (const auto& [name, provider] : catalogue->providers()) {
    mark_as_secret(provider.api_key_env);
  }
  return catalogue;
}

}  // namespace

validated_experiment validated_experiment::check(const json& values, const config::home& home) {
  validated_experiment validated{config::experiment::parse(values, study_outlines())};
  auto& experiment = validated.experiment;
  if (home.is_shared) {
    refuse_programs(experiment);
  }
  const auto& definition = definition_of(experiment.study, experiment.study_settings);
  validated.definition = &definition;
  if (experiment.language.empty() && definition.language_in != nullptr) {
    experiment.language = definition.language_in(experiment.study_settings);
  }
  const simulation::prompt_set prompts{definition.own_templates, definition.prompts, experiment.prompts,
                                       experiment.language};
  experiment.sampling.max_tokens = experiment.sampling.max_tokens.value_or(definition.default_max_tokens);
  fill_in_roles(experiment, definition);

  validated.catalogue = read_catalogue(home);
  validated.tuned_models = home.tuned_models();
  validated.daily_budget = validated.catalogue->daily_budget();
  validated.study = experiment.data_sets.empty() ? validated.study_of(experiment, prompts, "data")
                                                 : validated.study_of_data_sets(prompts);
  validated.needs = validated.study->needs();
  validated.add_embedding_model(experiment.study + ".embedding_model");
  validated.add_runtime_providers();
  if (validated.needs.tunes) {
    validated.check_tuning();
  }
  experiment.study_settings = validated.study->resolved_settings();
  experiment.prompts = prompts.sources();
  return validated;
}

validated_experiment validated_experiment::check_stored(const json& values, const config::home& home) {
  return check(survey::upgrade_questions(values), home);
}

validated_experiment validated_experiment::for_chat(json model_settings, const std::string& embedding_model,
                                                    const config::home& home) {
  static const simulation::study_definition chat_definition{
      .name = "chat", .default_max_tokens = simulation::default_reply_tokens};
  model_settings["study"] = chat_definition.name;
  validated_experiment validated{
      .experiment = config::experiment::parse(model_settings, {config::study_outline{chat_definition.name}}),
      .needs = {.embedding_model = embedding_model}};
  auto& sampling = validated.experiment.sampling;
  sampling.max_tokens = sampling.max_tokens.value_or(chat_definition.default_max_tokens);
  validated.definition = &chat_definition;
  // Each message sets its temperature.
  sampling.temperature.reset();

  validated.catalogue = read_catalogue(home);
  validated.daily_budget = validated.catalogue->daily_budget();
  validated.add_bindings("", validated.experiment, {});
  validated.add_embedding_model("embedding_model");
  return validated;
}

void validated_experiment::warn(std::string warning) {
  if (!warning.empty() && std::ranges::count(warnings, warning) == 0) {
    warnings.push_back(std::move(warning));
  }
}

api::check_reply validated_experiment::describe() const {
  std::set<std::string> variables;
  for (const auto& model : models) {
    variables.insert(model.provider.api_key_env);
  }
  variables.erase("");
  return {std::vector(variables.begin(), variables.end()), definition->folder_data, warnings};
}

std::shared_ptr<const simulation::study> validated_experiment::study_of(const config::experiment& whole,
                                                                        const simulation::prompt_set& prompts,
                                                                        const std::string& data_table) {
  auto made = whole.sweep.empty() ? study_at(whole, whole, prompts) : sweep_of(whole, prompts);
  if (whole.sweep.empty()) {
    add_bindings("", whole, made->needs().roles);
  }
  check_data_names(whole, *definition, data_table);
  return made;
}

std::shared_ptr<const simulation::study> validated_experiment::study_of_data_sets(
    const simulation::prompt_set& prompts) {
  if (!definition->takes_data_sets) {
    throw setting_error{"data.sets", fmt::format("The {} study takes one data set. Name its files under "
                                                 "[data], and run it once for each set.",
                                                 experiment.study)};
  }
  std::vector<simulation::study_on_data_set> sets;
  sets.reserve(experiment.data_sets.size());
  for (const auto& set : experiment.data_sets) {
    sets.push_back({set.name, set.files, study_of(experiment.on(set), prompts, "data.sets." + set.name)});
  }
  return simulation::across_data_sets(std::move(sets));
}

// An invalid combination is skipped, but every value must be valid in some combination.
std::shared_ptr<const simulation::study> validated_experiment::sweep_of(
    const config::experiment& whole, const simulation::prompt_set& prompts) {
  if (!definition->can_sweep) {
    throw setting_error{
        "sweep",
        fmt::format("The {} study cannot be swept. Run it once for each value: runs share their answers.",
                    experiment.study)};
  }
  std::vector<simulation::sweep_point> points;
  std::map<std::pair<std::string, json>, std::optional<std::string>> problem_by_value;
  for (const auto& values : config::sweep_points(whole, definition->settings)) {
    simulation::sweep_point point{short_names(values)};
    std::optional<std::string> problem;
    try {
      const auto at_point = config::experiment_at(whole, values);
      point.at = study_at(whole, at_point, prompts);
      add_bindings(point.name(), at_point, point.at->needs().roles);
      points.push_back(point);
    } catch (const setting_error& error) {
      problem = error.what();
      warn(fmt::format("Leaving out {}: {}", point.name(), *problem));
    }
    for (const auto& [name, value] : values.items()) {
      auto& known = problem_by_value.try_emplace({name, value}, problem).first->second;
      known = problem ? known : std::nullopt;
    }
  }
  for (const auto& [swept, problem] : problem_by_value) {
    if (problem) {
      throw setting_error{"sweep." + swept.first, fmt::format("With {} = {} from [sweep], {}", swept.first,
                                                              to_text(swept.second), *problem)};
    }
  }
  return simulation::sweep_over(std::move(points));
}

report::result_schema validated_experiment::import(const simulation::data_files& files,
                                                   const simulation::input_sink& store) const {
  auto schema = study->import(files, [&](std::string_view name, const json& value) {
    cancellation_point();
    if (name.starts_with(picture_input_prefix)) {
      require_pictures(text_at(value, "media_type"));
    }
    store(name, value);
  });
  if (experiment.compare) {
    report::ask_for_pairs(schema, *experiment.compare);
  }
  if (schema.consent_needed && !stays_on_this_machine()) {
    throw setting_error{*schema.consent_needed};
  }
  return schema;
}

actors::run_plan validated_experiment::plan(std::string id, uid_t owner, const router& route_to,
                                            model_access access, const progress_sink& report) const {
  actors::run_plan result{{std::move(id), owner, {}, daily_budget, catalogue->read_at()},
                          experiment,
                          study,
                          definition->revision,
                          bindings,
                          evaluators_for(needs, experiment.language, access, report)};
  for (const auto& model : models) {
    result.routes[model.name.text()] = std::make_shared<gateway::route>(route_to(model, report));
  }
  result.tuned_models = tuned_models;
  result.runtime_models = std::make_shared<actors::runtime_model_routes>(
      [route_to, catalogue = catalogue](const runtime_model& model_override, const auto& on_progress) {
        return route_to(catalogue->find(config::model_name::parse(model_override.name).value()), on_progress);
      });
  return result;
}

}  // namespace understudy::daemon
