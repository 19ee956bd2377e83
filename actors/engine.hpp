#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "actors/live_calls.hpp"
#include "actors/plan.hpp"
#include "config/cluster.hpp"
#include "core/run_state.hpp"
#include "gateway/gateway.hpp"
#include "gateway/traffic.hpp"
#include "models/servers.hpp"
#include "store/journal.hpp"

namespace understudy::actors {

struct start_options {
  /// If unset, a running run takes the new plan and keeps its limits, and any other run is left as it is.
  std::optional<config::run_limits> limits;
  /// The run was running when the daemon last stopped or reloaded its settings.
  bool after_restart = false;
  bool retry_failed = false;
  /// The user has said `resume`, and so accepts the unusable replies that the run may be paused for.
  bool is_resume = false;
  /// Replaces the run's definition and removes all its units. It is committed once no unit is at work.
  std::optional<store::transaction> redefinition;
};

/// The account of a chat or a service. It belongs to no run, and is named by its plan's id. What it has spent
/// outlives the daemon.
struct live_account {
  /// If `paid_by_run` is not "", the calls count against that run's budget too.
  live_account(std::shared_ptr<const run_plan> account_plan, config::run_limits limits,
               std::string paid_by_run = "");

  std::shared_ptr<const run_plan> plan;
  std::shared_ptr<const gateway::run_terms> terms;
};

/// The actor system with its journal and transport, behind plain blocking calls that any thread may make.
/// Commands are carried out one at a time, and each returns once the run's new state is on disk. One that
/// does not fit the run's state throws `input_error`; one that cannot be stored, `store::store_error`.
class engine {
public:
  /// With a `cluster`, workers may join it. Throws `input_error` if they cannot.
  engine(std::unique_ptr<store::journal> journal, models::server_options local_models,
         const std::optional<config::cluster>& cluster = std::nullopt);
  /// Calls still in flight are lost, and count as unconfirmed: `drain` first.
  ~engine();

  store::journal& journal() const;

  /// Starts or resumes a stored run, or changes the limits of a running one.
  void start(std::shared_ptr<const run_plan> plan, const start_options& options);
  /// For a run that is not running: resumes polling its stored batches.
  void follow_batches(const std::string& run, uid_t owner, gateway::route route) const;
  void pause(const std::string& run, pause_cause cause);
  void cancel(const std::string& run);
  /// Also frees the run's disk space.
  void remove(const std::string& run);
  /// See `store::journal::prune`. It is refused while any call may be made.
  std::size_t prune();

  /// Shares the evaluations among the evaluators, and waits for their results.
  std::vector<json> evaluate(const std::vector<evaluation>& jobs) const;

  /// Makes the calls concurrently, and waits. They are paced, reserved and journalled as a run's are, but
  /// fail where a run would pause. If `watch` is set there is one call, and it is streamed. If `watch`
  /// throws, the call still goes on to its end.
  std::vector<gateway::call_result> ask(const live_account& account, std::vector<gateway::call> calls,
                                        const text_watcher& watch = nullptr) const;

  /// As `ask` for one call, but it returns at once. `on_result` is called on another thread.
  void submit(const live_account& account, gateway::call call,
              std::function<void(gateway::call_result)> on_result) const;
  /// Fails the account's calls that have not been sent yet.
  void drop_waiting_calls(const live_account& account) const;

  gateway::run_activity activity(const std::string& run) const;
  gateway::traffic traffic() const;
  /// Each remote worker's `name`, and its counts of `evaluators` and `texts`.
  json workers() const;

  /// Stops sending calls, and waits for those in flight for as long as `keep_waiting` returns true. Runs stay
  /// `running` on disk, and so continue after a restart.
  void drain(const std::function<bool(std::size_t in_flight)>& keep_waiting);

private:
  struct parts;
  std::unique_ptr<parts> parts_;
};

}  // namespace understudy::actors
