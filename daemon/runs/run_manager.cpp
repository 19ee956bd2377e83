#include "daemon/runs/run_manager.hpp"

#include "actors/local_tuning.hpp"
#include "core/text.hpp"
#include "models/llama.hpp"
#include "models/models.hpp"
#include "models/trainer.hpp"

namespace understudy::daemon {
namespace {

void require_same_models(const store::run_record& run, const json& digests) {
  for (const auto& [model, digest] : digests.items()) {
    const auto& at_start = member(run.model_digests, model);
    if (model == "command" && !at_start.is_null() && digest != at_start) {
      throw input_error{
          "A file of the scoring command has changed since run {} began, and its marks so far are the old "
          "one's. Put it back, or run the experiment again: the new run reuses the model's answers.",
          run.id};
    }
    if (model != "command" && digest != at_start) {
      throw input_error{
          "The weights for {} have changed since run {} began. Put them back, or run the experiment again to "
          "start a new run.",
          model, run.id};
    }
  }
}

}  // namespace

json run_manager::model_digests_of(const actors::run_plan& plan) {
  auto digests = json::object();
  for (const auto& [model, route] : plan.routes) {
    if (route->name.is_local()) {
      digests[model] = route->weights_digest;
    }
  }
  for (const auto& [name, evaluator] : plan.evaluators) {
    if (!evaluator->digest.empty()) {
      digests[name] = evaluator->digest;
    }
  }
  if (const auto digest = plan.study->needs().command_digest; !digest.empty()) {
    digests["command"] = digest;
  }
  return digests;
}

void run_manager::require_continuable(const store::run_record& run, const validated_experiment& validated,
                                      const std::optional<config::run_limits>& limits) const {
  const auto journal = engine_.journal().latest();
  const auto totals = journal.totals(run.id);
  const auto committed = journal.budget_used(run.id) + totals.reserved + totals.in_batches;
  if (limits && limits->budget && *limits->budget < committed) {
    throw input_error{
        "The run has already used {}, which is more than a budget of {}. Give a higher one: it "
        "covers the whole run.",
        format_usd(committed.usd()), format_usd(limits->budget->usd())};
  }
  // A run's results must not come from two different models under one name.
  auto sources = journal.sources(run.id);
  for (const auto& batch : journal.batches()) {
    if (batch.run == run.id && batch.base_urls && !batch.remote_id.empty()) {
      sources.push_back({.model = batch.model, .base_urls = *batch.base_urls});
    }
  }
  for (const auto& source : sources) {
    const auto& provider = validated.catalogue->provider_named(
        config::model_name::parse(source.model).value().provider, "model");
    if (!provider.counts_answers_from(source.base_urls)) {
      throw input_error{provider.describe_move(source.base_urls)};
    }
  }
}

void run_manager::resume(const store::run_record& run, const config::run_limits& changes, bool retry_failed,
                         const progress_sink& report) {
  const auto state_record = engine_.journal().latest().state_record(run.id).value();
  const config::run_limits limits{changes.budget ? changes.budget : state_record.budget,
                                  changes.calls_max ? changes.calls_max : state_record.calls_max};
  const auto validated = validated_experiment::check_stored(run.experiment, home_);
  validated.require_budget(limits);
  restart(run, validated, {.limits = limits, .retry_failed = retry_failed, .is_resume = true}, report);
}

actors::run_plan run_manager::make_plan(std::string id, uid_t owner, const validated_experiment& validated,
                                        model_access access, const progress_sink& report) const {
  const auto route_to = [this, owner, access](const config::model_entry& model,
                                              const progress_sink& on_progress) {
    gateway::route route{model, keys_.key_for(owner, model.provider)};
    if (!model.name.is_local()) {
      return route;
    }
    if (home_.is_shared && actors::is_tuned_for_another(model.name.model, home_.tuned_models(), owner)) {
      throw input_error{"{} was not tuned for you. Name a model that one of your own runs tuned.",
                        printable(model.name.model)};
    }
    // A model on this disk needs no network.
    const bool is_on_disk = model.name.model.starts_with('/') || models::cached_model(model.name.model);
    if (access != model_access::fetch && !(is_on_disk && models::find_llama_server())) {
      throw input_error{"Its model or llama-server has gone. Resuming fetches them again."};
    }
    // Before the model, which may take hours, so that a machine that can get no server is told at once.
    if (const auto download = models::pending_llama_download()) {
      on_progress({*download});
    }
    const auto fetched = models::fetch_model(model.name.model, on_progress);
    models::ensure_llama_server(on_progress);
    route.weights = fetched.gguf;
    route.weights_digest = fetched.digest;
    return route;
  };
  if (validated.needs.tunes && validated.experiment.model.is_local() && access == model_access::fetch) {
    models::ensure_trainer(report);
  }
  return validated.plan(std::move(id), owner, route_to, access, report);
}

void run_manager::restart(const store::run_record& run, const validated_experiment& validated,
                          const actors::start_options& options, const progress_sink& report) {
  require_continuable(run, validated, options.limits);
  auto plan = make_plan(run.id, run.owner, validated,
                        options.after_restart ? model_access::load_cached : model_access::fetch, report);
  require_same_models(run, model_digests_of(plan));
  // Throws if the client has left.
  report({"Starting"});
  engine_.start(std::make_shared<actors::run_plan>(std::move(plan)), options);
}

}  // namespace understudy::daemon
