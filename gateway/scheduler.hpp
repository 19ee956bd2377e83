#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "core/expected.hpp"
#include "core/run_state.hpp"
#include "gateway/budget.hpp"
#include "gateway/pacing/pacer.hpp"
#include "gateway/retry.hpp"
#include "gateway/server_pool.hpp"

namespace understudy::gateway {

/// What the daemon may spend on one day.
struct day_budget {
  /// Its name in the journal.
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
  /// Its calls wait while this is false.
  bool open = false;
  std::function<void(pause_cause)> on_pause;
  /// Its last call found the day's budget taken up by reservations.
  bool waits_for_the_day = false;

  /// Its calls are several clients'. One that can never fit fails alone, where a run's would pause the run.
  bool is_shared_by_clients = false;
  /// If set, its calls count against that account's funds too.
  std::shared_ptr<run_account> payer;

  /// Stops its calls and tells its owner why, unless they were stopped already.
  void pause(pause_cause cause);
};

/// Money set aside from a run's budget and the day's, until it is settled.
struct reservation {
  std::shared_ptr<run_account> run;
  std::shared_ptr<day_budget> day;
  money amount;
  std::int64_t calls = 0;
  /// The run's, when it was made.
  std::shared_ptr<run_account> payer;

  void settle(money charged, std::int64_t calls_sent) const;
};

/// Decides which waiting call goes next: within every budget, each provider's bound and each model's pace,
/// and fairly among runs. It does no input or output, and reads no clock.
class scheduler {
public:
  struct queue;

  /// Leave to make one attempt. Every ticket is handed back to `finish`.
  struct ticket {
    std::shared_ptr<const gateway::route> route;
    std::string base_url;
    reservation held;
    std::shared_ptr<queue> from;
    std::shared_ptr<server_pool> pool;
    std::size_t server = 0;
    gateway::pacer* pacer = nullptr;
    gateway::pacer::permit permit;
    gateway::tariff tariff;
  };

  /// A ticket; or why the call can never fit its budgets; or "" if it is not to be sent after all.
  using admission = expected<ticket, std::optional<std::string>>;

  struct waiter {
    demand wanted;
    /// Asked when its turn has come, before any money is. If not, it gets no ticket.
    std::function<bool()> is_needed;
    std::function<void(admission)> admit;
  };

  struct provider_load {
    /// As they were last read.
    config::provider settings;
    std::shared_ptr<server_pool> pool;
    std::size_t in_flight = 0;
  };

  /// One run's calls to one model. Their number is bounded by the run's window of units.
  struct queue {
    std::shared_ptr<run_account> run;
    std::shared_ptr<const gateway::route> route;
    track_record record;
    provider_load* provider = nullptr;
    gateway::pacer* pacer = nullptr;
    std::deque<waiter> waiting;
    std::size_t in_flight = 0;
    std::uint64_t last_turn = 0;
    /// The most that a call has cost beyond its bound, at a provider that does not keep to the output cap.
    money largest_excess;
  };

  /// `in_flight_max` is for all providers together.
  explicit scheduler(std::size_t in_flight_max = SIZE_MAX) : in_flight_max_{in_flight_max} {}

  /// Points the queue at a route. Queues with the same key and model share one pace.
  void connect(queue& calls, std::shared_ptr<const route> to);
  void set_day(std::shared_ptr<day_budget> day) { day_ = std::move(day); }

  /// A call that is being tried again goes first.
  void enqueue(const std::shared_ptr<queue>& calls, waiter call, bool is_retry);
  void abandon(const std::shared_ptr<queue>& calls);
  void finish(clock::time_point now, const ticket& used, const feedback& outcome);

  /// Admits all that may go now. Returns when to call again, if time alone will let more go.
  std::optional<clock::time_point> dispatch(clock::time_point now);

  /// Sets the money aside if it fits now. If it never can, pauses the run.
  std::optional<reservation> reserve(const std::shared_ptr<run_account>& run, money amount);

private:
  bool try_admit(clock::time_point now, std::optional<clock::time_point>& wake);
  /// False if the queue's first call has to go on waiting.
  bool serve_first(clock::time_point now, const std::shared_ptr<queue>& calls);
  waiter take_first(const std::shared_ptr<queue>& calls);
  void admit(clock::time_point now, const std::shared_ptr<queue>& calls, reservation held, tariff terms);

  /// By name and addresses, since a route's key may go only to the addresses that it was given with.
  std::map<std::pair<std::string, std::vector<std::string>>, provider_load> providers_;
  /// By the key's digest and the model.
  std::map<std::pair<std::string, std::string>, pacer> pacers_;
  std::set<std::shared_ptr<queue>> waiting_;
  std::shared_ptr<day_budget> day_ = std::make_shared<day_budget>();
  std::uint64_t turn_ = 0;
  std::size_t in_flight_ = 0;
  std::size_t in_flight_max_;
};

}  // namespace understudy::gateway
