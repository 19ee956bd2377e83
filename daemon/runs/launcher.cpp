#include "daemon/runs/launcher.hpp"

#include <cmath>

#include "core/calendar.hpp"
#include "core/cancellation.hpp"
#include "core/hash.hpp"
#include "core/local_name.hpp"
#include "daemon/runs/dry_run.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t inputs_per_commit = 256;
/// Enough to project a total, and quick.
constexpr std::size_t members_rehearsed_max = 100;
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

void refuse_retired_models(const actors::run_plan& plan, const std::set<std::string>& models) {
  const auto now = std::chrono::system_clock::now();
  for (const auto& [model, route] : plan.routes) {
    if (models.contains(model) && route->is_retired(now)) {
      throw input_error{route->retirement_notice(now)};
    }
  }
}

}  // namespace

simulation::data_files files_of(const config::experiment& experiment, const uploaded_data& data) {
  simulation::data_files files;
  for (const auto& [name, called] : experiment.data) {
    if (!data.contains(name)) {
      throw input_error{"data.{} was not sent. Upload it, and give its id under \"uploads\".", name};
    }
    files[name] = {data.at(name)->file, called};
  }
  return files;
}

launcher::launched launcher::launch(uid_t owner, const validated_experiment& wanted,
                                    const uploaded_data& data, const progress_sink& report) {
  wanted.require_budget(wanted.experiment.limits);
  starter_.require_keys(owner, wanted);

  auto run = new_record(owner, wanted.experiment, data);
  const auto discard_import = [&] {
    engine_.journal().commit(std::move(store::transaction{}.remove_run(run.id)));
  };
  std::optional<store::run_record> twin;
  // Keeps the models loaded until the run has them.
  actors::run_plan plan;
  try {
    progress step{"Reading the data"};
    const cancellation_scope while_wanted{[&] { report(step); }};
    // The data is checked before a model is fetched, unless an unfinished run has read it already.
    if (!unfinished_twin(run)) {
      report(step);
      import(run, wanted, data);
    }
    plan = starter_.plan_of(run.id, run.owner, wanted, model_access::fetch, report);
    step = {"Planning the run"};
    run.model_digests = model_digests_of(plan);

    const std::scoped_lock lock{one_new_run_at_a_time_};
    twin = unfinished_twin(run);
    if (!twin && run.design.is_null()) {
      import(run, wanted, data);
    }
    if (!twin) {
      complete_record(run, plan);
    }
    // It throws if the client has left.
    report({"Starting"});
    if (!twin) {
      store_as_running(run, plan);
    }
  } catch (...) {
    discard_import();
    throw;
  }
  if (twin) {
    discard_import();
  }
  go_on_with(twin.value_or(run), wanted);
  return {twin.value_or(run).id, twin.has_value()};
}

void launcher::complete_record(store::run_record& run, const actors::run_plan& plan) {
  const auto journal = engine_.journal().latest();
  const input_source inputs = [&](std::string_view name) { return journal.input(run.id, name); };
  const auto low =
      dry_run(plan, inputs, journal, gateway::estimate_bound::low, members_rehearsed_max).unanswered;
  const auto dearest = dry_run(plan, inputs, journal, gateway::estimate_bound::high, members_rehearsed_max);
  const auto& high = dearest.unanswered;
  refuse_retired_models(plan, dearest.models_to_ask);
  if (high.bound_usd > 0 && !plan.experiment.limits.budget) {
    throw setting_error{"budget_usd",
                        "budget_usd is missing, and some of the run's models cost money. Add the most "
                        "that it may spend, as in budget_usd = 5."};
  }
  // Later prompts may quote replies, which mostly end long before a high cap.
  const auto share_of_cap =
      std::min(usual_reply_tokens * high.calls / std::max(high.output_tokens, 1.0), 0.5);
  run.planned_bound = money::from_usd(std::lerp(low.bound_usd, high.bound_usd, share_of_cap));
  run.planned_cost_min = money::from_usd(low.cost_usd);
  for (const auto& [name, evaluator] : plan.evaluators) {
    if (!evaluator->description.empty()) {
      run.design["notes"].push_back(fmt::format(
          "The model for {} is {}.", is_local_model(name) ? "embeddings" : name, evaluator->description));
    }
  }
}

void launcher::store_as_running(const store::run_record& run, const actors::run_plan& plan) {
  const auto& limits = plan.experiment.limits;
  const store::run_state_record state_record{
      run_state::running, {}, limits.budget, limits.calls_max, plan.revision};
  engine_.journal().commit(
      std::move(store::transaction{}.put_run(run).put_state_record(run.id, state_record)));
}

void launcher::go_on_with(const store::run_record& run, const validated_experiment& wanted) {
  const auto journal = engine_.journal().snapshot();
  const auto state_record = journal.state_record(run.id).value();
  const auto before = journal.stated_limits(run.id);
  auto limits = wanted.experiment.limits;
  const json stated{{"budget", limits.budget ? json(*limits.budget) : json()},
                    {"calls_max", limits.calls_max ? json(*limits.calls_max) : json()}};
  limits.budget = stated.at("budget") == member(before, "budget") ? state_record.budget : limits.budget;
  limits.calls_max =
      stated.at("calls_max") == member(before, "calls_max") ? state_record.calls_max : limits.calls_max;

  starter_.start(run, wanted, {limits}, [](const progress&) {});
  engine_.journal().commit(std::move(store::transaction{}.put_stated_limits(run.id, stated)));
}

/// Until `run` has the digests of its local models, any weights will do.
std::optional<store::run_record> launcher::unfinished_twin(const store::run_record& run) const {
  const auto journal = engine_.journal().snapshot();
  for (const auto& other : journal.runs()) {
    const auto state = journal.state_record(other.id).value().state;
    if (other.owner == run.owner && other.fingerprint == run.fingerprint &&
        (run.model_digests.is_null() || other.model_digests == run.model_digests) &&
        (state == run_state::running || state == run_state::paused)) {
      return other;
    }
  }
  return std::nullopt;
}

void launcher::import(store::run_record& run, const validated_experiment& wanted, const uploaded_data& data) {
  store::transaction pending;
  std::size_t inputs = 0;
  const auto flush = [&] { engine_.journal().commit(std::move(std::exchange(pending, {}).unsynced())); };
  pending.begin_import(run.id);
  auto found = wanted.import(files_of(wanted.experiment, data), [&](auto name, const json& value) {
    pending.put_input(run.id, name, value);
    if (++inputs % inputs_per_commit == 0) {
      flush();
    }
  });
  flush();
  run.units_total = found.units;
  found.notes.insert(found.notes.end(), wanted.warnings.begin(), wanted.warnings.end());
  run.design = found;
}

}  // namespace understudy::daemon
