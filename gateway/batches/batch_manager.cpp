#include "gateway/batches/batch_manager.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

#include "core/hash.hpp"

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;

/// Bounds memory: a batch and its results are each held whole for a moment.
constexpr std::int64_t batch_bytes_max = 64 << 20;
constexpr std::int64_t batch_calls_max = 10'000;
/// The limit until a batch has returned answers, so that a run can pause for unusable replies before it has
/// bought all of them.
constexpr std::int64_t calls_before_answers_max = 500;
constexpr std::int64_t reply_bytes_per_token = 4;
/// With this many batches open, calls wait for one to end.
constexpr std::size_t open_batches_max = 256;
/// Pictures fill batches faster than they can be sent. With this many on their way, calls with pictures wait.
constexpr std::size_t batches_being_submitted_max = 2;
/// A draft is submitted when no call has come for this long.
constexpr auto quiet_time = 500ms;
/// A call that has failed in this many batches fails its unit.
constexpr int failures_per_call_max = 8;
/// A run pauses after this many batches in a row that settle nothing.
constexpr int unproductive_batches_max = 3;
constexpr int refused_batches_max = 30;

}  // namespace

void batch_manager::open(const std::string& run, uid_t owner, const std::shared_ptr<const route>& route) {
  auto& queue = queues_[{run, route->name.text()}];
  queue.owner = owner;
  queue.unproductive_batches = 0;
  queue.input_tokens_max.reset();
  queue.has_answers = queue.has_answers || journal_.latest().totals(run).bound_of_answers > money{};
  for (auto& stored : journal_.latest().batches()) {
    if (stored.owner != owner || stored.model != route->name.text() ||
        (stored.base_urls && !route->provider.counts_answers_from(*stored.base_urls))) {
      continue;
    }
    if (jobs_.contains(stored.id)) {
      jobs_.at(stored.id)->wake(route);
      continue;
    }
    auto& owning_run = accounts_.of_run(stored.run);
    queues_[{stored.run, stored.model}].input_tokens += stored.input_tokens;
    batch_ledger ledger{
        mailbox_, journal_, owning_run, {owning_run.account, accounts_.of_day(stored.day)}, stored};
    ledger.reopen();
    tasks_.start(run_job(
        std::make_shared<batch_job>(mailbox_, sender_, std::move(ledger), route, std::vector<std::string>{}),
        {}));
  }
  announce_end("");
}

void batch_manager::close(const std::string& run) {
  for (const auto& [id, job] : jobs_) {
    if (job->ledger().record().run == run) {
      job->wake();
    }
  }
}

std::optional<call_failure> batch_manager::park(tracked_run& run, const call& call) {
  const auto& key = call.use.key;
  if (!call.request.in_batch && jobs_.empty() && drafted_.empty()) {
    return std::nullopt;
  }
  if (run.closed) {
    return call_failure{call_failure::scope::run, "The run has ended."};
  }
  auto batch = drafted_.contains(key) ? drafted_.at(key) : journal_.latest().batch_holding(key);
  if (const auto unopened = batch && !jobs_.contains(*batch) ? journal_.latest().batch(*batch) : std::nullopt;
      unopened && unopened->base_urls) {
    run.account->pause({pause_reason::provider, call.route->provider.describe_move(*unopened->base_urls)});
    return call_failure{call_failure::scope::parked, ""};
  }
  if (batch) {
    if (const auto job = jobs_.find(*batch); job != jobs_.end() && &job->second->ledger().run() != &run) {
      job->second->add_waiting_run(run);
    }
    return call_failure{call_failure::scope::parked, *batch};
  }
  if (!call.request.in_batch) {
    return std::nullopt;
  }
  if (failures_.contains(key) && failures_.at(key).count >= failures_per_call_max) {
    return call_failure{call_failure::scope::unit, failures_.extract(key).mapped().message};
  }
  batch = add_to_draft(run, call);
  calls_wait_for_room_ = calls_wait_for_room_ || !batch;
  return call_failure{call_failure::scope::parked, batch.value_or("")};
}

bool batch_manager::holds(const std::string& key) const {
  return drafted_.contains(key) || (!jobs_.empty() && journal_.latest().batch_holding(key));
}

std::optional<std::string> batch_manager::add_to_draft(tracked_run& run, const call& call) {
  auto& queue = queues_.at({call.run, call.model});
  const auto& route = *call.route;
  const auto demand = demand_of(call.request, route.rules);
  const bool is_queue_full = queue.input_tokens > 0 && queue.input_tokens + demand.input_tokens_likely >
                                                           queue.input_tokens_max.value_or(INT64_MAX);
  const bool is_first_batch_full =
      !queue.has_answers && queue.calls_before_answers >= calls_before_answers_max;
  if (!run.account->open || is_queue_full || is_first_batch_full || jobs_.size() >= open_batches_max) {
    return std::nullopt;
  }
  if (demand.picture_bytes > 0 && being_submitted() >= batches_being_submitted_max) {
    announce_room_after_pause();
    return std::nullopt;
  }
  const auto today = accounts_.today(mailbox_.utc_now());
  scheduler_.set_day(today);
  const auto tariff = tariff::of(route, today->date(), true);
  const auto reservation = scheduler_.reserve(run.account, tariff.bound(demand));
  if (!reservation) {
    return std::nullopt;
  }

  if (queue.open_draft &&
      (queue.open_draft->reservation.day != reservation->day || queue.open_draft->route != call.route ||
       queue.open_draft->record.size == batch_calls_max || queue.open_draft->bytes >= batch_bytes_max)) {
    submit(queue);
  }
  if (!queue.open_draft) {
    queue.open_draft = {{random_hex(16), call.run, queue.owner, call.model, reservation->day->account},
                        *reservation,
                        call.route};
    queue.open_draft->record.price = tariff.price.to_table();
    queue.open_draft->record.base_urls = route.provider.base_urls;
    tasks_.start(submit_when_quiet(queue, queue.open_draft->record.id));
  }
  auto& draft = *queue.open_draft;
  draft.encoded.push_back(batch_api_for(route).encode_item(
      route, call.request, fmt::format("{}-{}", draft.record.id, draft.record.size++)));
  draft.items.push_back({call.unit, call.use, call.request, reservation->amount});
  draft.bytes += std::ssize(draft.encoded.back()) + reply_bytes_per_token * demand.output_tokens_max;
  draft.record.input_tokens += demand.input_tokens_likely;
  draft.last_added = mailbox_.now();
  queue.input_tokens += demand.input_tokens_likely;
  ++queue.calls_before_answers;
  return drafted_[call.use.key] = draft.record.id;
}

task<> batch_manager::submit_when_quiet(batch_queue& queue, std::string batch) {
  while (queue.open_draft && queue.open_draft->record.id == batch) {
    co_await mailbox_.sleep(quiet_time / 4);
    if (queue.open_draft && queue.open_draft->record.id == batch &&
        mailbox_.now() - queue.open_draft->last_added >= quiet_time) {
      submit(queue);
    }
  }
}

void batch_manager::submit(batch_queue& queue) {
  auto draft = *std::exchange(queue.open_draft, std::nullopt);
  draft.record.created = std::chrono::system_clock::to_time_t(mailbox_.utc_now());
  auto& run = accounts_.of_run(draft.record.run);
  batch_ledger ledger{mailbox_, journal_, run, std::move(draft.reservation), std::move(draft.record)};
  tasks_.start(run_job(std::make_shared<batch_job>(mailbox_, sender_, std::move(ledger), draft.route,
                                                   std::move(draft.encoded)),
                       std::move(draft.items)));
}

task<> batch_manager::run_job(std::shared_ptr<batch_job> job, std::vector<store::batch_item> new_items) {
  const auto& batch = job->ledger().record();
  jobs_[batch.id] = job;
  try {
    if (!new_items.empty()) {
      co_await job->ledger().record_intent(std::exchange(new_items, {}));
      std::erase_if(drafted_, [&](const auto& entry) { return entry.second == batch.id; });
    }
    co_await apply_outcome(batch, co_await job->run());
  } catch (const std::exception& error) {
    // The batch stays on disk, and is resumed after a restart.
    spdlog::error("batch {}: {}", batch.id, error.what());
    job->ledger().run().account->pause({pause_reason::disk, error.what()});
    co_return;
  }
  queues_.at({batch.run, batch.model}).input_tokens -= batch.input_tokens;
  jobs_.erase(batch.id);
  announce_end(batch.id);
  on_settled();
}

task<> batch_manager::apply_outcome(const store::batch_record& batch, batch_outcome outcome) {
  auto& queue = queues_.at({batch.run, batch.model});
  queue.unproductive_batches = record_faults(batch, outcome) ? 0 : queue.unproductive_batches + 1;
  queue.has_answers = queue.has_answers || outcome.answers > 0;
  queue.calls_before_answers = 0;
  if (outcome.answers > 0 && queue.input_tokens_max) {
    queue.input_tokens_max =
        std::min(2 * *queue.input_tokens_max, queue.stated_tokens_max.value_or(INT32_MAX));
  }

  if (outcome.refusal && outcome.refusal->cause == fault::kind::rate_limited &&
      queue.unproductive_batches < refused_batches_max) {
    co_await wait_for_provider_queue(queue, batch, std::move(*outcome.refusal));
  } else if (outcome.refusal) {
    pause_for(batch, *outcome.refusal);
  } else if (queue.unproductive_batches >= unproductive_batches_max) {
    pause_for(batch, outcome.faults.empty() ? fault{.message = "batches keep ending with no results"}
                                            : outcome.faults.front().second);
  }
}

/// Returns whether the batch made progress: it answered a call, or counted a failure against one.
bool batch_manager::record_faults(const store::batch_record& batch, const batch_outcome& outcome) {
  using enum fault::kind;
  const auto rejections =
      std::ranges::count(outcome.faults, rejected, [](const auto& entry) { return entry.second.cause; });
  const bool has_never_worked =
      outcome.answers == 0 && journal_.latest().totals(batch.run).bound_of_answers == money{};
  bool has_progressed = outcome.answers > 0;
  for (const auto& [key, fault] : outcome.faults) {
    const bool is_caused_by_call =
        fault.cause == failed && (outcome.answers > 0 || batch.size <= unproductive_batches_max);
    if (reason_to_pause(fault.cause) || (has_never_worked && rejections >= rejections_until_pause)) {
      pause_for(batch, fault);
    } else if (fault.cause == rejected || is_caused_by_call) {
      auto& failure = failures_[key];
      failure = {is_caused_by_call ? failure.count + 1 : failures_per_call_max, fault.message};
      has_progressed = true;
    }
  }
  return has_progressed;
}

// Lowers the limit on our queued tokens to what our other batches hold, or else to half of this batch. If the
// provider has stated its limit, half of that will fit once other users' batches have ended.
task<> batch_manager::wait_for_provider_queue(batch_queue& queue, const store::batch_record& batch,
                                              fault refusal) {
  if (!refusal.limits.empty()) {
    queue.stated_tokens_max = std::llround(refusal.limits.front().limit);
  }
  const auto other_tokens = queue.input_tokens - batch.input_tokens;
  queue.input_tokens_max = std::max({std::min(other_tokens, queue.input_tokens_max.value_or(other_tokens)),
                                     batch.input_tokens / 2, queue.stated_tokens_max.value_or(0) / 2});
  queue.input_tokens_max = std::min(*queue.input_tokens_max, queue.stated_tokens_max.value_or(INT64_MAX));
  accounts_.of_run(batch.run).notice = fmt::format("Retrying after {}: {}", batch.model, refusal.message);
  co_await mailbox_.sleep(exponential_delay(100ms, queue.unproductive_batches, 10min));
}

void batch_manager::pause_for(const store::batch_record& batch, const fault& fault) {
  accounts_.of_run(batch.run).account->pause({reason_to_pause(fault.cause).value_or(pause_reason::provider),
                                              fmt::format("{}, in a batch: {}", batch.model, fault.message)});
}

void batch_manager::announce_room_soon() {
  if (std::exchange(calls_wait_for_room_, false)) {
    mailbox_.post([this] { announce_end(""); }, 5s);
  }
}

void batch_manager::announce_room_after_pause() {
  if (!std::exchange(is_announcement_due_, true)) {
    mailbox_.post(
        [this] {
          is_announcement_due_ = false;
          announce_end("");
        },
        2s);
  }
}

void batch_manager::announce_end(const std::string& batch) {
  for (const auto& [id, run] : accounts_.runs()) {
    if (run.on_batch_end) {
      run.on_batch_end(batch);
    }
  }
}

std::size_t batch_manager::being_submitted() const {
  return std::ranges::count_if(jobs_, [](const auto& entry) { return entry.second->is_being_submitted(); });
}

}  // namespace understudy::gateway
