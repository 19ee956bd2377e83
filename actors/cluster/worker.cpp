#include "actors/cluster/worker.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <thread>

#include "actors/cluster/node.hpp"
#include "core/text.hpp"

namespace understudy::actors {
namespace {

constexpr std::chrono::seconds time_between_tries{1};
/// A single broken handshake may only mean that the coordinator was stopping.
constexpr int broken_handshakes_max = 3;

std::string worker_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}/{}", host.data(), getpid());
}

class worker_evaluator final : public remote_evaluator::base {
public:
  worker_evaluator(caf::actor_config& config, coordinator_actor coordinator, evaluator_loader load)
      : remote_evaluator::base{config}, coordinator_{std::move(coordinator)}, load_{std::move(load)} {}

  const char* name() const override { return "evaluator"; }

  behavior_type make_behavior() override {
    send(coordinator_, join_atom::value, worker_name());
    return {[this](score_atom, const std::string& request) {
      send(coordinator_, scored_atom::value, to_text(score(request)));
    }};
  }

  void on_exit() override { coordinator_ = nullptr; }

private:
  json score(const std::string& text) try {
    const auto request = json::parse(text);
    const auto& recipe = request.at("recipe");
    auto& model = loaded_[text_at(recipe, "kind")];
    if (!model || model->digest != text_at(request, "digest")) {
      model = load_(recipe);
    }
    if (model->digest != text_at(request, "digest")) {
      throw std::runtime_error{"Its weights are not the coordinator's. Delete the older copy."};
    }
    return model->evaluate(request.at("texts").get<std::vector<std::string>>(),
                           request.at("references").get<std::vector<std::string>>());
  } catch (const std::exception& error) {
    spdlog::warn("declined some work. {}", printable(error.what()));
    return error.what();
  }

  coordinator_actor coordinator_;
  evaluator_loader load_;
  /// One model of each kind stays loaded.
  std::map<std::string, shared_evaluator> loaded_;
};

void serve_until_lost(caf::actor_system& system, const coordinator_actor& coordinator, unsigned count,
                      const evaluator_loader& load) {
  const caf::scoped_actor self{system};
  self->monitor(coordinator);
  std::vector<remote_evaluator> evaluators;
  while (evaluators.size() < count) {
    evaluators.push_back(system.spawn<worker_evaluator, caf::detached>(coordinator, load));
  }
  self->receive([](const caf::down_msg&) {});
  for (const auto& each : evaluators) {
    self->send_exit(each, caf::exit_reason::kill);
  }
}

}  // namespace

void run_worker(const config::cluster& cluster, unsigned evaluators, const evaluator_loader& load) {
  node_config config{cluster, tls_side::client};
  caf::actor_system system{config};
  const auto address = fmt::format("{}:{}", cluster.host, cluster.port);
  bool has_warned = false;
  for (int broken_handshakes = 0; broken_handshakes < broken_handshakes_max;
       std::this_thread::sleep_for(time_between_tries)) {
    const auto coordinator = connect_to_coordinator(system, cluster);
    broken_handshakes = !coordinator && coordinator.error() == caf::sec::disconnect_during_handshake
                            ? broken_handshakes + 1
                            : 0;
    if (coordinator) {
      spdlog::info("working for {}", address);
      serve_until_lost(system, *coordinator, evaluators > 0 ? evaluators : core_count(), load);
      has_warned = false;
    } else if (!std::exchange(has_warned, true)) {
      spdlog::warn("cannot join {}, and will keep trying", address);
    }
  }
  throw std::runtime_error{
      fmt::format("{} has refused this worker. Its certificates must come from the same `understudy cluster "
                  "init` as the coordinator's.",
                  address)};
}

}  // namespace understudy::actors
