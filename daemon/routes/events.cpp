// The control API's streams of statuses.

#include <thread>

#include "daemon/routes/control_api.hpp"

namespace understudy::daemon {
namespace {

using event_clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds event_interval_min{250};
constexpr std::chrono::seconds event_interval_max{5};
/// How soon a stream notices that its client has left, that the daemon is stopping, or that a run has.
constexpr std::chrono::milliseconds stream_tick{50};
/// A paused run's last answers are still being scored for a moment, so it has to stay the same this long.
constexpr std::chrono::milliseconds settling_time{100};

/// Sends lines of the form `{name: value}`, within the two intervals.
class status_stream {
public:
  status_stream(api_request& request, std::string name) : request_{request}, name_{std::move(name)} {}

  bool may_send() const { return event_clock::now() >= last_sent_ + event_interval_min; }
  bool must_send() const { return event_clock::now() >= last_sent_ + event_interval_max; }

  void offer(const json& value) {
    if (must_send() || (may_send() && value != last_value_)) {
      request_.send_line({{name_, value}});
      last_value_ = value;
      last_sent_ = event_clock::now();
    }
  }

  /// Returns early if any run's state is no longer as it was at `state_changes`. Throws `net::peer_gone`.
  void wait(std::chrono::milliseconds time, const store::journal& journal, std::int64_t state_changes) const {
    for (const auto end = event_clock::now() + time; event_clock::now() < end;) {
      std::this_thread::sleep_for(stream_tick);
      if (request_.exchange().is_abandoned()) {
        throw net::peer_gone{"the client has left"};
      }
      if (journal.state_changes() != state_changes) {
        return;
      }
    }
  }

private:
  api_request& request_;
  std::string name_;
  json last_value_;
  event_clock::time_point last_sent_ = event_clock::now() - event_interval_max;
};

bool is_at_work(const api::run_status& status) {
  return status.state == run_state::running || status.calls.in_flight > 0;
}

/// A user's statuses. Reading them all is costly with many runs, so only those that can have changed are
/// read.
class status_list {
public:
  status_list(const actors::engine& engine, uid_t owner) : engine_{engine}, owner_{owner} {}

  json read(std::int64_t state_changes) {
    if (std::exchange(state_changes_, state_changes) != state_changes) {
      statuses_ = statuses_of(engine_, owner_);
      return statuses_;
    }
    // A stopped run changes seldom: as its last answers are scored, its batches end, or chats use its budget.
    const bool reads_stopped = ++readings_ % stopped_run_period == 0;
    for (auto& status : statuses_) {
      try {
        if (is_at_work(status) || (reads_stopped && status.state != run_state::done)) {
          status = run_view{engine_, status.id}.status();
        }
      } catch (const run_removed&) {
        // Ignored: the next reading finds the state changed, and leaves the run out.
      }
    }
    return statuses_;
  }

private:
  static constexpr std::size_t stopped_run_period = 8;

  const actors::engine& engine_;
  uid_t owner_;
  std::size_t readings_ = 0;
  std::optional<std::int64_t> state_changes_;
  std::vector<api::run_status> statuses_;
};

}  // namespace

json control_api::stream_run(api_request& request) {
  const auto id = run_in(request).id;
  status_stream stream{request, "run"};
  json before;
  while (true) {
    const auto state_changes = engine_.journal().state_changes();
    const auto status = run_view{engine_, id}.status();
    json document = status;
    stream.offer(document);
    if (!is_at_work(status) && (status.state == run_state::done || document == before)) {
      return document;
    }
    before = std::move(document);
    stream.wait(status.state == run_state::running ? event_interval_min : settling_time, engine_.journal(),
                state_changes);
  }
}

json control_api::stream_runs(api_request& request) {
  status_stream stream{request, "runs"};
  status_list statuses{engine_, request.owner()};
  while (true) {
    const auto state_changes = engine_.journal().state_changes();
    stream.offer(statuses.read(state_changes));
    stream.wait(event_interval_min, engine_.journal(), state_changes);
  }
}

}  // namespace understudy::daemon
