#include "actors/coroutine_actor.hpp"

namespace understudy::actors {
namespace {

class gateway_host final : public coroutine_actor<gateway_actor> {
public:
  gateway_host(caf::actor_config& config, gateway::gateway_dependencies world)
      : coroutine_actor{config}, world_{world} {}

  const char* name() const override { return "gateway"; }

  behavior_type make_behavior() override {
    gateway_.emplace(own_mailbox(), world_);
    // CAF tries them in order, so the commonest come first.
    return {
        [](const continuation& step) { step.work(); },
        [this](const make_call& question) { return reply_with(guarded(gateway_->answer(question.order))); },
        [this](open_run& order) { gateway_->open(std::move(order.terms)); },
        [this](const take_up_batches& order) {
          gateway_->take_up_batches(order.run, order.owner, order.route);
        },
        [this](const hold_run& order) { gateway_->hold(order.run); },
        [this](hold_all_runs) { gateway_->hold_all(); },
        [this](const close_run& order) {
          gateway_->close(order.run, order.removed);
          return ack{};
        },
        [this](const announce_work& work) { gateway_->announce(work.run, work.notice); },
        [this](const get_activity& query) { return gateway_->activity(query.run); },
        [this](read_traffic) { return traffic_reading{gateway_->traffic()}; },
        [this](make_live_call& question) { start(answer_live(std::move(question))); },
    };
  }

  void on_exit() override {
    coroutine_actor::on_exit();
    gateway_.reset();
  }

private:
  task<> answer_live(make_live_call question) {
    question.done(co_await guarded(gateway_->answer_live(question.terms, question.order)));
  }

  static task<gateway::call_result> guarded(task<gateway::call_result> answering) try {
    co_return co_await answering;
  } catch (const std::exception& error) {
    co_return unexpected{gateway::call_failure{gateway::call_failure::scope::run, error.what()}};
  }

  gateway::gateway_dependencies world_;
  std::optional<gateway::call_gateway> gateway_;
};

}  // namespace

gateway_actor spawn_gateway(caf::actor_system& system, gateway::gateway_dependencies world) {
  // A call holds its slot while it waits for this actor, which therefore must not wait behind consumers.
  // The system's end then waits for every handle to it to be dropped.
  return system.spawn<gateway_host, caf::detached>(world);
}

}  // namespace understudy::actors
