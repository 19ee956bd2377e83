#pragma once

#include "core/descriptors.hpp"
#include "gateway/batches/batch_manager.hpp"
#include "gateway/sending/dispatcher.hpp"

namespace understudy::gateway {

/// The terms on which a run's calls go out.
struct run_terms {
  std::shared_ptr<const account_plan> plan;
  config::run_limits limits;
  /// It was at work before the daemon restarted, so an outage is no sign of a mistake in its settings.
  bool proven = false;
  /// Called when the gateway has stopped its calls and somebody has to act.
  std::function<void(pause_cause)> on_pause;
  /// See `client`.
  std::function<void(std::string)> on_batch_end;
  /// For a live account: a run whose budget its calls count against too, or "".
  std::string paid_by_run;
};

/// Gets every call answered: from the journal if it can, else from a provider, at once or in a batch.
/// It lives on the gateway actor, whose messages are its public functions.
class call_gateway {
public:
  call_gateway(const mailbox& home, gateway_dependencies world);

  /// Lets the run's calls go, on new terms if it was open before.
  void open(run_terms terms);
  /// Follows its stored batches, so that they are harvested or cancelled though it is not open.
  void take_up_batches(const std::string& run, uid_t owner,
                       const std::shared_ptr<const gateway::route>& route);
  /// Its calls wait, while those in flight and in batches end as usual.
  void hold(const std::string& run);
  /// Its waiting calls fail, and its batches are cancelled. Answers still on their way are stored, since they
  /// are paid for.
  void close(const std::string& run, bool removed);
  /// Holds every run for good, so that the daemon can stop once nothing is in flight.
  void hold_all();

  /// Long work that makes no calls. The run's activity tells of it for as long as `notice` lives.
  void announce(const std::string& run, std::weak_ptr<const std::string> notice);
  /// Of one run, or of all if `run` is empty.
  run_activity activity(const std::string& run);
  gateway::traffic traffic();

  task<call_result> answer(std::shared_ptr<const call> asked);
  /// For a call that belongs to no run, and that somebody waits for. The plan's id names its account. Where a
  /// run would pause, the call fails. So do the account's other waiting calls if the trouble is theirs too,
  /// and its next one tries afresh.
  task<call_result> answer_live(std::shared_ptr<const run_terms> terms, std::shared_ptr<const call> order);

private:
  void connect(client& run, const std::shared_ptr<const gateway::route>& route, bool proven);
  void give_up(const std::string& account, pause_cause cause);
  std::shared_ptr<const call> routed(client& run, const call& order);
  task<call_answer> reuse(client& run, const call& order, store::answer_record stored);

  mailbox home_;
  store::journal& journal_;
  accounts books_{journal_};
  gateway::scheduler scheduler_{descriptor_shares::of_process().calls_in_flight_max()};
  dispatcher dispatcher_;
  batch_manager batches_;
  std::chrono::steady_clock::time_point settings_read_at_;
  bool stopping_ = false;
};

}  // namespace understudy::gateway
