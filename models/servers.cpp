#include "models/servers.hpp"

#include <atomic>
#include <condition_variable>
#include <optional>
#include <thread>
#include <vector>

#include "core/error.hpp"
#include "models/llama_process.hpp"

namespace understudy::models {
namespace {

using server_clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds health_interval{50};
constexpr std::chrono::minutes loading_time_max{15};
/// A death is quick if it comes before the server has been healthy for this long.
constexpr std::chrono::seconds quick_death_time{10};
constexpr int quick_deaths_max = 3;
/// When a server starts, the idle ones beyond these give back their memory. A study may have dozens of
/// models.
constexpr std::size_t idle_servers_kept_max = 2;

/// What callers tell a supervisor's thread. Leases share it, because they may outlive the supervisor.
struct server_demand {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::function<void(lease_result)>> waiting;
  std::size_t leases = 0;
  server_clock::time_point last_used;
  std::atomic<bool> is_up = false;
  bool stopping = false;

  void update(const std::function<void()>& change) {
    const std::scoped_lock lock{mutex};
    change();
    changed.notify_all();
  }
};

}  // namespace

/// The thread that starts, watches and stops one model's server. It sleeps unless one of those is due.
class model_servers::supervisor {
public:
  supervisor(model_file model, server_options options)
      : model_{std::move(model)}, options_{std::move(options)}, thread_{[this] { run(); }} {}

  ~supervisor() {
    demand_->update([&] { demand_->stopping = true; });
    thread_.join();
  }

  void request(std::function<void(lease_result)> done) {
    demand_->update([&] { demand_->waiting.push_back(std::move(done)); });
  }

  /// When its server was last used, if it runs and nobody has a lease on it.
  std::optional<server_clock::time_point> idle_since() const {
    const std::scoped_lock lock{demand_->mutex};
    const bool is_idle = demand_->is_up && demand_->leases == 0 && demand_->waiting.empty();
    return is_idle ? std::optional{demand_->last_used} : std::nullopt;
  }

  bool is_up() const { return demand_->is_up; }

  /// Has the server stopped, unless it is used first.
  void retire() {
    demand_->update([&] { demand_->last_used -= options_.idle_max; });
  }

private:
  enum class event { requested, died, idle, stopping };

  void run() {
    for (auto next = await_event(); next != event::stopping; next = await_event()) {
      if (next == event::requested) {
        serve();
        continue;
      }
      if (next == event::died && server_clock::now() - healthy_since_ < quick_death_time) {
        count_quick_death();
      } else {
        quick_deaths_ = 0;
      }
      server_.reset();
    }
    refuse("The daemon is stopping.");
    server_.reset();
  }

  event await_event() {
    std::unique_lock lock{demand_->mutex};
    while (!demand_->stopping) {
      demand_->is_up = server_.has_value();
      if (server_ && server_->ended()) {
        return event::died;
      }
      if (!demand_->waiting.empty()) {
        return event::requested;
      }
      const auto idle_at = demand_->last_used + options_.idle_max;
      if (!server_ || demand_->leases > 0) {
        demand_->changed.wait(lock);
      } else if (server_clock::now() < idle_at) {
        demand_->changed.wait_until(lock, idle_at);
      } else {
        return event::idle;
      }
    }
    return event::stopping;
  }

  void serve() {
    try {
      if (server_ || start()) {
        for (const auto& done : take_waiting()) {
          done(new_lease());
        }
      }
    } catch (const std::exception& error) {
      server_.reset();
      quick_deaths_ = 0;  // A later request tries afresh, as the cause may have been put right.
      refuse(error.what());
    }
  }

  /// False if the server died while loading, or if we are stopping.
  bool start() {
    if (quick_deaths_ >= quick_deaths_max) {
      fail(fmt::format("died {} times in a row", quick_deaths_), last_words_);
    }
    server_.emplace(model_, options_, [demand = demand_] { demand->update([] {}); });
    net::http_client client;
    for (const auto deadline = server_clock::now() + loading_time_max; !server_->healthy(client);) {
      if (server_->ended()) {
        count_quick_death();
        server_.reset();
        return false;
      }
      if (server_clock::now() > deadline) {
        fail(fmt::format("was not ready in {} minutes", loading_time_max.count()), server_->last_words());
      }
      std::unique_lock lock{demand_->mutex};
      if (demand_->changed.wait_for(lock, health_interval, [&] { return demand_->stopping; })) {
        return false;
      }
    }
    healthy_since_ = server_clock::now();
    return true;
  }

  void count_quick_death() {
    ++quick_deaths_;
    last_words_ = server_->last_words();
  }

  [[noreturn]] void fail(std::string_view how, std::string_view last_words) const {
    throw std::runtime_error{
        fmt::format("llama-server {} with {}. The model may need more memory, or a newer llama-server. {}",
                    how, model_.gguf.string(), last_words)};
  }

  std::shared_ptr<const server_lease> new_lease() {
    demand_->update([&] { ++demand_->leases; });
    return {new server_lease{server_->address()}, [demand = demand_](const server_lease* lease) {
              delete lease;
              demand->update([&] {
                --demand->leases;
                demand->last_used = server_clock::now();
              });
            }};
  }

  std::vector<std::function<void(lease_result)>> take_waiting() {
    const std::scoped_lock lock{demand_->mutex};
    return std::exchange(demand_->waiting, {});
  }

  void refuse(const std::string& why) {
    for (const auto& done : take_waiting()) {
      done(unexpected{why});
    }
  }

  const model_file model_;
  const server_options options_;
  const std::shared_ptr<server_demand> demand_ = std::make_shared<server_demand>();

  // Only the thread uses these.
  std::optional<llama_process> server_;
  server_clock::time_point healthy_since_;
  int quick_deaths_ = 0;
  std::string last_words_;

  std::thread thread_;
};

model_servers::model_servers(server_options options) : options_{std::move(options)} {
  ensure(options_.slots > 0 && options_.context_tokens > 0, "a server has a slot with some context");
}

model_servers::~model_servers() {
  // The requests that now fail may ask again, so the map must stay usable meanwhile.
  decltype(supervisors_) ending;
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  ending.swap(supervisors_);
}

void model_servers::lease(const model_file& model, std::function<void(lease_result)> done) {
  std::unique_lock lock{mutex_};
  if (stopping_) {
    lock.unlock();
    done(unexpected{std::string{"The daemon is stopping."}});
    return;
  }
  auto& entry = supervisors_[{model.gguf, model.digest}];
  if (!entry) {
    entry = std::make_unique<supervisor>(model, options_);
  }
  if (!entry->is_up()) {
    std::multimap<server_clock::time_point, supervisor*, std::greater<>> idle;
    for (const auto& [name, other] : supervisors_) {
      if (const auto since = other->idle_since()) {
        idle.emplace(*since, other.get());
      }
    }
    for (std::size_t place = 0; const auto& [since, other] : idle) {
      if (++place > idle_servers_kept_max) {
        other->retire();
      }
    }
  }
  entry->request(std::move(done));
}

}  // namespace understudy::models
