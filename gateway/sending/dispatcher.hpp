#pragma once

#include <unordered_map>

#include "gateway/sending/attempt_sender.hpp"
#include "gateway/sending/prompt_cache.hpp"
#include "gateway/traffic.hpp"

namespace understudy::gateway {

/// Sends calls when the scheduler admits them, retries them, and never sends equal calls at once.
class dispatcher {
public:
  dispatcher(const mailbox& mailbox, gateway_dependencies dependencies, accounts& accounts,
             scheduler& scheduler)
      : mailbox_{mailbox},
        journal_{dependencies.journal},
        sender_{mailbox, dependencies},
        accounts_{accounts},
        scheduler_{scheduler} {}

  /// Returns a failure, or the answer to a single call. Returns nothing if the caller must look the calls up
  /// again: their answers are in the journal, an equal call is in flight or in a batch, or their route has
  /// been replaced. Of the calls that share a prefix which is not cached yet, one goes ahead of the rest.
  task<std::optional<call_result>> deliver(tracked_run& run, call_group calls);
  /// Like `deliver`, but sends a text to embed in one request with others that arrive at about the same time.
  task<> deliver_in_group(tracked_run& run, std::shared_ptr<const call> call);

  /// Returns once no call with the same key is in flight.
  task<> wait_for_equal(const call& call);
  std::size_t calls_in_flight() const { return in_flight_.size(); }
  const gateway::traffic& traffic() const { return traffic_; }

  /// Admits waiting calls. Call it whenever a slot or money may have become free.
  void dispatch();

  /// Called when the outcome of a run's last call in flight is on disk.
  std::function<void()> on_run_idle;
  /// Whether the call with that key waits in a batch.
  std::function<bool(const std::string&)> is_in_batch;

private:
  using ticket = scheduler::ticket;

  struct embedding_group {
    call_group calls;
    std::size_t bytes = 0;
    wait_list waiters;
  };

  bool needs_sending(const call& call) const;
  /// Like `deliver`, with no regard to other calls that share the prefix.
  task<std::optional<call_result>> deliver_now(tracked_run& run, call_group calls);
  oneshot<scheduler::admission> admission(tracked_run& run, const call_group& calls, bool is_retry);
  task<attempt_outcome> send(tracked_run& run, call_group& calls, const ticket& ticket, bool is_retry,
                             clock::duration waited);
  retry_decision decide_retry(tracked_run& run, const ticket& ticket, fault fault, call_history& history);
  /// Frees the attempt's slot and money before its outcome is on disk. That is safe because the next call's
  /// reservation is queued behind the outcome: they share a sync, and the next call is sent only after it.
  void release_slot(const ticket& ticket, const attempt_outcome& outcome);
  /// Waits for the outcome's sync, then wakes the equal calls that wait. False if the commit failed.
  task<bool> wait_until_stored(tracked_run& run, const call_group& calls, attempt_outcome& outcome);

  mailbox mailbox_;
  const store::journal& journal_;
  attempt_sender sender_;
  accounts& accounts_;
  scheduler& scheduler_;
  /// The key of each call in flight, with the equal calls that wait to share its answer.
  std::unordered_map<std::string, wait_list> in_flight_;
  prompt_cache prompt_cache_;
  /// Each shared prefix that a call is about to write, with the calls that wait to read it.
  std::unordered_map<prompt_cache::prefix_hash, wait_list> being_written_;
  /// By run and model.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<embedding_group>> embedding_groups_;
  std::optional<clock::time_point> next_dispatch_;
  bool dispatching_ = false;
  gateway::traffic traffic_;
};

}  // namespace understudy::gateway
