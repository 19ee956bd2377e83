#include "actors/engine.hpp"

#include <spdlog/spdlog.h>

#include <deque>
#include <mutex>
#include <thread>

#include "actors/cluster/node.hpp"
#include "core/error.hpp"
#include "gateway/sending/network_transport.hpp"

namespace understudy::actors {
namespace {

/// Enough to keep many workers busy.
constexpr std::size_t evaluations_pending_max = 128;

std::optional<store::transaction> revive_failed_units(const store::reader& journal, const std::string& run) {
  store::transaction changes;
  std::int64_t revived = 0;
  journal.for_each_unit(run, [&](std::string_view id, store::unit_record unit) {
    if (unit.state == store::unit_state::failed) {
      unit.state = store::unit_state::pending;
      unit.error.clear();
      changes.put_unit(run, id, unit);
      ++revived;
    }
  });
  changes.add(run, {.units_failed = -revived}).forget_progress(run);
  return revived > 0 ? std::optional{std::move(changes)} : std::nullopt;
}

}  // namespace

struct engine::parts {
  parts(std::unique_ptr<store::journal> opened, models::server_options options,
        const std::optional<config::cluster>& cluster)
      : config{cluster, tls_side::server}, journal{std::move(opened)}, transport{std::move(options)} {}

  ~parts() {
    for (const auto& [id, run] : runs) {
      stop(run);
    }
    stop(shared.gateway);
    stop(shared.evaluators);
    stop(shared.programs);
    system.await_all_actors_done();
  }

  template <class Actor>
  void stop(const Actor& actor) {
    const caf::scoped_actor self{system};
    self->send_exit(actor, caf::exit_reason::kill);
    self->wait_for(actor);
  }

  template <class Reply, caf::message_priority Priority = caf::message_priority::normal, class Actor,
            class Message>
  Reply request(const Actor& actor, Message message) {
    const caf::scoped_actor self{system};
    return wait_for<Reply>(self->request<Priority>(actor, caf::infinite, std::move(message)));
  }

  template <class Reply, class Response>
  Reply wait_for(Response response) {
    Reply answer;
    response.receive([&](Reply& reply) { answer = std::move(reply); },
                     [&](const caf::error& error) {
                       throw std::runtime_error{"An actor has stopped: " + system.render(error)};
                     });
    return answer;
  }

  /// The caller holds `command_mutex`. A run gets its actor with its first command.
  template <class Command>
  void send_command(const std::string& id, Command command) {
    if (!journal->latest().state_record(id)) {
      throw input_error{"Run {} has been removed.", id};
    }
    if (!runs.contains(id)) {
      runs.emplace(id, spawn_run(system, shared, id));
    }
    const auto outcome = request<command_result>(runs.at(id), std::move(command));
    if (outcome.error && outcome.is_store_error) {
      throw store::store_error{*outcome.error};
    }
    if (outcome.error) {
      throw input_error{"Run {}: {}", id, *outcome.error};
    }
  }

  // The journal's and the transport's threads call back into the system, so it is destroyed after them.
  node_config config;
  caf::actor_system system{config};
  std::unique_ptr<store::journal> journal;
  gateway::network_transport transport;

  services shared{*journal, spawn_gateway(system, {*journal, transport}),
                  spawn_pool(system, *journal, pool_size()), spawn_pool(system, *journal, pool_size())};
  std::mutex command_mutex;
  std::map<std::string, run_actor> runs;
  std::atomic<bool> has_abandoned_calls = false;
};

live_account::live_account(std::shared_ptr<const run_plan> account_plan, config::run_limits limits,
                           std::string paid_by_run)
    : plan{std::move(account_plan)},
      terms{std::make_shared<gateway::run_terms>(
          gateway::run_terms{.plan = plan, .limits = limits, .paid_by_run = std::move(paid_by_run)})} {}

engine::engine(std::unique_ptr<store::journal> journal, models::server_options local_models,
               const std::optional<config::cluster>& cluster)
    : parts_{std::make_unique<parts>(std::move(journal), std::move(local_models), cluster)} {
  if (cluster) {
    spdlog::info("workers may join on port {}", listen_for_workers(parts_->shared.evaluators, *cluster));
  }
}

engine::~engine() = default;

store::journal& engine::journal() const {
  return *parts_->journal;
}

void engine::start(std::shared_ptr<const run_plan> plan, const start_options& options) {
  const std::scoped_lock lock{parts_->command_mutex};
  const auto id = plan->id;
  parts_->send_command(
      id, start_run{std::move(plan), options,
                    options.retry_failed ? revive_failed_units(journal().latest(), id) : std::nullopt});
}

void engine::follow_batches(const std::string& run, uid_t owner, gateway::route route) const {
  caf::anon_send(parts_->shared.gateway,
                 resume_batches{run, owner, std::make_shared<gateway::route>(std::move(route))});
}

void engine::pause(const std::string& run, pause_cause cause) {
  const std::scoped_lock lock{parts_->command_mutex};
  parts_->send_command(run, pause_run{std::move(cause)});
}

void engine::cancel(const std::string& run) {
  const std::scoped_lock lock{parts_->command_mutex};
  parts_->send_command(run, cancel_run{});
}

void engine::remove(const std::string& run) {
  std::unique_lock lock{parts_->command_mutex};
  parts_->send_command(run, remove_run{});
  parts_->stop(parts_->runs.extract(run).mapped());
  lock.unlock();
  journal().reclaim_run(run);
}

std::size_t engine::prune() {
  const std::scoped_lock lock{parts_->command_mutex};
  for (const auto& run : journal().latest().runs()) {
    if (journal().latest().state_record(run.id).value().state == run_state::running ||
        activity(run.id).in_flight > 0) {
      throw input_error{"Run {} is at work, and may be about to use any answer. Pause it, or wait for it.",
                        run.id};
    }
  }
  return journal().prune();
}

std::vector<json> engine::evaluate(const std::vector<evaluation>& jobs) const {
  const caf::scoped_actor self{parts_->system};
  const auto alive = std::make_shared<ack>();
  const auto request_scores = [&](const evaluation& job) {
    return self->request(parts_->shared.evaluators, caf::infinite,
                         score_texts{{std::nullopt, alive}, std::make_shared<evaluation>(job)});
  };
  std::deque<decltype(request_scores(jobs.front()))> pending;
  std::vector<json> results;
  results.reserve(jobs.size());
  for (auto next = jobs.begin(); results.size() < jobs.size(); pending.pop_front()) {
    while (next != jobs.end() && pending.size() < evaluations_pending_max) {
      pending.push_back(request_scores(*next++));
    }
    auto outcome = parts_->wait_for<computed>(pending.front());
    if (!outcome.value) {
      std::rethrow_exception(outcome.value.error());
    }
    results.push_back(std::move(*outcome.value));
  }
  return results;
}

std::vector<gateway::call_result> engine::ask(const live_account& account, std::vector<gateway::call> calls,
                                              const text_watcher& watch) const {
  const auto waiting = std::make_shared<live_calls>(calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (watch) {
      calls[i].request.is_streamed_to_user = true;
      calls[i].on_text = [waiting](std::string text) { waiting->show(std::move(text)); };
    }
    submit(account, std::move(calls[i]),
           [waiting, i](gateway::call_result result) { waiting->finish(i, std::move(result)); });
  }
  return waiting->wait(watch, parts_->has_abandoned_calls);
}

void engine::submit(const live_account& account, gateway::call call,
                    std::function<void(gateway::call_result)> on_result) const {
  caf::anon_send(
      parts_->shared.gateway,
      make_live_call{account.terms, std::make_shared<gateway::call>(std::move(call)), std::move(on_result)});
}

void engine::drop_waiting_calls(const live_account& account) const {
  caf::anon_send(parts_->shared.gateway, close_run{account.plan->id});
}

json engine::workers() const {
  return parts_->request<computed>(parts_->shared.evaluators, list_workers{}).value.value();
}

gateway::run_activity engine::activity(const std::string& run) const {
  const auto& gateway = parts_->shared.gateway;
  // A running run may have thousands of messages queued at the gateway, so the query overtakes them. For any
  // other run, the gateway must first handle the message that stopped it.
  const auto state_record = journal().latest().state_record(run);
  return state_record && state_record->state == run_state::running
             ? parts_->request<gateway::run_activity, caf::message_priority::high>(gateway, get_activity{run})
             : parts_->request<gateway::run_activity>(gateway, get_activity{run});
}

gateway::traffic engine::traffic() const {
  return parts_->request<traffic_reading>(parts_->shared.gateway, read_traffic{}).by_model;
}

void engine::drain(const std::function<bool(std::size_t)>& keep_waiting) {
  caf::anon_send(parts_->shared.gateway, hold_all_runs{});
  for (auto left = activity("").in_flight; left > 0 && keep_waiting(left); left = activity("").in_flight) {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
  parts_->has_abandoned_calls = activity("").in_flight > 0;
}

}  // namespace understudy::actors
