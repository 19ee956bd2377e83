#pragma once

#include <unordered_map>

#include "gateway/sending/attempt_sender.hpp"
#include "gateway/traffic.hpp"

namespace understudy::gateway {

/// Sends calls as the scheduler lets it, and sees each through whatever faults it meets.
class dispatcher {
public:
  dispatcher(const mailbox& home, gateway_dependencies world, accounts& books, gateway::scheduler& scheduler)
      : home_{home}, journal_{world.journal}, sender_{home, world}, books_{books}, scheduler_{scheduler} {}

  /// Gives a failure, or the answer if it has bought just one. Otherwise the calls are to be looked up again:
  /// they are answered on disk, an equal one is on the wire or in a batch, or the route that their keys were
  /// made for has been replaced.
  task<std::optional<call_result>> deliver(client& run, call_group calls);
  /// As `deliver`, for a text to embed, which is sent together with those that come soon after it.
  task<> deliver_with_others(client& run, std::shared_ptr<const call> order);

  /// Returns once no equal call is on the wire.
  task<> wait_for_equal(const call& order);
  std::size_t calls_on_the_wire() const { return on_the_wire_.size(); }
  const gateway::traffic& traffic() const { return traffic_; }

  /// To be called whenever more calls may have become able to go.
  void dispatch();

  /// Called when the end of a run's last call in flight is on disk.
  std::function<void()> on_run_quiet;
  /// Whether the call with that key waits in a batch.
  std::function<bool(const std::string&)> is_in_batch;

private:
  using ticket = gateway::scheduler::ticket;

  struct gathering {
    call_group calls;
    std::size_t bytes = 0;
    wait_list senders;
  };

  bool is_wanted(const call& order) const;
  oneshot<gateway::scheduler::admission> admission(client& run, const call_group& calls, bool is_retry);
  task<attempt_outcome> send(client& run, call_group& calls, const ticket& leave, bool is_retry);
  gateway::verdict judge(client& run, const ticket& leave, gateway::fault met,
                         gateway::call_history& history);
  /// Frees the attempt's slot and money before its end is on disk. The next call's reservation is queued
  /// behind that end, so it shares the sync, and that call cannot be sent any sooner.
  void give_way(const ticket& leave, const attempt_outcome& outcome);
  /// Waits for the attempt's end to reach the disk, and then takes its calls off the wire. False if it did
  /// not.
  task<bool> see_stored(client& run, const call_group& calls, attempt_outcome& outcome);

  mailbox home_;
  const store::journal& journal_;
  attempt_sender sender_;
  accounts& books_;
  gateway::scheduler& scheduler_;
  /// The key of each call on the wire, and the equal calls that wait to share its answer.
  std::unordered_map<std::string, wait_list> on_the_wire_;
  /// By run and model.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<gathering>> gatherings_;
  std::optional<gateway::clock::time_point> next_dispatch_;
  bool dispatching_ = false;
  gateway::traffic traffic_;
};

}  // namespace understudy::gateway
