#pragma once

#include "actors/plan.hpp"
#include "api/runs.hpp"
#include "config/catalogue.hpp"
#include "daemon/runs/evaluators.hpp"

namespace understudy::daemon {

/// An experiment that has passed every check that needs neither its data, a key nor the network.
struct validated_experiment {
  /// With every default and template filled in.
  config::experiment experiment;
  const simulation::study_definition* definition = nullptr;
  std::shared_ptr<const simulation::study> study;
  simulation::model_needs needs;
  /// The models that are called through the gateway.
  std::vector<config::model_entry> models;
  std::shared_ptr<const config::catalogue> catalogue;
  std::filesystem::path tuned_models;
  std::optional<money> daily_budget;
  std::map<std::string, actors::role_binding> bindings;
  /// Settings that will have no effect, and what else the user should know of the models.
  std::vector<std::string> warnings;

  /// Reads config.toml afresh, so that an edit needs no restart. Throws `setting_error` for a mistake in
  /// the experiment, and `input_error` for one in config.toml.
  static validated_experiment check(const json& values, const config::home& home);

  /// The same for a run's stored experiment, which an earlier release may have written.
  static validated_experiment check_stored(const json& values, const config::home& home);

  /// The same for a chat, where there is no study. `model_settings` holds an experiment's
  /// settings for its model, and `embedding_model` may be "".
  static validated_experiment for_chat(json model_settings, const std::string& embedding_model,
                                       const config::home& home);

  /// Whether every model is `local/`, or free and on loopback.
  bool stays_on_this_machine() const;

  /// The study's `import`. Throws `setting_error` if private data would leave this machine without consent,
  /// or if a model cannot take its pictures.
  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const;

  /// Throws `setting_error` if a model is paid and `limits` has no budget.
  void require_budget(const config::run_limits& limits) const;

  /// The plan keeps it, to route models that are named at run time.
  using router = std::function<gateway::route(const config::model_entry&, const progress_sink&)>;

  actors::run_plan plan(std::string id, uid_t owner, const router& route_to, model_access access,
                        const progress_sink& report) const;

  api::check_reply describe() const;

private:
  // In model_checks.cpp.
  /// Adds the model and the roles of the experiment, or of the point of its sweep that has that name.
  void add_bindings(const std::string& name, const config::experiment& point,
                    const std::map<std::string, std::string>& role_models);
  void add_embedding_model(const std::string& setting);
  void check_tuning() const;
  /// Checks the experiment's own model at each point of its sweep. No role is shown a picture.
  void require_pictures(std::string_view media_type) const;
  void add_runtime_providers();
  void add_model(config::model_entry model);

  void warn(std::string warning);

  // These also add the bindings that the study needs.
  std::shared_ptr<const simulation::study> study_of(const config::experiment& whole,
                                                    const simulation::prompt_set& prompts,
                                                    const std::string& data_table);
  std::shared_ptr<const simulation::study> study_of_data_sets(const simulation::prompt_set& prompts);
  std::shared_ptr<const simulation::study> sweep_of(const config::experiment& whole,
                                                    const simulation::prompt_set& prompts);
};

}  // namespace understudy::daemon
