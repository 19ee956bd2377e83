#include "actors/protocol.hpp"

namespace understudy::actors {
namespace {

class evaluator_host final : public evaluator_actor::base {
public:
  evaluator_host(caf::actor_config& config, store::journal* journal)
      : evaluator_actor::base{config}, journal_{*journal} {}

  const char* name() const override { return "evaluator"; }

  behavior_type make_behavior() override {
    return {
        [this](const score_texts& request) {
          return run_unless_expired(request.from, [&] { return json(request.job->perform(journal_)); });
        },
        [](const compute_value& request) { return run_unless_expired(request.from, request.work); },
        [this](const run_program& request) {
          return run_unless_expired(request.from, [&] { return run_cached(request); });
        },
    };
  }

private:
  static computed run_unless_expired(const request_origin& from, const std::function<json()>& work) try {
    return {from.alive.expired() ? json() : work()};
  } catch (...) {
    return {unexpected{std::current_exception()}};
  }

  json run_cached(const run_program& request) {
    auto result = journal_.latest().evaluation(request.key);
    if (result.is_null()) {
      result = request.work();
      cache_results(journal_, std::move(store::transaction{}.put_evaluation(request.key, result)));
    }
    return result;
  }

  store::journal& journal_;
};

}  // namespace

evaluator_actor spawn_evaluator(caf::actor_system& system, store::journal& journal) {
  return system.spawn<evaluator_host, caf::detached>(&journal);
}

}  // namespace understudy::actors
