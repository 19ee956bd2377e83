#include "gateway/sending/dispatcher.hpp"

#include <spdlog/spdlog.h>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::gateway {
namespace {

constexpr std::chrono::milliseconds grouping_time{20};
/// Within what every provider takes in one request.
constexpr std::size_t group_texts_max = 96;
constexpr std::size_t group_bytes_max = 100'000;

/// Up to a quarter longer, so that calls which failed together do not return together.
clock::duration jittered(clock::duration delay, const call& call, int failures) {
  return delay + delay * static_cast<int>(seeded_number(failures, {call.use.key}) % 256) / 1024;
}

}  // namespace

task<std::optional<call_result>> dispatcher::deliver(tracked_run& run, call_group calls) {
  auto prefix = prompt_cache_.unwritten_shared_prefix(mailbox_.now(), *calls.front());
  if (prefix && !being_written_.try_emplace(*prefix).second) {
    // Only once: if the first call fails, the rest do not then fail one at a time.
    co_await being_written_.at(*prefix).join();
    prefix.reset();
  }
  auto result = co_await deliver_now(run, std::move(calls));
  if (prefix) {
    being_written_.extract(*prefix).mapped().wake_all();
  }
  co_return result;
}

task<std::optional<call_result>> dispatcher::deliver_now(tracked_run& run, call_group calls) {
  call_history history;
  bool was_admitted = false;
  bool was_sent = false;
  while (true) {
    const auto queued = mailbox_.now();
    const auto ticket = co_await admission(run, calls, std::exchange(was_admitted, true));
    if (!ticket && !ticket.error()) {
      co_return std::nullopt;
    }
    if (!ticket) {
      co_return unexpected{call_failure{call_failure::scope::unit, *ticket.error(), pause_reason::budget}};
    }
    ++run.in_flight;
    auto outcome = co_await send(run, calls, *ticket, was_sent, mailbox_.now() - queued);
    was_sent = was_sent || outcome.sent;

    // Pause first, or `release_slot` would admit another call to meet the same fault.
    const auto& fault = outcome.feedback.fault;
    const auto decision = fault ? decide_retry(run, *ticket, *fault, history) : retry_after{};
    if (std::holds_alternative<fail_unit>(decision) && calls.front()->shares_failure) {
      run.shared_failures.emplace(calls.front()->use.key, fault->message);
    }
    if (outcome.disk_failure) {
      run.account->pause({pause_reason::disk, *outcome.disk_failure});
    }
    release_slot(*ticket, outcome);
    if (!co_await wait_until_stored(run, calls, outcome)) {
      // No study may see an answer that is not on disk. The call waits for the run to be resumed.
      continue;
    }

    if (outcome.answer) {
      co_return std::move(*outcome.answer);
    }
    if (outcome.feedback.answered) {
      co_return std::nullopt;
    }
    if (std::holds_alternative<fail_unit>(decision)) {
      co_return unexpected{
          call_failure{call_failure::scope::unit, fault->message, reason_to_pause(fault->cause)}};
    }
    if (const auto* retry = std::get_if<retry_after>(&decision); retry && retry->delay.count() > 0) {
      co_await mailbox_.sleep(jittered(retry->delay, *calls.front(), history.failures));
    }
  }
}

task<> dispatcher::deliver_in_group(tracked_run& run, std::shared_ptr<const call> call) {
  const std::pair group_key{call->run, call->model};
  const auto bytes = call->request.texts_to_embed.front().size();
  auto& open_group = embedding_groups_[group_key];
  if (!open_group || open_group->calls.size() == group_texts_max ||
      open_group->bytes + bytes > group_bytes_max) {
    open_group = std::make_shared<embedding_group>();
  }
  const auto group = open_group;
  group->calls.push_back(std::move(call));
  group->bytes += bytes;
  if (group->calls.size() > 1) {
    co_await group->waiters.join();
    co_return;
  }

  co_await mailbox_.sleep(grouping_time);
  if (const auto current = embedding_groups_.find(group_key);
      current != embedding_groups_.end() && current->second == group) {
    embedding_groups_.erase(current);
  }
  if (group->calls.size() > 1) {
    co_await deliver(run, group->calls);
  }
  group->waiters.wake_all();
}

task<> dispatcher::wait_for_equal(const call& call) {
  while (in_flight_.contains(call.use.key)) {
    co_await in_flight_.at(call.use.key).join();
  }
}

bool dispatcher::needs_sending(const call& call) const {
  const auto& key = call.use.key;
  return !in_flight_.contains(key) && !journal_.latest().has_answer(key) && !is_in_batch(key) &&
         !accounts_.of_run(call.run).shared_failures.contains(key);
}

oneshot<scheduler::admission> dispatcher::admission(tracked_run& run, const call_group& calls,
                                                    bool is_retry) {
  oneshot<scheduler::admission> admitted;
  const auto& queue = run.queues.at(calls.front()->model);
  if (run.closed || !queue->route) {
    admitted.resolver()(unexpected{std::optional<std::string>{}});
    return admitted;
  }
  const auto is_needed = [this, calls, queue = queue.get()] {
    return std::ranges::all_of(calls, [&](const auto& call) { return call->route == queue->route; }) &&
           std::ranges::any_of(calls, [&](const auto& call) { return needs_sending(*call); });
  };
  const auto& first = *calls.front();
  auto claim = queue->slots != nullptr
                   ? std::make_shared<slot_claim>(first.run, first.unit, first.request.chat)
                   : nullptr;
  scheduler_.enqueue(
      queue,
      {demand_of(*request_for(calls), queue->route->rules), is_needed, admitted.resolver(), std::move(claim)},
      is_retry);
  dispatch();
  return admitted;
}

task<attempt_outcome> dispatcher::send(tracked_run& run, call_group& calls, const ticket& ticket,
                                       bool is_retry, clock::duration waited) {
  // Admission has checked that at least one call needs sending. In a group, others may not.
  const bool is_alone = calls.size() == 1;
  for (auto& call : std::exchange(calls, {})) {
    if (is_alone || needs_sending(*call)) {
      in_flight_.try_emplace(call->use.key);
      calls.push_back(std::move(call));
    }
  }
  const auto started = mailbox_.now();
  const bool uses_cache = prompt_cache::applies_to(*calls.front());
  if (uses_cache) {
    auto planned = std::make_shared<call>(*calls.front());
    planned->request.cache = prompt_cache_.plan(started, *planned, waited);
    calls.front() = std::move(planned);
  }
  auto outcome = co_await sender_.attempt(run, calls, ticket, is_retry);
  if (uses_cache && outcome.feedback.answered) {
    prompt_cache_.record(mailbox_.now(), *calls.front());
  }
  traffic_[calls.front()->model].count(outcome.feedback, mailbox_.now() - started);
  if (outcome.feedback.answered) {
    ticket.queue->health.answered();
    run.notice.clear();
  }
  co_return outcome;
}

retry_decision dispatcher::decide_retry(tracked_run& run, const ticket& ticket, fault fault,
                                        call_history& history) {
  if (ticket.route != ticket.queue->route) {
    // The API key or the address has been replaced since the attempt began.
    return retry_after{};
  }
  if (fault.cause == fault::kind::misconfigured && ticket.pool->has_working_besides(ticket.server)) {
    fault.cause = fault::kind::unreachable;
  }
  auto& health = ticket.queue->health;
  if (fault.cause == fault::kind::unreachable && ticket.pool->has_working_besides(ticket.server)) {
    // One dead server is no outage, however long the others take over their first answers.
    health.failing_since.reset();
  }
  if (run.account->is_shared_by_clients &&
      (fault.cause == fault::kind::rejected || fault.cause == fault::kind::misconfigured)) {
    // One client's request may be the cause, so the other clients' calls go on.
    return fail_unit{};
  }
  const auto decision =
      gateway::decide_retry(fault, history, health, mailbox_.now(), ticket.route->provider.patience);
  auto message = fmt::format("{}: {}", ticket.route->name.text(), fault.message);
  if (fault.cause == fault::kind::misconfigured) {
    message = trimmed(message + ' ' + ticket.route->retirement_notice(mailbox_.utc_now()));
  }
  if (const auto* reason = std::get_if<pause_reason>(&decision)) {
    run.account->pause({*reason, message});
  } else if (std::holds_alternative<retry_after>(decision) && !run.closed) {
    spdlog::debug("run {}: retrying after {}", run.account->id, printable(message));
    run.notice = "Retrying after " + message;
  }
  return decision;
}

void dispatcher::release_slot(const ticket& ticket, const attempt_outcome& outcome) {
  ticket.reservation.settle(outcome.charged, outcome.sent ? 1 : 0);
  if (outcome.charged > ticket.reservation.amount) {
    auto& excess = ticket.queue->largest_excess;
    excess = std::max(excess, outcome.charged - ticket.tariff.bound(ticket.permit.demand));
  }
  scheduler_.finish(mailbox_.now(), ticket, outcome.feedback);
  dispatch();
}

task<bool> dispatcher::wait_until_stored(tracked_run& run, const call_group& calls,
                                         attempt_outcome& outcome) {
  const auto written = outcome.stored ? co_await *outcome.stored : store::commit_result{};
  if (!written) {
    run.account->pause({pause_reason::disk, written.error()});
  }
  for (const auto& call : calls) {
    in_flight_.extract(call->use.key).mapped().wake_all();
  }
  if (--run.in_flight == 0) {
    on_run_idle();
  }
  co_return written.has_value();
}

void dispatcher::dispatch() {
  // An admitted call may finish at once and come back here. The scheduler's own loop sees what it changed.
  if (std::exchange(dispatching_, true)) {
    return;
  }
  scheduler_.set_day(accounts_.today(mailbox_.utc_now()));
  const auto now = mailbox_.now();
  const auto wake = scheduler_.dispatch(now);
  dispatching_ = false;

  if (wake && (!next_dispatch_ || *wake < *next_dispatch_)) {
    next_dispatch_ = wake;
    mailbox_.post(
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
