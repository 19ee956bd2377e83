#include "actors/coroutine_actor.hpp"

namespace understudy::actors {
namespace {

class gateway_host final : public coroutine_actor<gateway_actor> {
public:
  gateway_host(caf::actor_config& config, gateway::gateway_dependencies dependencies)
      : coroutine_actor{config}, dependencies_{dependencies} {}

  const char* name() const override { return "gateway"; }

  behavior_type make_behavior() override {
    gateway_.emplace(own_mailbox(), dependencies_);
    // CAF tries them in order, so the commonest come first.
    return {
        [](const wake_coroutine& wake) { wake.resume(); },
        [this](const make_call& request) { return reply_with(catch_errors(gateway_->answer(request.call))); },
        [this](open_run& request) { gateway_->open(std::move(request.terms)); },
        [this](const resume_batches& request) {
          gateway_->resume_batches(request.run, request.owner, request.route);
        },
        [this](const hold_run& request) { gateway_->hold(request.run); },
        [this](hold_all_runs) { gateway_->hold_all(); },
        [this](const close_run& request) {
          gateway_->close(request.run, request.removed);
          return ack{};
        },
        [this](const announce_work& work) { gateway_->announce(work.run, work.notice); },
        [this](const get_activity& query) { return gateway_->activity(query.run); },
        [this](read_traffic) { return traffic_reading{gateway_->traffic()}; },
        [this](make_live_call& request) { start(answer_live(std::move(request))); },
    };
  }

  void on_exit() override {
    coroutine_actor::on_exit();
    gateway_.reset();
  }

private:
  task<> answer_live(make_live_call request) {
    request.done(co_await catch_errors(gateway_->answer_live(request.terms, request.call)));
  }

  static task<gateway::call_result> catch_errors(task<gateway::call_result> answering) try {
    co_return co_await answering;
  } catch (const std::exception& error) {
    co_return unexpected{gateway::call_failure{gateway::call_failure::scope::run, error.what()}};
  }

  gateway::gateway_dependencies dependencies_;
  std::optional<gateway::call_gateway> gateway_;
};

}  // namespace

gateway_actor spawn_gateway(caf::actor_system& system, gateway::gateway_dependencies dependencies) {
  // A call holds its slot while it waits for this actor, which therefore must not wait behind consumers.
  // Because it is detached, shutdown waits until every handle to it is dropped.
  return system.spawn<gateway_host, caf::detached>(dependencies);
}

}  // namespace understudy::actors
