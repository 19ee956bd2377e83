#pragma once

#include "actors/engine.hpp"
#include "daemon/keyring.hpp"
#include "daemon/runs/validated_experiment.hpp"

namespace understudy::daemon {

/// The digest of each local model that the plan uses.
json model_digests_of(const actors::run_plan& plan);

/// Turns stored runs into running ones, with their keys and models. Safe to use from any thread.
class starter {
public:
  starter(config::home home, actors::engine& engine, const keyring& keys)
      : home_{std::move(home)}, engine_{engine}, keys_{keys} {}

  /// Throws `missing_key`.
  void require_keys(uid_t owner, const validated_experiment& wanted) const;
  actors::run_plan plan_of(std::string id, uid_t owner, const validated_experiment& wanted,
                           model_access access, const progress_sink& report) const;

  /// Refuses a budget that the run has already passed, and models that may not be those it began with.
  void start(const store::run_record& run, const validated_experiment& wanted,
             const actors::start_options& options, const progress_sink& report);
  /// Limits that `changes` leaves out stay as they were.
  void resume(const store::run_record& run, const config::run_limits& changes, bool retry_failed,
              const progress_sink& report);

  /// Sets going what was running when the daemon last stopped, or pauses it and says why. The run whose id
  /// starts with `to_pause` is paused first. Returns those that go on.
  std::vector<store::run_record> restore_all(std::string_view to_pause);
  /// Gives the runs that are running the settings and keys as they now are, or pauses them and says why.
  void renew_running();
  /// Has the batches of a run that is not running, or has been removed, followed if the settings and keys
  /// still allow it.
  void follow_batches(const std::string& run);

private:
  std::optional<pause_cause> restore(const store::run_record& run,
                                     const store::run_state_record& state_record);
  /// For a run that is running on disk. Returns why it cannot go on, if so.
  std::optional<pause_cause> keep_going(const store::run_record& run,
                                        const store::run_state_record& state_record);

  config::home home_;
  actors::engine& engine_;
  const keyring& keys_;
};

}  // namespace understudy::daemon
