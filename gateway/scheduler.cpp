#include "gateway/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "core/hash.hpp"

namespace understudy::gateway {
namespace {

/// A run waits until it is quiet before it pauses. A client is told at once, so as not to hold up the others.
std::optional<std::string> exhaustion(const run_account& run, const day_budget& day, money amount) {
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

void scheduler::connect(queue& calls, std::shared_ptr<const route> to) {
  auto& load = providers_[{to->provider.name, to->provider.base_urls}];
  if (!load.pool) {
    load.pool = std::make_shared<server_pool>(to->provider.base_urls);
  }
  if (to->provider.read_at >= load.settings.read_at) {
    load.settings = to->provider;
  }
  calls.provider = &load;
  calls.pacer = &pacers_[{sha256{}.add(to->api_key).finish(), to->name.text()}];
  calls.pacer->configure(load.settings);
  calls.route = std::move(to);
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

void scheduler::finish(clock::time_point now, const ticket& used, const feedback& outcome) {
  auto& calls = *used.from;
  --in_flight_;
  --calls.in_flight;
  --calls.provider->in_flight;
  used.pool->give_back(now, used.server, outcome);
  // A 429 is one server's trouble, so long as another works.
  const bool is_one_servers = outcome.met && outcome.met->cause == fault::kind::rate_limited &&
                              used.pool->has_working_besides(used.server);
  used.pacer->finish(now, used.permit, is_one_servers ? feedback{} : outcome);
}

std::optional<clock::time_point> scheduler::dispatch(clock::time_point now) {
  std::optional<clock::time_point> wake;
  while (in_flight_ < in_flight_max_ && try_admit(now, wake)) {
    wake.reset();
  }
  return wake;
}

std::optional<reservation> scheduler::reserve(const std::shared_ptr<run_account>& run, money amount) {
  if (auto why = exhaustion(*run, *day_, amount)) {
    run->pause({pause_reason::budget, std::move(*why)});
    return std::nullopt;
  }
  run->waits_for_the_day = day_->funds.fits(amount) != fit::now;
  if (run->funds.fits(amount) != fit::now || run->calls.fits(1) != fit::now || run->waits_for_the_day ||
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
  // Whoever has least in flight goes first, so a small run gets its share beside a huge one at once.
  std::vector<std::shared_ptr<queue>> in_turn{waiting_.begin(), waiting_.end()};
  std::ranges::sort(in_turn, {},
                    [](const auto& calls) { return std::tuple{calls->in_flight, calls->last_turn}; });

  for (const auto& calls : in_turn) {
    const auto start = calls->pacer->next_start();
    if (!calls->run->open || calls->provider->in_flight >= calls->provider->settings.in_flight_max ||
        !start) {
      continue;
    }
    if (*start > now) {
      wake = std::min(*start, wake.value_or(*start));
    } else if (serve_first(now, calls)) {
      return true;
    }
  }
  return false;
}

bool scheduler::serve_first(clock::time_point now, const std::shared_ptr<queue>& calls) {
  if (!calls->waiting.front().is_needed()) {
    take_first(calls).admit(unexpected{std::optional<std::string>{}});
    return true;
  }
  auto terms = tariff::of(*calls->route, day_->date(), false);
  const auto amount = terms.bound(calls->waiting.front().wanted) + calls->largest_excess;
  if (auto why = calls->run->is_shared_by_clients ? exhaustion(*calls->run, *day_, amount) : std::nullopt) {
    take_first(calls).admit(unexpected{std::move(why)});
    return true;
  }
  auto held = reserve(calls->run, amount);
  if (!held) {
    return false;
  }
  admit(now, calls, std::move(*held), std::move(terms));
  return true;
}

scheduler::waiter scheduler::take_first(const std::shared_ptr<queue>& calls) {
  auto first = std::move(calls->waiting.front());
  calls->waiting.pop_front();
  if (calls->waiting.empty()) {
    waiting_.erase(calls);
  }
  return first;
}

void scheduler::admit(clock::time_point now, const std::shared_ptr<queue>& calls, reservation held,
                      tariff terms) {
  const auto next = take_first(calls);
  ++in_flight_;
  ++calls->in_flight;
  ++calls->provider->in_flight;
  calls->last_turn = ++turn_;

  const auto& pool = calls->provider->pool;
  const auto server = pool->take(now);
  next.admit(ticket{calls->route, pool->base_url(server), std::move(held), calls, pool, server, calls->pacer,
                    calls->pacer->start(now, next.wanted), std::move(terms)});
}

}  // namespace understudy::gateway
