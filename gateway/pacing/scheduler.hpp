#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "core/expected.hpp"
#include "core/run_state.hpp"
#include "gateway/billing/budget.hpp"
#include "gateway/pacing/pacer.hpp"
#include "gateway/pacing/retry.hpp"
#include "gateway/pacing/server_pool.hpp"
#include "gateway/pacing/slot_table.hpp"

namespace understudy::gateway {

/// What the daemon may spend on one day.
struct day_budget {
  /// The day's account in the journal.
  std::string account;
  budget<money> funds;

  /// YYYY-MM-DD
  std::string_view date() const { return std::string_view{account}.substr(account.find('/') + 1); }
};

/// What one run may spend.
struct run_account {
  std::string id;
  budget<money> funds;
  budget<std::int64_t> calls;
  /// The run's calls wait while this is false.
  bool open = false;
  std::function<void(pause_cause)> on_pause;
  /// The run's last call did not fit the daily budget because of other reservations.
  bool waits_for_daily_budget = false;

  /// Several clients use this live account, so a call that can never fit the budget fails alone.
  bool is_shared_by_clients = false;
  /// If set, the calls also count against the funds of that account.
  std::shared_ptr<run_account> payer;

  /// Stops the run's calls and calls `on_pause`, unless they are stopped already.
  void pause(pause_cause cause);
};

/// Money set aside from a run's budget and the day's, until it is settled.
struct reservation {
  std::shared_ptr<run_account> run;
  std::shared_ptr<day_budget> day;
  money amount;
  std::int64_t calls = 0;
  /// The run's payer at the time of the reservation.
  std::shared_ptr<run_account> payer;

  void settle(money charged, std::int64_t calls_sent) const;
};

/// Decides which waiting call is sent next: within every budget, each provider's concurrency limit and each
/// model's rate limits, and fairly among runs. It does no I/O and reads no clock.
class scheduler {
public:
  struct queue;

  /// Bounds memory, since each call in flight has a copy of its pictures. At this size a queue's calls wait.
  static constexpr std::int64_t picture_bytes_in_flight_max = 96 << 20;
  /// How many calls to a local model may pass the oldest one, because they suit the server's slots better.
  static constexpr int passes_max = 128;

  /// Permission to make one attempt. Every ticket must be returned to `finish`.
  struct ticket {
    std::shared_ptr<const gateway::route> route;
    std::string base_url;
    gateway::reservation reservation;
    std::shared_ptr<scheduler::queue> queue;
    std::shared_ptr<server_pool> pool;
    std::size_t server = 0;
    gateway::pacer* pacer = nullptr;
    gateway::pacer::permit permit;
    gateway::tariff tariff;
    std::int64_t picture_bytes = 0;
    /// For a local model: its server's slots, and the one to use.
    slot_table* slots = nullptr;
    std::size_t slot = 0;
  };

  /// A ticket, or a refusal. A refusal has a message if the call can never fit its budgets, and none if the
  /// call no longer needs sending.
  using admission = expected<ticket, std::optional<std::string>>;

  struct waiter {
    gateway::demand demand;
    /// Checked when the call's turn comes, before money is reserved. If false, the call gets no ticket.
    std::function<bool()> is_needed;
    std::function<void(admission)> admit;
    /// Set for a local model.
    std::shared_ptr<const slot_claim> claim;
  };

  struct provider_load {
    /// The most recently read settings.
    config::provider settings;
    std::shared_ptr<server_pool> pool;
    std::size_t in_flight = 0;
  };

  /// One run's calls to one model. Their number is bounded by the run's window of units.
  struct queue {
    std::shared_ptr<run_account> run;
    std::shared_ptr<const gateway::route> route;
    queue_health health;
    provider_load* provider = nullptr;
    gateway::pacer* pacer = nullptr;
    std::deque<waiter> waiting;
    std::size_t in_flight = 0;
    std::uint64_t last_turn = 0;
    /// The most that a call has cost beyond its bound, which happens if a provider ignores the output cap. It
    /// is added to later reservations.
    money largest_excess;
    std::int64_t picture_bytes_in_flight = 0;
    /// Set for a local model.
    slot_table* slots = nullptr;
    /// How many calls have passed the one that is now first.
    int passes = 0;
  };

  /// `in_flight_max` is for all providers together.
  explicit scheduler(std::size_t in_flight_max = SIZE_MAX) : in_flight_max_{in_flight_max} {}

  /// Sets the queue's route. Queues with the same API key and model share one pacer.
  void set_route(queue& calls, std::shared_ptr<const route> route);
  void set_day(std::shared_ptr<day_budget> day) { day_ = std::move(day); }

  /// A retry goes to the front of the queue.
  void enqueue(const std::shared_ptr<queue>& calls, waiter call, bool is_retry);
  void abandon(const std::shared_ptr<queue>& calls);
  void finish(clock::time_point now, const ticket& ticket, const feedback& outcome);

  /// Admits every call that may start now. Returns when to call again, if a call waits only for time to pass.
  std::optional<clock::time_point> dispatch(clock::time_point now);

  /// Reserves the amount if it fits now. Pauses the run if it can never fit.
  std::optional<reservation> reserve(const std::shared_ptr<run_account>& run, money amount);

private:
  bool try_admit(clock::time_point now, std::optional<clock::time_point>& wake);
  /// False if the call has to go on waiting.
  bool serve(clock::time_point now, const std::shared_ptr<queue>& calls, slot_table::match next);
  waiter take(const std::shared_ptr<queue>& calls, std::size_t index);
  void admit(clock::time_point now, const std::shared_ptr<queue>& calls, slot_table::match next,
             reservation reservation, tariff tariff);

  /// By name and addresses, since an API key may go only to the addresses configured with it.
  std::map<std::pair<std::string, std::vector<std::string>>, provider_load> providers_;
  /// By the API key's digest and the model.
  std::map<std::pair<std::string, std::string>, pacer> pacers_;
  /// By a local model's weights and their digest, as its server is.
  std::map<std::pair<std::filesystem::path, std::string>, slot_table> slot_tables_;
  std::set<std::shared_ptr<queue>> waiting_;
  std::shared_ptr<day_budget> day_ = std::make_shared<day_budget>();
  std::uint64_t turn_ = 0;
  std::size_t in_flight_ = 0;
  std::size_t in_flight_max_;
};

}  // namespace understudy::gateway
