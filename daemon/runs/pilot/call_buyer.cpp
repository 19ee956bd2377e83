#include "daemon/runs/pilot/call_buyer.hpp"

#include <condition_variable>
#include <mutex>

#include "actors/unit_calls.hpp"

namespace understudy::daemon {

/// The gateway's thread leaves work here. It may outlive the buyer.
struct call_buyer::inbox {
  std::mutex mutex;
  std::condition_variable filled;
  std::vector<std::function<void()>> deliveries;
};

call_buyer::call_buyer(const actors::engine& engine, const actors::live_account& account,
                       pilot_timings& timings)
    : engine_{engine}, account_{account}, timings_{timings}, inbox_{std::make_shared<inbox>()} {}

call_buyer::~call_buyer() {
  engine_.drop_waiting_calls(account_);
}

task<gateway::call_result> call_buyer::buy(gateway::call call) {
  const auto name = call.model;
  auto& model = models_[name];
  model.in_flight_max = actors::route_of(*account_.plan, call).provider.in_flight_max;
  while (!model.has_answered && model.under_way > 0) {
    co_await model.after_first_call.join();
  }
  count_time(name);
  ++model.under_way;
  ++calls_under_way_;
  oneshot<gateway::call_result> answered;
  // A batch could take a day. Its answers have the same keys.
  if (std::exchange(call.request.in_batch, false)) {
    // The pilot must measure what the batch will use: a schema in each call, and no cached conversation.
    call.request.chat.step.reset();
    call.request.chat.is_schema_optional = false;
  }
  engine_.submit(
      account_, std::move(call),
      [this, name, inbox = inbox_, resolve = answered.resolver()](const gateway::call_result& result) {
        const std::scoped_lock lock{inbox->mutex};
        inbox->deliveries.emplace_back([this, name, resolve, result] {
          on_result(name, result);
          resolve(result);
          models_.at(name).after_first_call.wake_all();
        });
        inbox->filled.notify_one();
      });
  co_return co_await answered;
}

void call_buyer::deliver_results() {
  std::unique_lock lock{inbox_->mutex};
  inbox_->filled.wait_for(lock, std::chrono::milliseconds{200}, [&] { return !inbox_->deliveries.empty(); });
  const auto deliveries = std::exchange(inbox_->deliveries, {});
  lock.unlock();
  for (const auto& deliver : deliveries) {
    deliver();
  }
}

void call_buyer::count_time(const std::string& model) {
  auto& state = models_.at(model);
  const auto now = clock::now();
  const std::chrono::duration<double> passed = now - std::exchange(state.counted_until, now);
  if (state.has_answered && state.under_way > 0) {
    auto& timing = timings_[model];
    timing.busy_seconds += passed.count();
    timing.latency_seconds +=
        passed.count() * static_cast<double>(std::min(state.under_way, state.in_flight_max));
  }
}

void call_buyer::on_result(const std::string& model, const gateway::call_result& result) {
  count_time(model);
  auto& state = models_.at(model);
  --state.under_way;
  --calls_under_way_;
  if (result && std::exchange(state.has_answered, true)) {
    timings_[model].nominal_seconds += gateway::nominal_seconds(result->usage);
  }
}

}  // namespace understudy::daemon
