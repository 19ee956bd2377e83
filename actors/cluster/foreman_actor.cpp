#include <spdlog/spdlog.h>

#include <list>

#include "actors/coroutine_actor.hpp"
#include "core/text.hpp"

namespace understudy::actors {
namespace {

constexpr std::size_t worker_words_bytes_max = 300;

class foreman_host final : public coroutine_actor<foreman_actor> {
public:
  foreman_host(caf::actor_config& config, services shared)
      : coroutine_actor{config}, journal_{shared.journal} {
    for (auto& evaluator : shared.evaluators) {
      hands_.push_back(std::make_shared<hand>(hand{.local = std::move(evaluator)}));
    }
  }

  const char* name() const override { return "foreman"; }

  behavior_type make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) { lose(down.source); });
    return {
        [this](join_atom, const std::string& worker) {
          hire(printable(abbreviate(worker, worker_words_bytes_max)));
        },
        [this](scored_atom, const std::string& reply) {
          if (const auto from = hand_at(caf::actor_cast<caf::actor_addr>(current_sender()));
              from && from->on_reply) {
            std::exchange(from->on_reply, nullptr)(parse_json(reply).value_or(nullptr));
          }
        },
        [this](score_texts& order) { return reply_with(score(std::move(order))); },
        [this](list_workers) { return computed{describe_workers()}; },
        [](const continuation& step) { step.work(); },
    };
  }

  void on_exit() override {
    coroutine_actor::on_exit();
    hands_.clear();
  }

private:
  /// One evaluator, here or on a worker.
  struct hand {
    evaluator_actor local;
    remote_evaluator remote;
    std::string worker;
    bool is_busy = false;
    /// The digests of the models that it could not use.
    std::set<std::string> declined;
    std::function<void(json)> on_reply;
    std::size_t texts = 0;
  };
  using hand_ptr = std::shared_ptr<hand>;

  hand_ptr hand_at(const caf::actor_addr& address) const {
    const auto found = std::ranges::find_if(
        hands_, [&](const hand_ptr& each) { return each->remote && each->remote.address() == address; });
    return found == hands_.end() ? nullptr : *found;
  }

  bool has_worker(const std::string& worker) const {
    return std::ranges::count(hands_, worker, &hand::worker) > 0;
  }

  /// Workers stand first, to leave this machine's cores to its calls.
  void hire(std::string worker) {
    if (!current_sender()) {
      return;
    }
    if (!has_worker(worker)) {
      spdlog::info("worker {} has joined", worker);
    }
    hands_.push_front(std::make_shared<hand>(
        hand{.remote = caf::actor_cast<remote_evaluator>(current_sender()), .worker = std::move(worker)}));
    monitor(hands_.front()->remote);
    assign();
  }

  void lose(const caf::actor_addr& address) {
    if (const auto gone = hand_at(address)) {
      hands_.remove(gone);
      if (!has_worker(gone->worker)) {
        spdlog::warn("worker {} has gone, and others will do its work", gone->worker);
      }
      if (gone->on_reply) {
        std::exchange(gone->on_reply, nullptr)(nullptr);
      }
    }
  }

  void assign() {
    for (const auto& each : hands_) {
      const auto next = each->is_busy ? waiting_.end() : std::ranges::find_if(waiting_, [&](const auto& job) {
        return !each->declined.contains(job.first);
      });
      if (next != waiting_.end()) {
        each->is_busy = true;
        next->second(each);
        waiting_.erase(next);
      }
    }
  }

  task<computed> score(score_texts order) try {
    auto results = order.job->stored(journal_.latest());
    const auto missing = std::make_shared<const evaluation>(order.job->lacking(results));
    for (bool is_done = missing->texts.empty(); !is_done && !order.wanted.expired();) {
      oneshot<hand_ptr> assigned;
      // Through the mailbox, so that no job goes on while `assign` is in its lists.
      waiting_.emplace_back(missing->by->digest, own_mailbox().resolver(assigned));
      assign();
      const auto worker = co_await assigned;
      auto fresh =
          co_await (worker->local ? do_here(worker, missing, order.wanted) : send_out(worker, missing));
      worker->is_busy = false;
      assign();
      if (!fresh.value) {
        co_return fresh;
      }
      is_done = !fresh.value->is_null();
      if (is_done) {
        co_await own_mailbox().commit(journal_,
                                      order.job->fill_in(results, fresh.value->get<json::array_t>()));
      }
    }
    co_return computed{json(std::move(results))};
  } catch (...) {
    co_return computed{unexpected{std::current_exception()}};
  }

  task<computed> do_here(const hand_ptr& here, std::shared_ptr<const evaluation> job,
                         std::weak_ptr<const void> wanted) {
    return ask<computed>(
        here->local,
        compute_value{[job = std::move(job)] { return json(job->by->evaluate(job->texts, job->references)); },
                      std::move(wanted)});
  }

  /// Gives null if somebody else has to do it.
  task<computed> send_out(hand_ptr to, std::shared_ptr<const evaluation> job) {
    if (!hand_at(to->remote.address())) {
      co_return computed{};
    }
    oneshot<json> replied;
    to->on_reply = replied.resolver();
    send(to->remote, score_atom::value,
         to_text({{"recipe", job->by->recipe},
                  {"digest", job->by->digest},
                  {"texts", job->texts},
                  {"references", job->references}}));
    auto reply = co_await replied;
    if (reply.is_array() && reply.size() == job->texts.size()) {
      to->texts += reply.size();
      co_return computed{std::move(reply)};
    }
    if (!reply.is_null()) {
      spdlog::warn("worker {} cannot use {}. {}", to->worker, job->by->description,
                   printable(abbreviate(to_display_string(reply), worker_words_bytes_max)));
    }
    to->declined.insert(job->by->digest);
    co_return computed{};
  }

  json describe_workers() const {
    std::map<std::string, std::pair<std::size_t, std::size_t>> by_name;
    for (const auto& each : hands_) {
      if (each->remote) {
        auto& [evaluators, texts] = by_name[each->worker];
        ++evaluators;
        texts += each->texts;
      }
    }
    auto list = json::array();
    for (const auto& [worker, counts] : by_name) {
      list.push_back({{"name", worker}, {"evaluators", counts.first}, {"texts", counts.second}});
    }
    return list;
  }

  store::journal& journal_;
  std::list<hand_ptr> hands_;
  /// Each job's model, and how it is handed its evaluator. Runs bound the jobs by their units at work.
  std::list<std::pair<std::string, std::function<void(hand_ptr)>>> waiting_;
};

}  // namespace

foreman_actor spawn_foreman(caf::actor_system& system, services shared) {
  return system.spawn<foreman_host>(std::move(shared));
}

}  // namespace understudy::actors
