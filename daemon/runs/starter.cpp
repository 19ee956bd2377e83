#include "daemon/runs/starter.hpp"

#include <spdlog/spdlog.h>

#include <set>

#include "actors/local_tuning.hpp"
#include "core/text.hpp"
#include "daemon/studies.hpp"
#include "models/llama.hpp"
#include "models/models.hpp"
#include "models/trainer.hpp"

namespace understudy::daemon {
namespace {

void require_room(const store::reader& journal, const std::string& run, const config::run_limits& limits) {
  const auto totals = journal.totals(run);
  const auto committed = totals.charged() + totals.reserved + totals.in_batches + journal.spent_on_chats(run);
  if (limits.budget && *limits.budget < committed) {
    throw input_error{
        "The run has already used {}, which is more than a budget of {}. Give a higher one: it "
        "covers the whole run.",
        format_usd(committed.usd()), format_usd(limits.budget->usd())};
  }
}

/// A run's results must not come from two different models under one name.
void require_same_servers(const store::reader& journal, const std::string& run,
                          const config::catalogue& known) {
  auto sources = journal.sources(run);
  for (const auto& batch : journal.batches()) {
    if (batch.run == run && batch.base_urls && !batch.remote_id.empty()) {
      sources.push_back({.model = batch.model, .base_urls = *batch.base_urls});
    }
  }
  for (const auto& source : sources) {
    const auto& provider =
        known.provider_named(config::model_name::parse(source.model).value().provider, "model");
    if (!provider.counts_answers_from(source.base_urls)) {
      throw input_error{provider.describe_move(source.base_urls)};
    }
  }
}

}  // namespace

json model_digests_of(const actors::run_plan& plan) {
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

void starter::require_keys(uid_t owner, const validated_experiment& wanted) const {
  for (const auto& model : wanted.models) {
    keys_.key_for(owner, model.provider);
  }
}

void starter::resume(const store::run_record& run, const config::run_limits& changes, bool retry_failed,
                     const progress_sink& report) {
  const auto state_record = engine_.journal().latest().state_record(run.id).value();
  const config::run_limits limits{changes.budget ? changes.budget : state_record.budget,
                                  changes.calls_max ? changes.calls_max : state_record.calls_max};
  const auto wanted = validated_experiment::check(run.experiment, home_);
  wanted.require_budget(limits);
  start(run, wanted, {.limits = limits, .retry_failed = retry_failed, .is_resume = true}, report);
}

std::vector<store::run_record> starter::restore_all(std::string_view to_pause) {
  auto& journal = engine_.journal();
  const auto runs = journal.latest().runs();
  const auto is_named = [&](const auto& run) { return !to_pause.empty() && run.id.starts_with(to_pause); };
  std::vector<store::run_record> going_on;
  for (const auto& run : runs) {
    auto state_record = journal.latest().state_record(run.id).value();
    const bool is_held = state_record.state == run_state::running && is_named(run) &&
                         std::ranges::count_if(runs, is_named) == 1;
    if (auto cause = is_held ? pause_cause{} : restore(run, state_record)) {
      spdlog::warn("run {} is paused. {}", run.id, cause->message);
      state_record.state = run_state::paused;
      state_record.cause = std::move(*cause);
      journal.commit(std::move(store::transaction{}.put_state_record(run.id, state_record)));
    } else if (state_record.state == run_state::running) {
      going_on.push_back(run);
    }
  }
  std::set<std::string> runs_with_batches;
  for (const auto& batch : journal.latest().batches()) {
    if (std::ranges::count(going_on, batch.run, &store::run_record::id) == 0 &&
        runs_with_batches.insert(batch.run).second) {
      follow_batches(batch.run);
    }
  }
  return going_on;
}

void starter::renew_running() {
  const auto journal = engine_.journal().snapshot();
  for (const auto& run : journal.runs()) {
    const auto state_record = journal.state_record(run.id).value();
    if (const auto mistake =
            state_record.state == run_state::running ? keep_going(run, state_record) : std::nullopt) {
      spdlog::error("run {} keeps its old settings. {}", run.id, mistake->message);
    }
  }
}

void starter::follow_batches(const std::string& run) try {
  std::map<std::string, store::batch_record> batch_by_model;
  for (const auto& batch : engine_.journal().latest().batches()) {
    if (batch.run == run) {
      batch_by_model[batch.model] = batch;
    }
  }
  for (const auto& [name, batch] : batch_by_model) {
    const auto model = config::catalogue{home_}.find(config::model_name::parse(name).value());
    if (batch.base_urls && !model.provider.counts_answers_from(*batch.base_urls)) {
      spdlog::warn("run {} has a batch at another address. {}", run,
                   model.provider.describe_move(*batch.base_urls));
    }
    engine_.follow_batches(run, batch.owner, {model, keys_.key_for(batch.owner, model.provider)});
  }
} catch (const input_error& error) {
  spdlog::warn("run {} has batches that cannot be followed. {}", run, error.what());
}

std::optional<pause_cause> starter::restore(const store::run_record& run,
                                            const store::run_state_record& state_record) try {
  if (state_record.state != run_state::running && state_record.state != run_state::paused) {
    return std::nullopt;
  }
  const auto study = text_at(run.experiment, "study");
  if (state_record.revision != definition_of(study, member(run.experiment, study)).revision) {
    constexpr std::string_view news =
        "This release has changed the study's method. Finished units stay as they are, but resuming may buy "
        "again the calls of those that had only begun.";
    if (state_record.state == run_state::running) {
      return pause_cause{pause_reason::upgrade, std::string{news}};
    }
    // What it was paused for still has to be put right.
    const auto& [reason, message] = state_record.cause;
    return pause_cause{reason,
                       contains(message, news) ? message : trimmed(fmt::format("{} {}", message, news))};
  }
  return state_record.state == run_state::running ? keep_going(run, state_record) : std::nullopt;
} catch (const store::store_error&) {
  throw;
} catch (const std::exception& error) {
  // One run that this release cannot make sense of must not keep the daemon from starting.
  return pause_cause{pause_reason::upgrade, error.what()};
}

std::optional<pause_cause> starter::keep_going(const store::run_record& run,
                                               const store::run_state_record& state_record) try {
  const auto wanted = validated_experiment::check(run.experiment, home_);
  wanted.require_budget({state_record.budget, state_record.calls_max});
  start(run, wanted, {.after_restart = true}, [](const progress&) {});
  return std::nullopt;
} catch (const missing_key& error) {
  return pause_cause{pause_reason::credentials, error.what()};
} catch (const input_error& error) {
  return pause_cause{pause_reason::provider, error.what()};
}

actors::run_plan starter::plan_of(std::string id, uid_t owner, const validated_experiment& wanted,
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
    const bool is_at_hand = model.name.model.starts_with('/') || models::cached_model(model.name.model);
    if (access != model_access::fetch && !(is_at_hand && models::find_llama_server())) {
      throw input_error{"Its model or llama-server has gone. Resuming fetches them again."};
    }
    const auto fetched = models::fetch_model(model.name.model, on_progress);
    models::ensure_llama_server(on_progress);
    route.weights = fetched.gguf;
    route.weights_digest = fetched.digest;
    return route;
  };
  if (wanted.needs.tunes && wanted.experiment.model.is_local() && access == model_access::fetch) {
    models::ensure_trainer(report);
  }
  return wanted.plan(std::move(id), owner, route_to, access, report);
}

void starter::start(const store::run_record& run, const validated_experiment& wanted,
                    const actors::start_options& options, const progress_sink& report) {
  if (options.limits) {
    require_room(engine_.journal().latest(), run.id, *options.limits);
  }
  require_same_servers(engine_.journal().latest(), run.id, *wanted.known_models);
  auto plan = plan_of(run.id, run.owner, wanted,
                      options.after_restart ? model_access::load_cached : model_access::fetch, report);
  const auto digests = model_digests_of(plan);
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
  // It throws if the client has left.
  report({"Starting"});
  engine_.start(std::make_shared<actors::run_plan>(std::move(plan)), options);
}

}  // namespace understudy::daemon
