// The part of `validated_experiment` that finds its models, and checks its settings against them.

#include <algorithm>

#include "core/files.hpp"
#include "core/local_name.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "daemon/runs/validated_experiment.hpp"
#include "gateway/dialects/shaping.hpp"
#include "net/proxy.hpp"
#include "simulation/sweep.hpp"

namespace understudy::daemon {
namespace {

/// Returns the warnings. `table` is the prefix of the settings: "", or a path that ends in a dot.
std::vector<std::string> check_model_rules(const config::sampling_options& sampling,
                                           const config::model_entry& model, const std::string& table) {
  const auto& [effort, rules] = std::tie(sampling.reasoning_effort, model.rules);
  if (!effort.empty() && !rules.reasoning_efforts.empty() &&
      std::ranges::find(rules.reasoning_efforts, effort) == rules.reasoning_efforts.end()) {
    throw setting_error{table + "reasoning_effort",
                        fmt::format("{}reasoning_effort must be one of {} for {}.", table,
                                    join(rules.reasoning_efforts, ", "), model.name.text())};
  }
  std::vector<std::string> warnings;
  if (!effort.empty() && rules.refuses_reasoning_effort) {
    warnings.push_back(fmt::format("{} takes no reasoning_effort, so none is sent.", model.name.text()));
  }
  if (effort.empty() && !rules.effort_for("").empty()) {
    warnings.push_back(
        fmt::format("{} is asked with reasoning_effort = \"{}\".", model.name.text(), rules.effort_for("")));
  }
  const auto sent = gateway::settings_to_send(
      {.temperature = sampling.temperature, .reasoning_effort = effort, .top_p = sampling.top_p}, rules);
  const auto* const condition = rules.takes_sampling("none") ? " while it reasons" : "";
  if (sampling.top_p != sent.top_p) {
    warnings.push_back(fmt::format("{} takes no top_p{}, so none is sent.", model.name.text(), condition));
  }
  if (sampling.temperature != sent.temperature) {
    warnings.push_back(fmt::format("{} takes no temperature{}, so none is sent.", model.name.text(),
                                   sent.top_p ? " with top_p" : condition));
  }
  if (rules.uncapped_reasoning_tokens > 0 && sent.effort != "none" && !model.price.is_free()) {
    warnings.push_back(
        fmt::format("{} may reason beyond max_tokens, so each call reserves {} tokens more. The model rule "
                    "uncapped_reasoning_tokens sets that.",
                    model.name.text(), rules.uncapped_reasoning_tokens));
  }
  return warnings;
}

config::model_entry model_named(const config::catalogue& catalogue, const std::string& setting,
                                const std::string& name) {
  const auto parsed = config::model_name::parse(name);
  if (!parsed) {
    throw setting_error{
        setting,
        fmt::format("{} names no provider. Give provider/model, as in \"openai/gpt-6-luna\".", setting)};
  }
  return catalogue.find(*parsed, setting);
}

config::model_entry hosted_embedding_model(const config::catalogue& catalogue, const std::string& setting,
                                           const std::string& name) {
  if (const auto parsed = config::model_name::parse(name)) {
    if (auto model = catalogue.find(*parsed, setting); model.provider.api != config::wire_api::anthropic) {
      return model;
    }
  }
  throw setting_error{
      setting,
      fmt::format("{} must be provider/model, of a provider that has embeddings, such as "
                  "\"openai/text-embedding-3-small\" or \"local/sentence-transformers/all-MiniLM-L6-v2\".",
                  setting)};
}

/// A paid model on loopback is behind a proxy, and so are Ollama's cloud models.
bool runs_on_this_machine(const config::model_entry& model) {
  const auto is_loopback = [](const std::string& url) {
    const auto parts = net::parse_url(url);
    return parts && net::is_loopback(parts->host);
  };
  return model.name.is_local() || (model.price.is_free() && !model.name.is_ollama_cloud() &&
                                   std::ranges::all_of(model.provider.base_urls, is_loopback));
}

void require_tunable(const std::string& name, const std::string& study) {
  if (!is_local_model(name)) {
    throw setting_error{
        "model",
        fmt::format("{} cannot be tuned: only local models can. Name one, or choose settings that need no "
                    "tuning: `understudy settings {}` lists them.",
                    name, study)};
  }
  if (contains(ascii_lower(name), "gguf") || contains(name, ":")) {
    throw setting_error{
        "model",
        fmt::format(
            "{} cannot be tuned: it is a GGUF. Name the repository or folder that has its safetensors.",
            name)};
  }
}

/// The experiment's own model, or its model at each point of a sweep.
std::set<std::string> own_models(const std::map<std::string, actors::role_binding>& bindings) {
  std::set<std::string> names;
  for (const auto& [name, binding] : bindings) {
    if (simulation::is_own_binding(name)) {
      names.insert(binding.model);
    }
  }
  return names;
}

}  // namespace

void validated_experiment::add_embedding_model(const std::string& setting) {
  if (!needs.embedding_model.empty() && !is_local_model(needs.embedding_model)) {
    add_model(hosted_embedding_model(*catalogue, setting, needs.embedding_model));
  }
}

void validated_experiment::check_tuning() const {
  for (const auto& model : own_models(bindings)) {
    require_tunable(model, experiment.study);
  }
}

// Adds the providers of models that are named at run time, so that the client sends their keys. The dry run
// checks the models themselves.
void validated_experiment::add_runtime_providers() {
  for (const auto& [setting, pattern] : needs.runtime_models) {
    const auto name = config::model_name::parse(pattern);
    if (!name) {
      throw setting_error{setting, setting + " names no provider. Give provider/model."};
    }
    if (!name->is_local()) {
      add_model({{name->provider, "*"}, catalogue->provider_named(name->provider, setting)});
    }
  }
}

void validated_experiment::add_bindings(const std::string& name, const config::experiment& point,
                                        const std::map<std::string, std::string>& role_models) {
  if (point.model.provider.empty()) {
    return;
  }
  const auto model = catalogue->find(point.model);
  const auto sent = gateway::settings_to_send({.temperature = point.sampling.temperature,
                                               .reasoning_effort = point.sampling.reasoning_effort,
                                               .top_p = point.sampling.top_p},
                                              model.rules);
  if ((experiment.sweep.contains("temperature") && !sent.temperature) ||
      (experiment.sweep.contains("top_p") && !sent.top_p) ||
      (experiment.sweep.contains("reasoning_effort") && sent.effort.empty())) {
    throw setting_error{"model",
                        fmt::format("{} does not take the setting that is swept.", point.model.text())};
  }
  const auto add = [&](const std::string& role, const config::model_entry& role_model,
                       const config::sampling_options& sampling, std::int64_t default_cap) {
    if (point.batch && !role_model.provider.batches) {
      throw setting_error{
          "batch",
          fmt::format(
              "batch needs OpenAI's or Anthropic's batch API, which the provider \"{}\" lacks. Remove it.",
              role_model.name.provider)};
    }
    for (auto& warning : check_model_rules(sampling, role_model, role.empty() ? "" : "roles." + role + '.')) {
      warn(std::move(warning));
    }
    if (const auto room =
            gateway::tokens_for_reasoning(role_model.rules.effort_for(sampling.reasoning_effort));
        sampling.max_tokens != default_cap && sampling.max_tokens < room &&
        role_model.rules.uncapped_reasoning_tokens == 0) {
      warn(fmt::format(
          "{} reasons within max_tokens, and may use up all {} before it replies. Allow about {} more.",
          role_model.name.text(), *sampling.max_tokens, room));
    }
    bindings[simulation::binding_name(role, name)] = {role_model.name.text(), sampling, point.seed,
                                                      sampling.max_tokens == default_cap};
    add_model(role_model);
  };
  add("", model, point.sampling, definition->default_max_tokens);
  for (const auto& setting : definition->settings) {
    if (!role_models.contains(setting.role)) {
      continue;
    }
    auto sampling = point.roles.at(setting.role);
    const auto& other = role_models.at(setting.role);
    if (other.empty() && sampling.reasoning_effort.empty()) {
      sampling.reasoning_effort = point.sampling.reasoning_effort;
    }
    add(setting.role,
        other.empty() ? model : model_named(*catalogue, point.study + '.' + setting.name, other), sampling,
        setting.role_max_tokens);
  }
}

void validated_experiment::add_model(config::model_entry model) {
  warn(model.retirement_notice(std::chrono::system_clock::now()));
  if (model.has_regional_price) {
    warn(
        fmt::format("{} may be served in one region, so it is counted at that higher price. The model rule "
                    "price_factor sets what you pay: 1 is the listed price.",
                    model.name.text()));
  }
  if (!model.provider.ca_file.empty()) {
    open_to_read(model.provider.ca_file);
  }
  if (std::ranges::none_of(models,
                           [&](const auto& known) { return known.name.text() == model.name.text(); })) {
    models.push_back(std::move(model));
  }
}

bool validated_experiment::stays_on_this_machine() const {
  return std::ranges::all_of(models, runs_on_this_machine);
}

void validated_experiment::require_pictures(std::string_view media_type) const {
  for (const auto& model : own_models(bindings)) {
    catalogue->require_pictures(catalogue->find(config::model_name::parse(model).value()), media_type);
  }
}

void validated_experiment::require_budget(const config::run_limits& limits) const {
  for (const auto& model : models) {
    if (!limits.budget && !model.price.is_free()) {
      throw setting_error{"budget_usd", fmt::format("budget_usd is missing, and {} costs money. Add the most "
                                                    "that the run may spend, as in budget_usd = 5.",
                                                    model.name.text())};
    }
  }
}

}  // namespace understudy::daemon
