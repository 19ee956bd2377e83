#include "gateway/pacing/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/hash.hpp"

namespace understudy::gateway {
namespace {

/// Why the amount can never fit, if so. A run first waits for its reservations to settle. A shared account's
/// client is told at once, so that it does not block the others.
std::optional<std::string> why_never_fits(const run_account& run, const day_budget& day, money amount) {
  const auto never_fits = [&](const budget<money>& funds) {
    return run.is_shared_by_clients ? !funds.could_fit(amount) : funds.fits(amount) == fit::never;
  };
  for (const auto* account : std::array<const run_account*, 2>{run.payer.get(), &run}) {
    if (account != nullptr && never_fits(account->funds)) {
      const auto& funds = account->funds;
      return fmt::format("The next call could cost up to {}, and {} is left of the budget of {}.",
                         format_usd(amount.usd()),
                         format_usd(std::max(*funds.limit() - funds.charged(), money{}).usd()),
                         format_usd(funds.limit()->usd()));
    }
  }
  if (run.calls.fits(1) == fit::never) {
    return fmt::format("It has reached max_calls, which is {}.", *run.calls.limit());
  }
  if (never_fits(day.funds)) {
    return fmt::format(
        "Today's runs have reached usd_per_day, which is {}. A new day starts at midnight UTC.",
        format_usd(day.funds.limit()->usd()));
  }
  return std::nullopt;
}

/// The first call, unless another suits a local server's slots better. Nothing if no slot is free.
std::optional<slot_table::match> next_call_of(const scheduler::queue& calls, clock::time_point now) {
  if (calls.slots == nullptr) {
    return slot_table::match{};
  }
  if (calls.passes >= scheduler::passes_max) {
    const auto slot = calls.slots->choose_idle(*calls.waiting.front().claim);
    return slot ? std::optional{slot_table::match{0, *slot}} : std::nullopt;
  }
  std::vector<const slot_claim*> claims(calls.waiting.size());
  std::ranges::transform(calls.waiting, claims.begin(), [](const auto& call) { return call.claim.get(); });
  return calls.slots->choose(now, claims);
}

}  // namespace

void run_account::pause(pause_cause cause) {
  if (std::exchange(open, false)) {
    on_pause(std::move(cause));
  }
}

void reservation::settle(money charged, std::int64_t calls_sent) const {
  run->funds.settle(amount, charged);
  run->calls.settle(calls, calls_sent);
  day->funds.settle(amount, charged);
  if (payer) {
    payer->funds.settle(amount, charged);
  }
}

void scheduler::set_route(queue& calls, std::shared_ptr<const route> route) {
  auto& load = providers_[{route->provider.name, route->provider.base_urls}];
  if (!load.pool) {
    load.pool = std::make_shared<server_pool>(route->provider.base_urls);
  }
  if (route->provider.read_at >= load.settings.read_at) {
    load.settings = route->provider;
  }
  calls.provider = &load;
  calls.pacer = &pacers_[{sha256{}.add(route->api_key).finish(), route->name.text()}];
  calls.pacer->configure(load.settings);
  if (route->name.is_local()) {
    calls.slots = &slot_tables_[{route->weights, route->weights_digest}];
    calls.slots->grow_to(load.settings.in_flight_max);
  }
  calls.route = std::move(route);
}

void scheduler::enqueue(const std::shared_ptr<queue>& calls, waiter call, bool is_retry) {
  calls->waiting.insert(is_retry ? calls->waiting.begin() : calls->waiting.end(), std::move(call));
  waiting_.insert(calls);
}

void scheduler::abandon(const std::shared_ptr<queue>& calls) {
  waiting_.erase(calls);
  for (const auto& call : std::exchange(calls->waiting, {})) {
    call.admit(unexpected{std::optional<std::string>{}});
  }
}

void scheduler::finish(clock::time_point now, const ticket& ticket, const feedback& outcome) {
  auto& calls = *ticket.queue;
  --in_flight_;
  --calls.in_flight;
  calls.picture_bytes_in_flight -= ticket.picture_bytes;
  --calls.provider->in_flight;
  ticket.pool->release(now, ticket.server, outcome);
  if (ticket.slots != nullptr) {
    ticket.slots->release(now, ticket.slot);
  }
  // While another server works, a 429 slows only the server that sent it.
  const bool affects_one_server = outcome.fault && outcome.fault->cause == fault::kind::rate_limited &&
                                  ticket.pool->has_working_besides(ticket.server);
  ticket.pacer->finish(now, ticket.permit, affects_one_server ? feedback{} : outcome);
}

std::optional<clock::time_point> scheduler::dispatch(clock::time_point now) {
  std::optional<clock::time_point> wake;
  while (in_flight_ < in_flight_max_ && try_admit(now, wake)) {
    wake.reset();
  }
  return wake;
}

std::optional<reservation> scheduler::reserve(const std::shared_ptr<run_account>& run, money amount) {
  if (auto reason = why_never_fits(*run, *day_, amount)) {
    run->pause({pause_reason::budget, std::move(*reason)});
    return std::nullopt;
  }
  run->waits_for_daily_budget = day_->funds.fits(amount) != fit::now;
  if (run->funds.fits(amount) != fit::now || run->calls.fits(1) != fit::now || run->waits_for_daily_budget ||
      (run->payer && run->payer->funds.fits(amount) != fit::now)) {
    return std::nullopt;
  }
  run->funds.reserve(amount);
  run->calls.reserve(1);
  day_->funds.reserve(amount);
  if (run->payer) {
    run->payer->funds.reserve(amount);
  }
  return reservation{run, day_, amount, 1, run->payer};
}

bool scheduler::try_admit(clock::time_point now, std::optional<clock::time_point>& wake) {
  // The queue with the fewest calls in flight goes first, so a small run gets its share beside a large one.
  std::vector<std::shared_ptr<queue>> by_priority{waiting_.begin(), waiting_.end()};
  std::ranges::sort(by_priority, {},
                    [](const auto& calls) { return std::tuple{calls->in_flight, calls->last_turn}; });

  const auto wake_by = [&](clock::time_point time) { wake = std::min(time, wake.value_or(time)); };
  return std::ranges::any_of(by_priority, [&](const auto& calls) {
    const auto start = calls->pacer->next_start();
    if (!calls->run->open || calls->provider->in_flight >= calls->provider->settings.in_flight_max ||
        calls->picture_bytes_in_flight >= picture_bytes_in_flight_max || !start) {
      return false;
    }
    if (*start > now) {
      wake_by(*start);
    } else if (const auto next = next_call_of(*calls, now)) {
      if (serve(now, calls, *next)) {
        return true;
      }
    } else if (const auto hold_end = calls->slots->next_hold_end(now)) {
      wake_by(*hold_end);
    }
    return false;
  });
}

bool scheduler::serve(clock::time_point now, const std::shared_ptr<queue>& calls, slot_table::match next) {
  if (!calls->waiting[next.call].is_needed()) {
    take(calls, next.call).admit(unexpected{std::optional<std::string>{}});
    return true;
  }
  auto tariff = tariff::of(*calls->route, day_->date(), false);
  const auto amount = tariff.bound(calls->waiting[next.call].demand) + calls->largest_excess;
  if (auto reason =
          calls->run->is_shared_by_clients ? why_never_fits(*calls->run, *day_, amount) : std::nullopt) {
    take(calls, next.call).admit(unexpected{std::move(reason)});
    return true;
  }
  auto reservation = reserve(calls->run, amount);
  if (!reservation) {
    return false;
  }
  admit(now, calls, next, std::move(*reservation), std::move(tariff));
  return true;
}

scheduler::waiter scheduler::take(const std::shared_ptr<queue>& calls, std::size_t index) {
  auto call = std::move(calls->waiting[index]);
  calls->waiting.erase(calls->waiting.begin() + static_cast<std::ptrdiff_t>(index));
  calls->passes = index == 0 ? 0 : calls->passes + 1;
  if (calls->waiting.empty()) {
    waiting_.erase(calls);
  }
  return call;
}

void scheduler::admit(clock::time_point now, const std::shared_ptr<queue>& calls, slot_table::match next,
                      reservation reservation, tariff tariff) {
  const auto call = take(calls, next.call);
  if (calls->slots != nullptr) {
    calls->slots->take(next.slot, call.claim);
  }
  ++in_flight_;
  ++calls->in_flight;
  calls->picture_bytes_in_flight += call.demand.picture_bytes;
  ++calls->provider->in_flight;
  calls->last_turn = ++turn_;

  const auto& pool = calls->provider->pool;
  const auto server = pool->acquire(now);
  call.admit(ticket{calls->route, pool->base_url(server), std::move(reservation), calls, pool, server,
                    calls->pacer, calls->pacer->start(now, call.demand), std::move(tariff),
                    call.demand.picture_bytes, calls->slots, next.slot});
}

}  // namespace understudy::gateway
