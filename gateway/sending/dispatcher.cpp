#include "gateway/sending/dispatcher.hpp"

#include <spdlog/spdlog.h>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::gateway {
namespace {

constexpr std::chrono::milliseconds gathering_time{20};
/// Within what every provider takes in one request.
constexpr std::size_t gathered_texts_max = 96;
constexpr std::size_t gathered_bytes_max = 100'000;

/// Up to a quarter longer, so that calls which failed together do not return together.
gateway::clock::duration jittered(gateway::clock::duration delay, const call& order, int failures) {
  return delay + delay * static_cast<int>(seeded_number(failures, {order.use.key}) % 256) / 1024;
}

}  // namespace

task<std::optional<call_result>> dispatcher::deliver(client& run, call_group calls) {
  gateway::call_history history;
  bool was_admitted = false;
  bool was_sent = false;
  while (true) {
    const auto leave = co_await admission(run, calls, std::exchange(was_admitted, true));
    if (!leave && !leave.error()) {
      co_return std::nullopt;
    }
    if (!leave) {
      co_return unexpected{call_failure{call_failure::scope::unit, *leave.error(), pause_reason::budget}};
    }
    ++run.in_flight;
    auto outcome = co_await send(run, calls, *leave, was_sent);
    was_sent = was_sent || outcome.sent;

    // Pausing first keeps `give_way` from letting another call out into the same trouble.
    const auto& met = outcome.feedback.met;
    const auto verdict = met ? judge(run, *leave, *met, history) : gateway::retry_after{};
    if (outcome.disk_failure) {
      run.account->pause({pause_reason::disk, *outcome.disk_failure});
    }
    give_way(*leave, outcome);
    if (!co_await see_stored(run, calls, outcome)) {
      // No study may see an answer that is not on disk. The call waits for the run to be resumed.
      continue;
    }

    if (outcome.answer) {
      co_return std::move(*outcome.answer);
    }
    if (outcome.feedback.answered) {
      co_return std::nullopt;
    }
    if (std::holds_alternative<gateway::fail_unit>(verdict)) {
      co_return unexpected{
          call_failure{call_failure::scope::unit, met->message, gateway::reason_to_pause(met->cause)}};
    }
    if (const auto* retry = std::get_if<gateway::retry_after>(&verdict); retry && retry->delay.count() > 0) {
      co_await home_.sleep(jittered(retry->delay, *calls.front(), history.failures));
    }
  }
}

task<> dispatcher::deliver_with_others(client& run, std::shared_ptr<const call> order) {
  const std::pair place{order->run, order->model};
  const auto bytes = order->request.texts_to_embed.front().size();
  auto& open = gatherings_[place];
  if (!open || open->calls.size() == gathered_texts_max || open->bytes + bytes > gathered_bytes_max) {
    open = std::make_shared<gathering>();
  }
  const auto joined = open;
  joined->calls.push_back(std::move(order));
  joined->bytes += bytes;
  if (joined->calls.size() > 1) {
    co_await joined->senders.join();
    co_return;
  }

  co_await home_.sleep(gathering_time);
  if (const auto current = gatherings_.find(place);
      current != gatherings_.end() && current->second == joined) {
    gatherings_.erase(current);
  }
  if (joined->calls.size() > 1) {
    co_await deliver(run, joined->calls);
  }
  joined->senders.wake_all();
}

task<> dispatcher::wait_for_equal(const call& order) {
  while (on_the_wire_.contains(order.use.key)) {
    co_await on_the_wire_.at(order.use.key).join();
  }
}

bool dispatcher::is_wanted(const call& order) const {
  const auto& key = order.use.key;
  return !on_the_wire_.contains(key) && !journal_.latest().has_answer(key) && !is_in_batch(key);
}

oneshot<gateway::scheduler::admission> dispatcher::admission(client& run, const call_group& calls,
                                                             bool is_retry) {
  oneshot<gateway::scheduler::admission> admitted;
  const auto& queue = run.queues.at(calls.front()->model);
  if (run.closed || !queue->route) {
    admitted.resolver()(unexpected{std::optional<std::string>{}});
    return admitted;
  }
  const auto is_needed = [this, calls, queue = queue.get()] {
    return std::ranges::all_of(calls, [&](const auto& order) { return order->route == queue->route; }) &&
           std::ranges::any_of(calls, [&](const auto& order) { return is_wanted(*order); });
  };
  scheduler_.enqueue(
      queue, {gateway::demand_of(*request_for(calls), queue->route->rules), is_needed, admitted.resolver()},
      is_retry);
  dispatch();
  return admitted;
}

task<attempt_outcome> dispatcher::send(client& run, call_group& calls, const ticket& leave, bool is_retry) {
  // Its admission has shown that one call is wanted. Of several, some may not be.
  const bool is_alone = calls.size() == 1;
  for (auto& order : std::exchange(calls, {})) {
    if (is_alone || is_wanted(*order)) {
      on_the_wire_.try_emplace(order->use.key);
      calls.push_back(std::move(order));
    }
  }
  const auto began = home_.now();
  auto outcome = co_await sender_.attempt(run, calls, leave, is_retry);
  traffic_[calls.front()->model].count(outcome.feedback, home_.now() - began);
  if (outcome.feedback.answered) {
    leave.from->record.answered();
    run.notice.clear();
  }
  co_return outcome;
}

gateway::verdict dispatcher::judge(client& run, const ticket& leave, gateway::fault met,
                                   gateway::call_history& history) {
  if (leave.route != leave.from->route) {
    // Its key or address has been replaced since.
    return gateway::retry_after{};
  }
  if (met.cause == gateway::fault::kind::misconfigured && leave.pool->has_working_besides(leave.server)) {
    met.cause = gateway::fault::kind::unreachable;
  }
  auto& record = leave.from->record;
  if (met.cause == gateway::fault::kind::unreachable && leave.pool->has_working_besides(leave.server)) {
    // One dead server is no outage, however long the others take over their first answers.
    record.troubled_since.reset();
  }
  if (run.account->is_shared_by_clients &&
      (met.cause == gateway::fault::kind::rejected || met.cause == gateway::fault::kind::misconfigured)) {
    // What one client has asked for may be the cause.
    return gateway::fail_unit{};
  }
  const auto verdict = gateway::judge(met, history, record, home_.now(), leave.route->provider.patience);
  auto trouble = fmt::format("{}: {}", leave.route->name.text(), met.message);
  if (met.cause == gateway::fault::kind::misconfigured) {
    trouble = trimmed(trouble + ' ' + leave.route->retirement_notice(home_.utc_now()));
  }
  if (const auto* reason = std::get_if<pause_reason>(&verdict)) {
    run.account->pause({*reason, trouble});
  } else if (std::holds_alternative<gateway::retry_after>(verdict) && !run.closed) {
    spdlog::debug("run {}: retrying after {}", run.account->id, printable(trouble));
    run.notice = "Retrying after " + trouble;
  }
  return verdict;
}

void dispatcher::give_way(const ticket& leave, const attempt_outcome& outcome) {
  leave.held.settle(outcome.charged, outcome.sent ? 1 : 0);
  if (outcome.charged > leave.held.amount) {
    auto& excess = leave.from->largest_excess;
    excess = std::max(excess, outcome.charged - leave.tariff.bound(leave.permit.wanted));
  }
  scheduler_.finish(home_.now(), leave, outcome.feedback);
  dispatch();
}

task<bool> dispatcher::see_stored(client& run, const call_group& calls, attempt_outcome& outcome) {
  const auto written = outcome.stored ? co_await *outcome.stored : store::commit_result{};
  if (!written) {
    run.account->pause({pause_reason::disk, written.error()});
  }
  for (const auto& order : calls) {
    on_the_wire_.extract(order->use.key).mapped().wake_all();
  }
  if (--run.in_flight == 0) {
    on_run_quiet();
  }
  co_return written.has_value();
}

void dispatcher::dispatch() {
  // An admitted call may finish at once and come back here. The scheduler's own loop sees what it changed.
  if (std::exchange(dispatching_, true)) {
    return;
  }
  scheduler_.set_day(books_.today(home_.utc_now()));
  const auto now = home_.now();
  const auto wake = scheduler_.dispatch(now);
  dispatching_ = false;

  if (wake && (!next_dispatch_ || *wake < *next_dispatch_)) {
    next_dispatch_ = wake;
    home_.post(
        [this, wake] {
          if (next_dispatch_ == wake) {
            next_dispatch_.reset();
            dispatch();
          }
        },
        *wake - now);
  }
}

}  // namespace understudy::gateway
