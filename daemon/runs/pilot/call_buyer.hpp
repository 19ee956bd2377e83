#pragma once

#include <chrono>
#include <map>
#include <memory>

#include "actors/engine.hpp"
#include "daemon/runs/pilot/calibration.hpp"

namespace understudy::daemon {

/// Sends a pilot's calls and times them. Its coroutines all run on the thread that calls `deliver_results`.
class call_buyer {
public:
  /// `timings` are added to, and must outlive it.
  call_buyer(const actors::engine& engine, const actors::live_account& account, pilot_timings& timings);
  call_buyer(const call_buyer&) = delete;
  call_buyer& operator=(const call_buyer&) = delete;
  /// Calls that have not been sent by then never are.
  ~call_buyer();

  /// A model's first call is sent alone and is not timed, since it may have to load the model, and since it
  /// fills the provider's prompt cache.
  task<gateway::call_result> buy(gateway::call call);

  bool is_idle() const { return calls_under_way_ == 0; }
  /// Waits a moment for results, and resumes the coroutines that wait for them.
  void deliver_results();

private:
  using clock = std::chrono::steady_clock;
  struct inbox;

  struct model_state {
    std::size_t in_flight_max = 0;
    std::size_t under_way = 0;
    bool has_answered = false;
    wait_list after_first_call;
    /// Up to when its timing has been counted.
    clock::time_point counted_until;
  };

  void count_time(const std::string& model);
  void on_result(const std::string& model, const gateway::call_result& result);

  const actors::engine& engine_;
  const actors::live_account& account_;
  pilot_timings& timings_;
  std::shared_ptr<inbox> inbox_;
  std::map<std::string, model_state> models_;
  std::size_t calls_under_way_ = 0;
};

}  // namespace understudy::daemon
