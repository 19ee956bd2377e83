#pragma once

#include <map>
#include <set>

#include "core/task.hpp"
#include "gateway/dialects/dialect.hpp"
#include "gateway/scheduler.hpp"
#include "store/journal.hpp"

namespace understudy::gateway {

/// A run as the gateway knows it.
struct client {
  std::shared_ptr<gateway::run_account> account;
  /// By model.
  std::map<std::string, std::shared_ptr<gateway::scheduler::queue>> queues;
  /// Attempts that have been let go, and whose end is not yet on disk.
  std::size_t in_flight = 0;
  /// Told the id of each batch that ends, and "" whenever there may be room in a new one.
  std::function<void(std::string)> on_batch_end;
  /// What its calls are being retried through, or wait for.
  std::string notice;
  /// What it is doing besides calls. Shown if there is no `notice`.
  std::vector<std::weak_ptr<const std::string>> other_work;
  /// Calls that have paused it, and wait until it is opened or closed.
  wait_list until_resumed;
  /// The sources of answers that have been stored for it, as text.
  std::set<std::string> sources;
  bool closed = false;
  /// It has not been removed, so it wants references to its answers.
  bool kept = true;
  /// If it is no run, and somebody waits for each call: the terms that it was last opened on, and why it was
  /// last closed.
  std::weak_ptr<const void> live_terms;
  std::optional<pause_cause> given_up;
};

/// The accounts of runs and of days, each read from the journal when it is first needed. What batches hold
/// counts as charged until they are taken up again.
class accounts {
public:
  explicit accounts(const store::journal& journal) : journal_{journal} {}

  client& of_run(const std::string& id);
  std::map<std::string, client>& runs() { return runs_; }

  std::shared_ptr<gateway::day_budget> of_day(const std::string& account);
  std::shared_ptr<gateway::day_budget> today(std::chrono::system_clock::time_point now);
  void set_daily_budget(std::optional<money> limit) { daily_budget_ = limit; }

private:
  const store::journal& journal_;
  std::map<std::string, client> runs_;
  std::map<std::string, std::shared_ptr<gateway::day_budget>> days_;
  std::optional<money> daily_budget_;
  std::chrono::sys_days date_;
  std::shared_ptr<gateway::day_budget> today_;
};

/// Adds a change to the run's totals, and to the money of the day that it was reserved on.
store::transaction& book(store::transaction& entry, const gateway::reservation& held,
                         const store::tally& change);

/// What an attempt comes to: its cost if that is known, else its bound if it may have been billed.
store::tally charge_for(const gateway::decoded& outcome, money bound, const gateway::tariff& terms);

/// Stores where the answer came from, unless the run has had one from there. Returns whether it did.
bool note_source(store::transaction& entry, client& run, const gateway::route& by,
                 const store::answer_record& answer);

}  // namespace understudy::gateway
