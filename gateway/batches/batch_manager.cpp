#include "gateway/batches/batch_manager.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

#include "core/hash.hpp"

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;

/// A batch and its results are each held in memory for a moment.
constexpr std::int64_t batch_bytes_max = 64 << 20;
constexpr std::int64_t batch_calls_max = 10'000;
/// Until a batch has brought answers, so that a run can pause for unusable replies before it has bought them
/// all.
constexpr std::int64_t trial_calls_max = 500;
constexpr std::int64_t reply_bytes_per_token = 4;
/// Beyond this, calls wait for room.
constexpr std::size_t open_batches_max = 256;
/// A draft is submitted when no call has come for this long.
constexpr auto quiet_time = 500ms;
/// A call that has failed in this many batches fails its unit.
constexpr int setbacks_max = 8;
/// A run pauses after this many batches in a row that settle nothing.
constexpr int fruitless_batches_max = 3;
constexpr int refused_batches_max = 30;

}  // namespace

void batch_manager::open(const std::string& run, uid_t owner,
                         const std::shared_ptr<const gateway::route>& route) {
  auto& own = lanes_[{run, route->name.text()}];
  own.owner = owner;
  own.fruitless_batches = 0;
  own.input_tokens_max.reset();
  own.has_answers = own.has_answers || journal_.latest().totals(run).bound_of_answers > money{};
  for (auto& stored : journal_.latest().batches()) {
    if (stored.owner != owner || stored.model != route->name.text() ||
        (stored.base_urls && !route->provider.counts_answers_from(*stored.base_urls))) {
      continue;
    }
    if (jobs_.contains(stored.id)) {
      jobs_.at(stored.id)->nudge(route);
      continue;
    }
    auto& its_run = books_.of_run(stored.run);
    lanes_[{stored.run, stored.model}].input_tokens += stored.input_tokens;
    batch_ledger books{home_, journal_, its_run, {its_run.account, books_.of_day(stored.day)}, stored};
    books.reopen();
    tasks_.start(follow(
        std::make_shared<batch_job>(home_, sender_, std::move(books), route, std::vector<std::string>{}),
        {}));
  }
  announce_end("");
}

void batch_manager::close(const std::string& run) {
  for (const auto& [id, job] : jobs_) {
    if (job->books().record().run == run) {
      job->nudge();
    }
  }
}

std::optional<call_failure> batch_manager::take(client& run, const call& order) {
  const auto& key = order.use.key;
  if (!order.request.in_batch && jobs_.empty() && drafted_.empty()) {
    return std::nullopt;
  }
  if (run.closed) {
    return call_failure{call_failure::scope::run, "The run has ended."};
  }
  auto batch = drafted_.contains(key) ? drafted_.at(key) : journal_.latest().batch_holding(key);
  if (const auto elsewhere =
          batch && !jobs_.contains(*batch) ? journal_.latest().batch(*batch) : std::nullopt;
      elsewhere && elsewhere->base_urls) {
    run.account->pause({pause_reason::provider, order.route->provider.describe_move(*elsewhere->base_urls)});
    return call_failure{call_failure::scope::parked, ""};
  }
  if (batch) {
    if (const auto job = jobs_.find(*batch); job != jobs_.end() && &job->second->books().run() != &run) {
      job->second->join(run);
    }
    return call_failure{call_failure::scope::parked, *batch};
  }
  if (!order.request.in_batch) {
    return std::nullopt;
  }
  if (setbacks_.contains(key) && setbacks_.at(key).count >= setbacks_max) {
    return call_failure{call_failure::scope::unit, setbacks_.extract(key).mapped().message};
  }
  batch = add_to_draft(run, order);
  room_is_wanted_ = room_is_wanted_ || !batch;
  return call_failure{call_failure::scope::parked, batch.value_or("")};
}

bool batch_manager::holds(const std::string& key) const {
  return drafted_.contains(key) || (!jobs_.empty() && journal_.latest().batch_holding(key));
}

std::optional<std::string> batch_manager::add_to_draft(client& run, const call& order) {
  auto& own = lanes_.at({order.run, order.model});
  const auto& route = *order.route;
  const auto wanted = gateway::demand_of(order.request, route.rules);
  const bool is_queue_full = own.input_tokens > 0 && own.input_tokens + wanted.input_tokens_likely >
                                                         own.input_tokens_max.value_or(INT64_MAX);
  const bool is_trial_full = !own.has_answers && own.trial_calls >= trial_calls_max;
  if (!run.account->open || is_queue_full || is_trial_full || jobs_.size() >= open_batches_max) {
    return std::nullopt;
  }
  const auto today = books_.today(home_.utc_now());
  scheduler_.set_day(today);
  const auto terms = gateway::tariff::of(route, today->date(), true);
  const auto held = scheduler_.reserve(run.account, terms.bound(wanted));
  if (!held) {
    return std::nullopt;
  }

  if (own.filling && (own.filling->held.day != held->day || own.filling->route != order.route ||
                      own.filling->record.size == batch_calls_max || own.filling->bytes >= batch_bytes_max)) {
    submit(own);
  }
  if (!own.filling) {
    own.filling = {
        {random_hex(16), order.run, own.owner, order.model, held->day->account}, *held, order.route};
    own.filling->record.price = terms.price.to_table();
    own.filling->record.base_urls = route.provider.base_urls;
    tasks_.start(submit_when_quiet(own, own.filling->record.id));
  }
  auto& next = *own.filling;
  next.encoded.push_back(gateway::batch_api_for(route).encode_item(
      route, order.request, fmt::format("{}-{}", next.record.id, next.record.size++)));
  next.items.push_back({order.unit, order.use, order.request, held->amount});
  next.bytes += std::ssize(next.encoded.back()) + reply_bytes_per_token * wanted.output_tokens_max;
  next.record.input_tokens += wanted.input_tokens_likely;
  next.last_added = home_.now();
  own.input_tokens += wanted.input_tokens_likely;
  ++own.trial_calls;
  return drafted_[order.use.key] = next.record.id;
}

task<> batch_manager::submit_when_quiet(lane& from, std::string batch) {
  while (from.filling && from.filling->record.id == batch) {
    co_await home_.sleep(quiet_time / 4);
    if (from.filling && from.filling->record.id == batch &&
        home_.now() - from.filling->last_added >= quiet_time) {
      submit(from);
    }
  }
}

void batch_manager::submit(lane& from) {
  auto full = *std::exchange(from.filling, std::nullopt);
  full.record.created = std::chrono::system_clock::to_time_t(home_.utc_now());
  auto& run = books_.of_run(full.record.run);
  batch_ledger books{home_, journal_, run, std::move(full.held), std::move(full.record)};
  tasks_.start(follow(
      std::make_shared<batch_job>(home_, sender_, std::move(books), full.route, std::move(full.encoded)),
      std::move(full.items)));
}

task<> batch_manager::follow(std::shared_ptr<batch_job> job, std::vector<store::batch_item> new_items) {
  const auto& batch = job->books().record();
  jobs_[batch.id] = job;
  try {
    if (!new_items.empty()) {
      co_await job->books().record_intent(std::exchange(new_items, {}));
      std::erase_if(drafted_, [&](const auto& entry) { return entry.second == batch.id; });
    }
    co_await learn_from(batch, co_await job->see_through());
  } catch (const std::exception& error) {
    // The batch stays on disk, and is taken up again after a restart.
    spdlog::error("batch {}: {}", batch.id, error.what());
    job->books().run().account->pause({pause_reason::disk, error.what()});
    co_return;
  }
  lanes_.at({batch.run, batch.model}).input_tokens -= batch.input_tokens;
  jobs_.erase(batch.id);
  announce_end(batch.id);
  on_settled();
}

task<> batch_manager::learn_from(const store::batch_record& batch, batch_ending ended) {
  auto& own = lanes_.at({batch.run, batch.model});
  own.fruitless_batches = note_faults(batch, ended) ? 0 : own.fruitless_batches + 1;
  own.has_answers = own.has_answers || ended.answers > 0;
  own.trial_calls = 0;
  if (ended.answers > 0 && own.input_tokens_max) {
    own.input_tokens_max = std::min(2 * *own.input_tokens_max, own.stated_tokens_max.value_or(INT32_MAX));
  }

  if (ended.refusal && ended.refusal->cause == gateway::fault::kind::rate_limited &&
      own.fruitless_batches < refused_batches_max) {
    co_await wait_for_queue(own, batch, std::move(*ended.refusal));
  } else if (ended.refusal) {
    pause_for(batch, *ended.refusal);
  } else if (own.fruitless_batches >= fruitless_batches_max) {
    pause_for(batch, ended.faults.empty() ? gateway::fault{.message = "batches keep ending with no results"}
                                          : ended.faults.front().second);
  }
}

/// Returns whether the batch brought any call nearer to its end.
bool batch_manager::note_faults(const store::batch_record& batch, const batch_ending& ended) {
  using enum gateway::fault::kind;
  const auto rejections =
      std::ranges::count(ended.faults, rejected, [](const auto& entry) { return entry.second.cause; });
  const bool has_never_worked =
      ended.answers == 0 && journal_.latest().totals(batch.run).bound_of_answers == money{};
  bool has_helped = ended.answers > 0;
  for (const auto& [key, met] : ended.faults) {
    const bool is_own_doing =
        met.cause == failed && (ended.answers > 0 || batch.size <= fruitless_batches_max);
    if (gateway::reason_to_pause(met.cause) ||
        (has_never_worked && rejections >= gateway::rejections_until_pause)) {
      pause_for(batch, met);
    } else if (met.cause == rejected || is_own_doing) {
      auto& noted = setbacks_[key];
      noted = {is_own_doing ? noted.count + 1 : setbacks_max, met.message};
      has_helped = true;
    }
  }
  return has_helped;
}

// The provider's queue takes no more than it now holds of ours, or else less than this batch. If it has named
// its limit, half of that surely fits once other people's batches have gone.
task<> batch_manager::wait_for_queue(lane& own, const store::batch_record& batch, gateway::fault refusal) {
  if (!refusal.limits.empty()) {
    own.stated_tokens_max = std::llround(refusal.limits.front().limit);
  }
  const auto others = own.input_tokens - batch.input_tokens;
  own.input_tokens_max = std::max({std::min(others, own.input_tokens_max.value_or(others)),
                                   batch.input_tokens / 2, own.stated_tokens_max.value_or(0) / 2});
  own.input_tokens_max = std::min(*own.input_tokens_max, own.stated_tokens_max.value_or(INT64_MAX));
  books_.of_run(batch.run).notice = fmt::format("Retrying after {}: {}", batch.model, refusal.message);
  co_await home_.sleep(gateway::back_off(100ms, own.fruitless_batches, 10min));
}

void batch_manager::pause_for(const store::batch_record& batch, const gateway::fault& met) {
  books_.of_run(batch.run).account->pause(
      {gateway::reason_to_pause(met.cause).value_or(pause_reason::provider),
       fmt::format("{}, in a batch: {}", batch.model, met.message)});
}

void batch_manager::announce_room_soon() {
  if (std::exchange(room_is_wanted_, false)) {
    home_.post([this] { announce_end(""); }, 5s);
  }
}

void batch_manager::announce_end(const std::string& batch) {
  for (const auto& [id, run] : books_.runs()) {
    if (run.on_batch_end) {
      run.on_batch_end(batch);
    }
  }
}

std::size_t batch_manager::being_submitted() const {
  return std::ranges::count_if(jobs_, [](const auto& entry) { return entry.second->is_being_submitted(); });
}

}  // namespace understudy::gateway
