#include "gateway/gateway.hpp"

#include "gateway/answer_key.hpp"

namespace understudy::gateway {

call_gateway::call_gateway(const mailbox& home, gateway_dependencies world)
    : home_{home},
      journal_{world.journal},
      dispatcher_{home, world, books_, scheduler_},
      batches_{home, world, books_, scheduler_} {
  // Both draw on the same budgets, so each may be waiting for what the other holds.
  dispatcher_.on_run_quiet = [this] { batches_.announce_room_soon(); };
  dispatcher_.is_in_batch = [this](const std::string& key) { return batches_.holds(key); };
  batches_.on_settled = [this] { dispatcher_.dispatch(); };
}

void call_gateway::open(run_terms terms) {
  const auto& plan = *terms.plan;
  auto& run = books_.of_run(plan.id);
  run.account->funds.set_limit(terms.limits.budget);
  run.account->calls.set_limit(terms.limits.calls_max);
  run.account->on_pause = std::move(terms.on_pause);
  run.account->open = !stopping_;
  run.account->payer = terms.paid_by_run.empty() ? nullptr : books_.of_run(terms.paid_by_run).account;
  run.on_batch_end = std::move(terms.on_batch_end);
  run.closed = false;
  run.notice.clear();
  // A conversation may have been planned before the last edit of the settings.
  if (plan.settings_read_at >= settings_read_at_) {
    settings_read_at_ = plan.settings_read_at;
    books_.set_daily_budget(plan.daily_budget);
  }

  for (const auto& [model, route] : plan.routes) {
    // Guests have their provider's new key and address too.
    for (const auto& [other, calls] : run.queues) {
      if (!plan.routes.contains(other) && calls->route &&
          calls->route->name.provider == route->name.provider) {
        auto renewed = std::make_shared<gateway::route>(*calls->route);
        renewed->provider = route->provider;
        renewed->api_key = route->api_key;
        connect(run, renewed, terms.proven);
      }
    }
    connect(run, route, terms.proven);
    batches_.open(plan.id, plan.owner, route);
  }
  run.until_resumed.wake_all();
  dispatcher_.dispatch();
}

void call_gateway::connect(client& run, const std::shared_ptr<const gateway::route>& route, bool proven) {
  auto& calls = run.queues[route->name.text()];
  if (!calls) {
    calls = std::make_shared<gateway::scheduler::queue>(gateway::scheduler::queue{run.account});
  }
  calls->record = {calls->record.answers + 1, proven};
  scheduler_.connect(*calls, route);
}

void call_gateway::take_up_batches(const std::string& run, uid_t owner,
                                   const std::shared_ptr<const gateway::route>& route) {
  batches_.open(run, owner, route);
}

void call_gateway::hold(const std::string& run) {
  books_.of_run(run).account->open = false;
}

void call_gateway::close(const std::string& run, bool removed) {
  auto& leaving = books_.of_run(run);
  leaving.account->open = false;
  leaving.account->on_pause = nullptr;
  leaving.on_batch_end = nullptr;
  leaving.closed = true;
  leaving.kept = leaving.kept && !removed;
  leaving.notice.clear();
  for (const auto& [model, calls] : leaving.queues) {
    // It holds the key.
    calls->route = nullptr;
    scheduler_.abandon(calls);
  }
  leaving.until_resumed.wake_all();
  batches_.close(run);
}

void call_gateway::hold_all() {
  stopping_ = true;
  for (auto& [id, run] : books_.runs()) {
    run.account->open = false;
    if (!run.live_terms.expired()) {
      give_up(id, {pause_reason::user, std::string{daemon_is_stopping}});
    }
  }
}

void call_gateway::give_up(const std::string& account, pause_cause cause) {
  books_.of_run(account).given_up = std::move(cause);
  close(account, false);
}

void call_gateway::announce(const std::string& run, std::weak_ptr<const std::string> notice) {
  books_.of_run(run).other_work.push_back(std::move(notice));
}

run_activity call_gateway::activity(const std::string& run) {
  if (run.empty()) {
    return {dispatcher_.calls_on_the_wire() + batches_.being_submitted()};
  }
  const auto found = books_.runs().find(run);
  if (found == books_.runs().end()) {
    return {};
  }
  auto& asked = found->second;
  if (asked.account->waits_for_the_day && asked.in_flight == 0) {
    return {0, "Waiting for what is reserved of usd_per_day to be settled."};
  }
  std::erase_if(asked.other_work, [](const auto& notice) { return notice.expired(); });
  const auto other_work = asked.other_work.empty() ? nullptr : asked.other_work.front().lock();
  return {asked.in_flight, asked.notice.empty() && other_work ? *other_work : asked.notice};
}

gateway::traffic call_gateway::traffic() {
  auto readings = dispatcher_.traffic();
  for (const auto& [id, run] : books_.runs()) {
    for (const auto& [model, calls] : run.queues) {
      readings[model].waiting += calls->waiting.size();
      readings[model].in_flight += calls->in_flight;
    }
  }
  return readings;
}

std::shared_ptr<const call> call_gateway::routed(client& run, const call& order) {
  if (order.model_override && !(run.queues.contains(order.model) && run.queues.at(order.model)->route)) {
    connect(run, order.model_override, false);
  }
  auto made = std::make_shared<call>(order);
  made->route = run.queues.at(order.model)->route;
  made->use.key = answer_key(journal_.latest(), *made->route, order);
  return made;
}

task<call_result> call_gateway::answer(std::shared_ptr<const call> asked) {
  auto& run = books_.of_run(asked->run);
  // If texts that were sent together fail, each tries alone, so that a bad one fails only its own unit.
  for (bool alone = !asked->request.is_embedding(); !run.closed; alone = true) {
    if (!asked->model_override && !run.queues.at(asked->model)->route) {
      // The account was closed, and has been opened again without this model.
      break;
    }
    const auto order = routed(run, *asked);
    co_await dispatcher_.wait_for_equal(*order);
    if (auto stored = journal_.latest().answer(order->use.key)) {
      const auto doubt = doubt_about(*stored, *order->route);
      if (!doubt) {
        co_return co_await reuse(run, *order, std::move(*stored));
      }
      if (!run.closed) {
        run.account->pause({pause_reason::provider, *doubt});
        co_await run.until_resumed.join();
      }
    } else if (auto parked = batches_.take(run, *order)) {
      co_return unexpected{std::move(*parked)};
    } else if (!alone) {
      co_await dispatcher_.deliver_with_others(run, order);
    } else if (auto result = co_await dispatcher_.deliver(run, {order})) {
      co_return std::move(*result);
    }
  }
  co_return unexpected{
      run.given_up ? call_failure{call_failure::scope::run, run.given_up->message, run.given_up->reason}
                   : call_failure{call_failure::scope::run, "The run has ended."}};
}

task<call_result> call_gateway::answer_live(std::shared_ptr<const run_terms> terms,
                                            std::shared_ptr<const call> order) {
  if (stopping_) {
    co_return unexpected{
        call_failure{call_failure::scope::run, std::string{daemon_is_stopping}, pause_reason::user}};
  }
  auto& account = books_.of_run(order->run);
  if (account.closed || account.live_terms.lock() != terms) {
    account.live_terms = terms;
    account.account->is_shared_by_clients = true;
    auto own = *terms;
    // Not at once, since the scheduler may be in the middle of its queues.
    own.on_pause = [this, id = order->run](const pause_cause& cause) {
      home_.post([this, id, cause] { give_up(id, cause); });
    };
    open(std::move(own));
  }
  co_return co_await answer(std::move(order));
}

task<call_answer> call_gateway::reuse(client& run, const call& order, store::answer_record stored) {
  const bool is_reused = run.kept && !journal_.latest().has_call(order.run, order.unit, order.use.key);
  store::transaction entry;
  const bool is_new_source = note_source(entry, run, *order.route, stored);
  if (is_reused) {
    auto use = order.use;
    use.reused = true;
    entry.put_call(order.run, order.unit, use).add(order.run, {.calls_reused = 1});
  }
  if (is_reused || is_new_source) {
    // If this fails, so will the unit's own commit, and that pauses the run.
    co_await home_.commit(journal_, std::move(entry.unsynced()));
  }
  co_return call_answer{std::move(stored.reply), stored.cost, stored.usage.value_or(token_usage{}),
                        is_reused};
}

}  // namespace understudy::gateway
