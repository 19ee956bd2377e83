// Turns an experiment into a new run, or continues its unfinished run, or extends a shorter one.

#include <cmath>

#include "core/calendar.hpp"
#include "core/cancellation.hpp"
#include "core/extendable.hpp"
#include "core/hash.hpp"
#include "core/local_name.hpp"
#include "daemon/runs/dry_run.hpp"
#include "daemon/runs/run_manager.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t inputs_per_commit = 256;
/// The sample of a dry run: large enough to project a total, and quick.
constexpr std::size_t dry_run_members_max = 100;
constexpr double usual_reply_tokens = 80;

/// Limits and the names of the data files are left out, so that changing them continues the same run.
std::string fingerprint_of(config::experiment experiment, const json& data_digests) {
  experiment.data.clear();
  return sha256{}.add_field(to_text(experiment.to_values())).add_field(to_text(data_digests)).finish();
}

store::run_record new_record(uid_t owner, const config::experiment& experiment, const uploaded_data& data) {
  store::run_record run{random_hex(8), owner, utc_timestamp(std::chrono::system_clock::now())};
  run.experiment = experiment.to_values();
  for (const auto& [name, file] : data) {
    run.digests[name] = file->digest;
  }
  run.fingerprint = fingerprint_of(experiment, run.digests);
  return run;
}

/// Until a model has been fetched, `run` has at most the start of its digest, and only that is compared.
bool has_same_owner_and_models(const store::run_record& run, const store::run_record& other) {
  return other.owner == run.owner &&
         std::ranges::all_of(names_in(run.model_digests), [&](const std::string& name) {
           return text_at(other.model_digests, name).starts_with(text_at(run.model_digests, name));
         });
}

/// A count of 0 asks for another kind of run, such as one that only applies a prompt, so that is not
/// extended.
bool is_extended_by(const store::run_record& run, const validated_experiment& validated,
                    const json& data_digests) {
  auto lowered = validated.experiment;
  const auto& stored = member(run.experiment, lowered.study);
  for (const auto& setting : validated.definition->settings) {
    const auto before = is_extendable(setting) ? count_at(stored, setting.name) : std::nullopt;
    if (before > 0 && before < count_at(lowered.study_settings, setting.name)) {
      lowered.study_settings[setting.name] = *before;
    }
  }
  return lowered.study_settings != validated.experiment.study_settings &&
         fingerprint_of(lowered, data_digests) == run.fingerprint;
}

/// Imports the data into `store`, and sets the run's design and its number of units.
void describe_import(store::run_record& run, const validated_experiment& validated, const uploaded_data& data,
                     const simulation::input_sink& store) {
  auto schema = validated.import(files_of(validated.experiment, data), store);
  run.units_total = schema.units;
  schema.notes.insert(schema.notes.end(), validated.warnings.begin(), validated.warnings.end());
  run.design = schema;
}

/// The pilots of one experiment and its data share an account, until a run of it takes over their spending.
std::string experiments_pilot_account(const store::run_record& run) {
  return fmt::format("pilot/{}/{}", run.owner, run.fingerprint);
}

json stated_limits_of(const config::run_limits& limits) {
  return {{"budget", limits.budget ? json(*limits.budget) : json()},
          {"calls_max", limits.calls_max ? json(*limits.calls_max) : json()}};
}

/// The run keeps each of its limits, which `resume` may have set, unless the experiment has changed it since.
config::run_limits limits_to_continue(const store::reader& journal, const std::string& run,
                                      const config::run_limits& in_experiment) {
  const auto own = journal.state_record(run).value();
  const auto before = journal.stated_limits(run);
  const auto now = stated_limits_of(in_experiment);
  return {now.at("budget") == member(before, "budget") ? own.budget : in_experiment.budget,
          now.at("calls_max") == member(before, "calls_max") ? own.calls_max : in_experiment.calls_max};
}

store::transaction take_over_pilots(const store::reader& journal, const store::run_record& run,
                                    const std::optional<money>& budget) {
  const auto totals = journal.totals(experiments_pilot_account(run));
  const auto spent = totals.charged() + totals.reserved;
  store::transaction changes;
  if (budget && *budget < spent) {
    throw setting_error{"budget_usd",
                        fmt::format("budget_usd covers the pilot too, which has spent {}. Raise it.",
                                    format_usd(spent.usd()))};
  }
  if (spent > money{} || totals.calls_sent > 0) {
    changes
        .add(experiments_pilot_account(run), {.calls_sent = -totals.calls_sent,
                                              .calls_retried = -totals.calls_retried,
                                              .spent = totals.unconfirmed - spent,
                                              .unconfirmed = -totals.unconfirmed})
        .add(store::pilot_account_of(run.id), {.spent = spent});
  }
  return changes;
}

void refuse_retired_models(const actors::run_plan& plan, const std::set<std::string>& models) {
  const auto now = std::chrono::system_clock::now();
  for (const auto& [model, route] : plan.routes) {
    if (models.contains(model) && route->is_retired(now)) {
      throw input_error{route->retirement_notice(now)};
    }
  }
}

}  // namespace

run_manager::launch_result run_manager::launch(uid_t owner, const validated_experiment& validated,
                                               const uploaded_data& data, const progress_sink& report) {
  validated.require_budget(validated.experiment.limits);
  // A missing key is reported before the data is read.
  for (const auto& model : validated.models) {
    keys_.key_for(owner, model.provider);
  }

  auto run = new_record(owner, validated.experiment, data);
  const auto discard_import = [&] {
    engine_.journal().commit(std::move(store::transaction{}.remove_run(run.id)));
  };
  std::optional<store::run_record> unfinished;
  actors::run_plan plan;
  try {
    progress step{"Reading the data"};
    const cancellation_scope until_client_leaves{[&] { report(step); }};
    // The data is checked before a model is fetched, unless an unfinished run has read it already.
    if (!find_unfinished(run)) {
      report(step);
      import(run, validated, data);
    }
    plan = make_plan(run.id, run.owner, validated, model_access::fetch, report);
    step = {"Planning the run"};
    run.model_digests = model_digests_of(plan);

    const std::scoped_lock lock{launch_mutex_};
    unfinished = find_unfinished(run);
    if (const auto shorter = unfinished ? std::nullopt : find_shorter(run, validated)) {
      discard_import();
      report({"Starting"});
      extend(*shorter, validated, data, std::move(plan));
      return {shorter->id, true};
    }
    if (!unfinished) {
      if (run.design.is_null()) {
        import(run, validated, data);
      }
      complete_record(run, plan);
    }
    // Throws if the client has left.
    report({"Starting"});
    if (!unfinished) {
      const auto& limits = plan.experiment.limits;
      auto changes = take_over_pilots(engine_.journal().latest(), run, limits.budget);
      engine_.journal().commit(std::move(changes.put_run(run).put_state_record(
          run.id, {run_state::running, {}, limits.budget, limits.calls_max, plan.revision})));
    }
  } catch (...) {
    discard_import();
    throw;
  }
  if (unfinished) {
    discard_import();
    run = *unfinished;
    plan.id = run.id;
  }
  start_launched(run, validated, std::move(plan));
  return {run.id, unfinished.has_value()};
}

actors::live_account run_manager::open_pilot(uid_t owner, const validated_experiment& validated,
                                             const uploaded_data& data, const progress_sink& report) const {
  const auto& experiment = validated.experiment;
  if (!experiment.cache) {
    throw setting_error{
        "cache",
        "With cache = false, the run could not reuse a pilot's answers. Remove it, or leave out the pilot."};
  }
  validated.require_budget(experiment.limits);
  auto run = new_record(owner, experiment, data);
  auto plan = make_plan(experiments_pilot_account(run), owner, validated, model_access::fetch, report);
  run.model_digests = model_digests_of(plan);
  if (const auto begun = find_to_continue(run, validated)) {
    throw input_error{
        "This experiment would continue run {0}, so it needs no pilot. `understudy status {0}` shows what "
        "its calls have cost.",
        begun->id};
  }
  return {std::make_shared<const actors::run_plan>(std::move(plan)), experiment.limits};
}

run_manager::allowance run_manager::allowance_for(const validated_experiment& validated,
                                                  const uploaded_data& data,
                                                  const actors::run_plan& plan) const {
  auto run = new_record(plan.owner, validated.experiment, data);
  run.model_digests = model_digests_of(plan);
  const auto journal = engine_.journal().snapshot();
  const auto& stated = validated.experiment.limits;
  if (const auto begun = find_to_continue(run, validated); begun && journal.run(begun->id)) {
    const auto totals = journal.totals(begun->id);
    return {limits_to_continue(journal, begun->id, stated), journal.budget_used(begun->id),
            totals.calls_sent - totals.calls_in_batches, begun->id};
  }
  return {stated, journal.budget_used(experiments_pilot_account(run))};
}

void run_manager::complete_record(store::run_record& run, const actors::run_plan& plan) {
  const auto journal = engine_.journal().latest();
  const input_source inputs = [&](std::string_view name) { return journal.input(run.id, name); };
  const auto low =
      dry_run(plan, inputs, journal, gateway::estimate_bound::low, dry_run_members_max).unanswered;
  const auto high_estimate =
      dry_run(plan, inputs, journal, gateway::estimate_bound::high, dry_run_members_max);
  const auto& high = high_estimate.unanswered;
  refuse_retired_models(plan, high_estimate.models_to_ask);
  if (high.bound_usd > 0 && !plan.experiment.limits.budget) {
    throw setting_error{"budget_usd",
                        "budget_usd is missing, and some of the run's models cost money. Add the most "
                        "that it may spend, as in budget_usd = 5."};
  }
  // Later prompts may quote replies, which mostly end long before a high cap.
  const auto share_of_cap =
      std::min(usual_reply_tokens * high.calls / std::max(high.output_tokens, 1.0), 0.5);
  run.planned_bound = money::from_usd(std::lerp(low.bound_usd, high.bound_usd, share_of_cap));
  // As in a survey with a screener or skips: no dry run can count the calls, but the first people show them.
  if (low.calls < 0.9 * high.calls && high_estimate.calls_in_largest_map > 0.8 * high.calls) {
    run.design["projects_by_units"] = true;
  }
  run.planned_cost_min = money::from_usd(low.cost_usd);
  for (const auto& [name, evaluator] : plan.evaluators) {
    if (!evaluator->description.empty()) {
      run.design["notes"].push_back(fmt::format(
          "The model for {} is {}.", is_local_model(name) ? "embeddings" : name, evaluator->description));
    }
  }
}

void run_manager::start_launched(const store::run_record& run, const validated_experiment& validated,
                                 actors::run_plan plan, std::optional<store::transaction> redefinition) {
  const auto& stated = validated.experiment.limits;
  const auto limits = limits_to_continue(engine_.journal().snapshot(), run.id, stated);
  require_continuable(run, validated, limits);
  engine_.start(std::make_shared<actors::run_plan>(std::move(plan)),
                {.limits = limits, .redefinition = std::move(redefinition)});
  engine_.journal().commit(
      std::move(store::transaction{}.put_stated_limits(run.id, stated_limits_of(stated))));
}

std::optional<store::run_record> run_manager::find_unfinished(const store::run_record& run) const {
  const auto journal = engine_.journal().snapshot();
  for (const auto& other : journal.runs()) {
    const auto state = journal.state_record(other.id).value().state;
    if (has_same_owner_and_models(run, other) && other.fingerprint == run.fingerprint &&
        (state == run_state::running || state == run_state::paused)) {
      return other;
    }
  }
  return std::nullopt;
}

std::optional<store::run_record> run_manager::find_shorter(const store::run_record& run,
                                                           const validated_experiment& validated) const {
  const auto journal = engine_.journal().snapshot();
  std::optional<store::run_record> newest;
  for (const auto& other : journal.runs()) {
    const auto state = journal.state_record(other.id).value().state;
    // Without the cache, a run that is done and a later one are meant to be independent.
    const bool may_go_on = state == run_state::running || state == run_state::paused ||
                           (state == run_state::done && validated.experiment.cache);
    if (may_go_on && has_same_owner_and_models(run, other) && is_extended_by(other, validated, run.digests)) {
      newest = other;
    }
  }
  return newest;
}

std::optional<store::run_record> run_manager::find_to_continue(const store::run_record& run,
                                                               const validated_experiment& validated) const {
  const auto unfinished = find_unfinished(run);
  return unfinished ? unfinished : find_shorter(run, validated);
}

// The units are removed, since those after the last round are out of date. Running the others again sends no
// call, and leaves the run exactly as if it had been this long from the start.
void run_manager::extend(store::run_record run, const validated_experiment& validated,
                         const uploaded_data& data, actors::run_plan plan) {
  plan.id = run.id;
  run.experiment = validated.experiment.to_values();
  run.fingerprint = fingerprint_of(validated.experiment, run.digests);

  store::transaction changes;
  changes.remove_run(run.id);
  describe_import(run, validated, data,
                  [&](auto name, const json& value) { changes.put_input(run.id, name, value); });
  const auto journal = engine_.journal().snapshot();
  complete_record(run, plan);
  run.planned_bound += journal.totals(run.id).bound_of_answers;
  changes.put_run(run);
  // The record of what the run has paid for, and to whom, stays.
  journal.for_each_calling_unit(run.id, [&](std::string_view unit) {
    for (const auto& use : journal.calls(run.id, unit)) {
      changes.put_call(run.id, unit, use);
    }
  });
  for (const auto& source : journal.sources(run.id)) {
    changes.put_source(run.id, source);
  }
  start_launched(run, validated, std::move(plan), std::move(changes));
}

void run_manager::import(store::run_record& run, const validated_experiment& validated,
                         const uploaded_data& data) {
  store::transaction pending;
  std::size_t inputs = 0;
  const auto flush = [&] { engine_.journal().commit(std::move(std::exchange(pending, {}).unsynced())); };
  pending.begin_import(run.id);
  describe_import(run, validated, data, [&](auto name, const json& value) {
    pending.put_input(run.id, name, value);
    if (++inputs % inputs_per_commit == 0) {
      flush();
    }
  });
  flush();
}

}  // namespace understudy::daemon
