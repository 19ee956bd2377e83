#pragma once

#include <mutex>

#include "actors/engine.hpp"
#include "daemon/keyring.hpp"
#include "daemon/routes/uploads.hpp"
#include "daemon/runs/validated_experiment.hpp"

namespace understudy::daemon {

/// Creates, resumes and restores runs: plans each with its keys and models, and gives the plan to the engine.
/// Thread-safe.
class run_manager {
public:
  struct launch_result {
    std::string id;
    /// An unfinished run of the same experiment and data was continued, or a shorter one was extended.
    bool continued = false;
  };

  /// The limits that `launch` would set now, and how much of them is used. Calls
  /// that wait in a batch do not count yet.
  struct allowance {
    config::run_limits limits;
    money budget_used;
    std::int64_t calls_used = 0;
    /// The run that would be continued.
    std::optional<std::string> run;
  };

  run_manager(config::home home, actors::engine& engine, const keyring& keys)
      : home_{std::move(home)}, engine_{engine}, keys_{keys} {}

  /// Looks up the owner's keys and loads the local models. Throws `input_error`.
  actors::run_plan make_plan(std::string id, uid_t owner, const validated_experiment& validated,
                             model_access access, const progress_sink& report) const;

  /// If it throws, no call has been made and no run is left behind. A continued run keeps each limit that
  /// `resume` gave it, unless the experiment has since changed that limit.
  launch_result launch(uid_t owner, const validated_experiment& validated, const uploaded_data& data,
                       const progress_sink& report);
  /// The account for a pilot of the experiment, with the experiment's limits. What it spends counts against
  /// the budget of the run that follows. Throws `input_error` if that run could not be a new one that reuses
  /// its answers.
  actors::live_account open_pilot(uid_t owner, const validated_experiment& validated,
                                  const uploaded_data& data, const progress_sink& report) const;
  /// `plan` need not have fetched its models.
  allowance allowance_for(const validated_experiment& validated, const uploaded_data& data,
                          const actors::run_plan& plan) const;
  /// Limits that `changes` leaves out stay as they were.
  void resume(const store::run_record& run, const config::run_limits& changes, bool retry_failed,
              const progress_sink& report);

  /// Restarts each run that was running when the daemon last stopped, or pauses it with the reason. The run
  /// whose id starts with `to_pause` is paused instead. Returns the restarted runs.
  std::vector<store::run_record> restore_all(std::string_view to_pause);
  /// Gives the running runs the current settings and keys. A run that cannot use them keeps its old ones.
  void reload_running();
  /// Keeps polling the batches of a stopped or removed run, if the settings and keys still allow it.
  void follow_batches(const std::string& run);

private:
  /// The digest of each local model that the plan uses, and of its scoring command.
  static json model_digests_of(const actors::run_plan& plan);
  /// Refuses a budget that the run has already passed, and servers other than those it began with.
  void require_continuable(const store::run_record& run, const validated_experiment& validated,
                           const std::optional<config::run_limits>& limits) const;
  /// Checks, plans and starts a stored run. Also refuses local models other than those it began with.
  void restart(const store::run_record& run, const validated_experiment& validated,
               const actors::start_options& options, const progress_sink& report);

  // In launch.cpp.
  /// An unfinished run of the same owner, experiment and data, and of the same local models if `run` has
  /// their digests yet.
  std::optional<store::run_record> find_unfinished(const store::run_record& run) const;
  /// The newest run that differs from `run` only by a lower value of an `extendable` setting.
  std::optional<store::run_record> find_shorter(const store::run_record& run,
                                                const validated_experiment& validated) const;
  /// The unfinished run, or else the shorter one.
  std::optional<store::run_record> find_to_continue(const store::run_record& run,
                                                    const validated_experiment& validated) const;
  /// Gives the stored run the experiment of `plan`, and starts it.
  void extend(store::run_record run, const validated_experiment& validated, const uploaded_data& data,
              actors::run_plan plan);
  void import(store::run_record& run, const validated_experiment& validated, const uploaded_data& data);
  /// Adds what a dry run of the plan shows. Throws `input_error` if it shows that the run cannot work.
  void complete_record(store::run_record& run, const actors::run_plan& plan);
  /// `plan` must have the run's model digests.
  void start_launched(const store::run_record& run, const validated_experiment& validated,
                      actors::run_plan plan, std::optional<store::transaction> redefinition = std::nullopt);

  // In restore.cpp. Each returns why the run must pause, if it must.
  std::optional<pause_cause> restore(const store::run_record& run,
                                     const store::run_state_record& state_record);
  /// For a run whose stored state is `running`.
  std::optional<pause_cause> try_restart(const store::run_record& run,
                                         const store::run_state_record& state_record);

  config::home home_;
  actors::engine& engine_;
  const keyring& keys_;
  /// Held from the search for an unfinished run until the new run is stored.
  std::mutex launch_mutex_;
};

}  // namespace understudy::daemon
