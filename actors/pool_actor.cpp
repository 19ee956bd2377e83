#include <spdlog/spdlog.h>

#include <list>
#include <map>
#include <set>

#include "actors/coroutine_actor.hpp"
#include "core/text.hpp"

namespace understudy::actors {
namespace {

/// Names and errors from workers are cut to this length.
constexpr std::size_t worker_text_bytes_max = 300;

class pool_host final : public coroutine_actor<pool_actor> {
public:
  pool_host(caf::actor_config& config, store::journal* journal, unsigned evaluators)
      : coroutine_actor{config}, journal_{*journal} {
    while (slots_.size() < evaluators) {
      slots_.push_back(
          std::make_shared<evaluator_slot>(evaluator_slot{.local = spawn_evaluator(system(), journal_)}));
    }
  }

  const char* name() const override { return "pool"; }

  behavior_type make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) { remove_worker(down.source); });
    return {
        [](const wake_coroutine& wake) { wake.resume(); },
        [this](score_texts& request) { return reply_with(score(std::move(request))); },
        [this](compute_value& request) { return reply_with(run_locally(std::move(request))); },
        [this](run_program& request) { return reply_with(run_exclusively(std::move(request))); },
        [this](join_atom, const std::string& worker) {
          register_worker(printable(abbreviate(worker, worker_text_bytes_max)));
        },
        [this](scored_atom, const std::string& reply) {
          if (const auto slot = slot_of(sender()); slot && slot->on_reply) {
            std::exchange(slot->on_reply, nullptr)(parse_json(reply).value_or(nullptr));
          }
        },
        [this](list_workers) { return computed{describe_workers()}; },
    };
  }

  void on_exit() override {
    coroutine_actor::on_exit();
    for (const auto& slot : std::exchange(slots_, {})) {
      if (slot->local) {
        caf::anon_send_exit(slot->local, caf::exit_reason::kill);
      }
    }
  }

private:
  /// One evaluator, which is either `local` or `remote`.
  struct evaluator_slot {
    evaluator_actor local;
    remote_evaluator remote;
    std::string worker;
    bool is_busy = false;
    /// The digests of the models that the worker could not use.
    std::set<std::string> declined;
    std::function<void(json)> on_reply;
    std::size_t texts_scored = 0;

    bool accepts(const std::optional<std::string>& model) const {
      return !is_busy && (local || (model && !declined.contains(*model)));
    }
  };
  using slot_ptr = std::shared_ptr<evaluator_slot>;

  struct waiter {
    /// The digest of the model that it needs. Without one, it cannot go to a worker.
    std::optional<std::string> model;
    std::function<void(slot_ptr)> resume;
  };

  /// Its length is bounded by the run's window of active units.
  struct run_queue {
    std::optional<std::string> run;
    std::list<waiter> waiters;
  };

  /// Waits for an idle evaluator, and marks it busy until `release`.
  task<slot_ptr> acquire(std::optional<std::string> run, std::optional<std::string> model) {
    for (const auto& slot : slots_) {
      if (slot->accepts(model)) {
        slot->is_busy = true;
        co_return slot;
      }
    }
    auto queue = std::ranges::find(queues_, run, &run_queue::run);
    if (queue == queues_.end()) {
      queue = queues_.insert(queues_.end(), {std::move(run)});
    }
    oneshot<slot_ptr> assigned;
    // Through the mailbox, so that no coroutine resumes while `release` is changing the queues.
    queue->waiters.push_back({std::move(model), own_mailbox().resolver(assigned)});
    co_return co_await assigned;
  }

  /// Passes the evaluator on to the next request that it accepts, taking the runs in rotation.
  void release(const slot_ptr& slot) {
    slot->is_busy = false;
    for (auto queue = queues_.begin(); queue != queues_.end(); ++queue) {
      const auto next =
          std::ranges::find_if(queue->waiters, [&](const waiter& each) { return slot->accepts(each.model); });
      if (next != queue->waiters.end()) {
        slot->is_busy = true;
        next->resume(slot);
        queue->waiters.erase(next);
        queues_.splice(queues_.end(), queues_, queue);
        if (queues_.back().waiters.empty()) {
          queues_.pop_back();
        }
        return;
      }
    }
  }

  template <class Request>
  task<computed> run_locally(Request request, slot_ptr slot = nullptr) try {
    if (!slot) {
      slot = co_await acquire(request.from.run, std::nullopt);
    }
    auto result = co_await ask<computed>(slot->local, std::move(request));
    release(slot);
    co_return result;
  } catch (...) {
    co_return computed{unexpected{std::current_exception()}};
  }

  /// Equal requests wait for the first and then find its result cached. If they ran concurrently, a program
  /// that is not deterministic could give them different results, and a replay would diverge.
  task<computed> run_exclusively(run_program request) {
    const auto key = request.key;
    while (running_programs_.contains(key)) {
      co_await running_programs_.at(key).join();
    }
    running_programs_.try_emplace(key);
    auto result = co_await run_locally(std::move(request));
    running_programs_.extract(key).mapped().wake_all();
    co_return result;
  }

  task<computed> score(score_texts request) try {
    const auto& job = *request.job;
    // A metric without a model is too cheap to send to a worker.
    const auto model = job.evaluator->digest.empty() ? std::nullopt : std::optional{job.evaluator->digest};
    auto results = job.stored(journal_.latest());
    const auto missing = model ? job.missing_from(results) : evaluation{};
    while (!request.from.alive.expired() && (!model || !missing.texts.empty())) {
      const auto slot = co_await acquire(request.from.run, model);
      if (slot->local) {
        co_return co_await run_locally(request, slot);
      }
      if (auto fresh = co_await score_remotely(slot, missing)) {
        co_await own_mailbox().commit(journal_, job.fill_in(results, std::move(*fresh)));
        break;
      }
    }
    co_return computed{json(std::move(results))};
  } catch (...) {
    co_return computed{unexpected{std::current_exception()}};
  }

  /// Returns nothing if the worker is lost or declines, so that another evaluator has to do the job.
  task<std::optional<json::array_t>> score_remotely(slot_ptr slot, const evaluation& job) {
    if (!slot_of(slot->remote.address())) {
      co_return std::nullopt;
    }
    oneshot<json> replied;
    slot->on_reply = replied.resolver();
    send(slot->remote, score_atom::value,
         to_text({{"recipe", job.evaluator->recipe},
                  {"digest", job.evaluator->digest},
                  {"texts", job.texts},
                  {"references", job.references}}));
    const auto reply = co_await replied;
    std::optional<json::array_t> results;
    if (reply.is_array() && reply.size() == job.texts.size()) {
      slot->texts_scored += reply.size();
      results = reply.get<json::array_t>();
    } else {
      slot->declined.insert(job.evaluator->digest);
    }
    if (!results && !reply.is_null()) {
      spdlog::warn("worker {} cannot use {}. {}", slot->worker, job.evaluator->description,
                   printable(abbreviate(to_display_string(reply), worker_text_bytes_max)));
    }
    if (slot_of(slot->remote.address())) {
      release(slot);
    }
    co_return results;
  }

  slot_ptr slot_of(const caf::actor_addr& remote) const {
    const auto slot = std::ranges::find_if(
        slots_, [&](const slot_ptr& each) { return each->remote && each->remote.address() == remote; });
    return slot == slots_.end() ? nullptr : *slot;
  }

  bool has_worker(const std::string& worker) const {
    return std::ranges::count(slots_, worker, &evaluator_slot::worker) > 0;
  }

  /// Remote evaluators are tried first, to leave this machine's cores to its calls.
  void register_worker(std::string worker) {
    if (!current_sender()) {
      return;
    }
    if (!has_worker(worker)) {
      spdlog::info("worker {} has joined", worker);
    }
    slots_.push_front(std::make_shared<evaluator_slot>(evaluator_slot{
        .remote = caf::actor_cast<remote_evaluator>(current_sender()), .worker = std::move(worker)}));
    monitor(slots_.front()->remote);
    release(slots_.front());
  }

  void remove_worker(const caf::actor_addr& remote) {
    if (const auto slot = slot_of(remote)) {
      slots_.remove(slot);
      if (!has_worker(slot->worker)) {
        spdlog::warn("worker {} has gone, and others will do its work", slot->worker);
      }
      if (slot->on_reply) {
        std::exchange(slot->on_reply, nullptr)(nullptr);
      }
    }
  }

  json describe_workers() const {
    std::map<std::string, std::pair<std::size_t, std::size_t>> by_name;
    for (const auto& slot : slots_) {
      if (slot->remote) {
        auto& [evaluators, texts] = by_name[slot->worker];
        ++evaluators;
        texts += slot->texts_scored;
      }
    }
    auto list = json::array();
    for (const auto& [worker, counts] : by_name) {
      list.push_back({{"name", worker}, {"evaluators", counts.first}, {"texts", counts.second}});
    }
    return list;
  }

  store::journal& journal_;
  std::list<slot_ptr> slots_;
  /// The run at the front is served next.
  std::list<run_queue> queues_;
  /// By `run_program::key`, each with the equal requests that wait for it.
  std::map<std::string, wait_list> running_programs_;
};

}  // namespace

pool_actor spawn_pool(caf::actor_system& system, store::journal& journal, unsigned evaluators) {
  return system.spawn<pool_host>(&journal, evaluators);
}

}  // namespace understudy::actors
