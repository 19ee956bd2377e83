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
/// An exit counts as a crash at startup if the server was healthy for less than this.
constexpr std::chrono::seconds startup_crash_window{10};
constexpr int startup_crashes_max = 3;
/// Starting a server stops all but this many idle ones, to free memory. A study may use dozens of models.
constexpr std::size_t idle_servers_kept_max = 2;

/// The state shared by callers and a supervisor's thread. Leases own it too, as they may outlive the
/// supervisor.
struct supervisor_state {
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

/// Starts, watches and stops one model's server, on its own thread.
class model_servers::supervisor {
public:
  supervisor(model_file model, server_options options)
      : model_{std::move(model)}, options_{std::move(options)}, thread_{[this] { run(); }} {}

  ~supervisor() {
    state_->update([&] { state_->stopping = true; });
    thread_.join();
  }

  void request(std::function<void(lease_result)> done) {
    state_->update([&] { state_->waiting.push_back(std::move(done)); });
  }

  std::optional<server_clock::time_point> idle_since() const {
    const std::scoped_lock lock{state_->mutex};
    const bool is_idle = state_->is_up && state_->leases == 0 && state_->waiting.empty();
    return is_idle ? std::optional{state_->last_used} : std::nullopt;
  }

  bool is_up() const { return state_->is_up; }

  /// Makes the idle timeout expire now, unless the server is used first.
  void expire_idle() {
    state_->update([&] { state_->last_used -= options_.idle_max; });
  }

private:
  enum class event { requested, died, idle, stopping };

  void run() {
    for (auto next = await_event(); next != event::stopping; next = await_event()) {
      if (next == event::requested) {
        serve();
        continue;
      }
      if (next == event::died && server_clock::now() - healthy_since_ < startup_crash_window) {
        count_startup_crash();
      } else {
        startup_crashes_ = 0;
      }
      server_.reset();
    }
    fail_waiting("The daemon is stopping.");
    server_.reset();
  }

  event await_event() {
    std::unique_lock lock{state_->mutex};
    while (!state_->stopping) {
      state_->is_up = server_.has_value();
      if (server_ && server_->ended()) {
        return event::died;
      }
      if (!state_->waiting.empty()) {
        return event::requested;
      }
      const auto idle_at = state_->last_used + options_.idle_max;
      if (!server_ || state_->leases > 0) {
        state_->changed.wait(lock);
      } else if (server_clock::now() < idle_at) {
        state_->changed.wait_until(lock, idle_at);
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
      startup_crashes_ = 0;  // A later request starts again, as the cause may have been fixed.
      fail_waiting(error.what());
    }
  }

  /// False if the server died while loading, or if we are stopping.
  bool start() {
    if (startup_crashes_ >= startup_crashes_max) {
      fail(fmt::format("died {} times in a row", startup_crashes_), last_diagnostics_);
    }
    server_.emplace(model_, options_, [state = state_] { state->update([] {}); });
    net::http_client client;
    for (const auto deadline = server_clock::now() + loading_time_max; !server_->healthy(client);) {
      if (server_->ended()) {
        count_startup_crash();
        server_.reset();
        return false;
      }
      if (server_clock::now() > deadline) {
        fail(fmt::format("was not ready in {} minutes", loading_time_max.count()), server_->diagnostics());
      }
      std::unique_lock lock{state_->mutex};
      if (state_->changed.wait_for(lock, health_interval, [&] { return state_->stopping; })) {
        return false;
      }
    }
    healthy_since_ = server_clock::now();
    return true;
  }

  void count_startup_crash() {
    ++startup_crashes_;
    last_diagnostics_ = server_->diagnostics();
  }

  [[noreturn]] void fail(std::string_view how, std::string_view diagnostics) const {
    throw std::runtime_error{
        fmt::format("llama-server {} with {}. The model may need more memory, or a newer llama-server. {}",
                    how, model_.gguf.string(), diagnostics)};
  }

  std::shared_ptr<const server_lease> new_lease() {
    state_->update([&] { ++state_->leases; });
    return {new server_lease{server_->address()}, [state = state_](const server_lease* lease) {
              delete lease;
              state->update([&] {
                --state->leases;
                state->last_used = server_clock::now();
              });
            }};
  }

  std::vector<std::function<void(lease_result)>> take_waiting() {
    const std::scoped_lock lock{state_->mutex};
    return std::exchange(state_->waiting, {});
  }

  void fail_waiting(const std::string& why) {
    for (const auto& done : take_waiting()) {
      done(unexpected{why});
    }
  }

  const model_file model_;
  const server_options options_;
  const std::shared_ptr<supervisor_state> state_ = std::make_shared<supervisor_state>();

  // Only the thread uses these.
  std::optional<llama_process> server_;
  server_clock::time_point healthy_since_;
  int startup_crashes_ = 0;
  std::string last_diagnostics_;

  std::thread thread_;
};

model_servers::model_servers(server_options options) : options_{std::move(options)} {
  ensure(options_.slots > 0 && options_.context_tokens > 0, "a server has a slot with some context");
}

model_servers::~model_servers() {
  // The supervisors are destroyed after the lock is released, because their callbacks may call `lease` again.
  decltype(supervisors_) to_destroy;
  const std::scoped_lock lock{mutex_};
  stopping_ = true;
  to_destroy.swap(supervisors_);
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
    for (std::size_t rank = 0; const auto& [since, other] : idle) {
      if (++rank > idle_servers_kept_max) {
        other->expire_idle();
      }
    }
  }
  entry->request(std::move(done));
}

}  // namespace understudy::models
