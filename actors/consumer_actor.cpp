#include "actors/group_progress.hpp"
#include "actors/unit_context.hpp"

namespace understudy::actors {
namespace {

/// One member of a group or of a round, such as a simulated person. Its units run concurrently.
class consumer_host final : public coroutine_actor<consumer_actor> {
public:
  consumer_host(caf::actor_config& config, services shared, run_actor run,
                std::shared_ptr<const run_plan> plan, std::vector<assignment> work)
      : coroutine_actor{config},
        environment_{
            consumer_environment{*this, own_mailbox(), std::move(shared), std::move(run), std::move(plan)}},
        work_{std::move(work)} {}

  const char* name() const override { return "consumer"; }

  behavior_type make_behavior() override {
    units_left_ = work_.size();
    for (auto& work : std::exchange(work_, {})) {
      start(run_and_report(std::move(work)));
    }
    return {[](const wake_coroutine& wake) { wake.resume(); }};
  }

  void on_exit() override {
    coroutine_actor::on_exit();
    environment_.reset();
  }

private:
  task<> run_and_report(assignment work) {
    try {
      co_await run_unit(*environment_, std::move(work));
    } catch (const unit_parked& parked) {
      // Room in a batch may come long before any batch ends, so that wait takes precedence.
      parked_for_ = parked_for_ == any_batch ? any_batch : parked.batch;
    } catch (const std::exception& error) {
      send(environment_->run, fail_run{error.what()});
    }
    if (--units_left_ == 0) {
      co_await finish();
    }
  }

  task<> finish() try {
    if (parked_for_) {
      co_await ask<ack>(environment_->run, park_consumer{*parked_for_});
    }
    quit();
  } catch (const std::exception&) {
    quit();
  }

  std::optional<consumer_environment> environment_;
  std::vector<assignment> work_;
  std::size_t units_left_ = 0;
  std::optional<std::string> parked_for_;
};

}  // namespace

consumer_actor spawn_consumer(caf::actor_system& system, services shared, run_actor run,
                              std::shared_ptr<const run_plan> plan, std::vector<assignment> work) {
  return system.spawn<consumer_host>(std::move(shared), std::move(run), std::move(plan), std::move(work));
}

}  // namespace understudy::actors
