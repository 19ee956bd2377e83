#include "daemon/runs/figures_cache.hpp"

#include <spdlog/spdlog.h>

#include "core/cancellation.hpp"
#include "daemon/runs/cpu_allowance.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t refreshes_max = 16;
/// Long enough for a small run's refresh to be in the reply that starts it.
constexpr std::chrono::milliseconds refresh_wait_max{50};
constexpr std::chrono::milliseconds allowance_check_interval{200};
/// A paced refresh is given up once nobody has asked about its run for this long.
constexpr std::chrono::minutes unwatched_time_max{2};

class refresh_cancelled : public std::exception {};

}  // namespace

struct figures_cache::entry {
  std::size_t bytes() const {
    return figures ? figures->summary.size() + figures->report.size() + figures->page.size() : 0;
  }

  /// Whether the figures will do for a request that was made at `asked_at`, and found the run at `version`.
  bool satisfies(const std::string& version, steady::time_point asked_at) const {
    return figures && (figures->version == version || read_at > asked_at);
  }

  std::string run;
  std::shared_ptr<const run_figures> figures;
  /// The figures cover all that was stored by then.
  steady::time_point read_at;
  steady::time_point last_asked;
  bool is_computing = false;
  bool is_forgotten = false;
  int summary_requests = 0;
  int exports = 0;
  cpu_allowance allowance{cpu_allowance::clocks{}};
  cpu_seconds last_refresh_cost{};
  /// Why the last refresh failed, until that has been reported.
  std::optional<std::string> failure;
};

/// Counts a request that a client waits for, to which a refresh gives way.
class figures_cache::foreground_use {
public:
  foreground_use(figures_cache& cache, const std::string& run, int entry::* count)
      : cache_{cache}, count_{count} {
    const std::scoped_lock lock{cache_.mutex_};
    cached_ = cache_.entry_of(run);
    ++(*cached_.*count_);
    cache_.computed_.notify_all();
  }
  foreground_use(const foreground_use&) = delete;
  foreground_use& operator=(const foreground_use&) = delete;
  ~foreground_use() {
    const std::scoped_lock lock{cache_.mutex_};
    --(*cached_.*count_);
  }

  entry& cached() const { return *cached_; }

private:
  figures_cache& cache_;
  int entry::* count_;
  std::shared_ptr<entry> cached_;
};

figures_cache::~figures_cache() {
  const std::scoped_lock lock{mutex_};
  is_closing_ = true;
  computed_.notify_all();
}

std::shared_ptr<const run_figures> figures_cache::current(const std::string& run) {
  const auto asked_at = steady::now();
  const auto version = run_view{engine_, run}.version();
  const foreground_use use{*this, run, &entry::summary_requests};
  auto& cached = use.cached();
  {
    std::unique_lock lock{mutex_};
    computed_.wait(lock, [&] { return cached.satisfies(version, asked_at) || !cached.is_computing; });
    if (cached.satisfies(version, asked_at)) {
      return cached.figures;
    }
    cached.is_computing = true;
  }
  return compute(cached);
}

figures_cache::live_figures figures_cache::latest(const std::string& run) {
  const auto asked_at = steady::now();
  const run_view view{engine_, run};
  const auto status = view.status();
  const auto version = view.version();
  std::unique_lock lock{mutex_};
  const auto cached = entry_of(run);
  const auto is_current = [&] { return cached->satisfies(version, asked_at); };
  if (const auto failure = std::exchange(cached->failure, std::nullopt); failure && !is_current()) {
    throw std::runtime_error{*failure};
  }
  if (!is_current() && may_refresh(*cached, status)) {
    const bool is_paced = status.state == run_state::running;
    refreshes_.push_back(std::async(std::launch::async, [this, held = cached, is_paced]() mutable {
      // The future outlives the thread, and must not keep the entry in use.
      refresh(*std::exchange(held, nullptr), is_paced);
    }));
    cached->is_computing = true;
    computed_.wait_for(lock, refresh_wait_max, [&] { return !cached->is_computing; });
  }
  return {cached->figures, is_current()};
}

api::run_status figures_cache::export_and_keep(const std::string& run, bool with_calls,
                                               const export_sink& sink) {
  const foreground_use use{*this, run, &entry::exports};
  const auto read_at = steady::now();
  const run_view view{engine_, run};
  auto figures = export_run(view, with_calls, sink);
  const auto status = view.status();
  const std::scoped_lock lock{mutex_};
  keep(use.cached(), std::move(figures), read_at);
  return status;
}

void figures_cache::forget(const std::string& run) {
  const std::scoped_lock lock{mutex_};
  if (const auto removed = entries_.extract(run)) {
    removed.mapped()->is_forgotten = true;
  }
}

std::shared_ptr<figures_cache::entry> figures_cache::entry_of(const std::string& run) {
  auto& cached = entries_[run];
  if (!cached) {
    cached = std::make_shared<entry>(entry{.run = run});
  }
  cached->last_asked = steady::now();
  return cached;
}

void figures_cache::keep(entry& cached, run_figures figures, steady::time_point read_at) {
  if (read_at >= cached.read_at) {
    cached.figures = std::make_shared<const run_figures>(std::move(figures));
    cached.read_at = read_at;
    drop_oldest();
    computed_.notify_all();
  }
}

void figures_cache::drop_oldest() {
  std::multimap<steady::time_point, std::string> unused;
  std::size_t bytes = 0;
  for (const auto& [run, cached] : entries_) {
    bytes += cached->bytes();
    if (cached.use_count() == 1) {
      unused.emplace(cached->last_asked, run);
    }
  }
  for (const auto& [last_asked, run] : unused) {
    if (bytes > bytes_max || entries_.size() > runs_max) {
      bytes -= entries_.extract(run).mapped()->bytes();
    }
  }
}

bool figures_cache::may_refresh(entry& cached, const api::run_status& status) {
  std::erase_if(refreshes_, [](const auto& each) {
    return each.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
  });
  if (cached.is_computing || cached.exports > 0 || refreshes_.size() >= refreshes_max) {
    return false;
  }
  if (status.state != run_state::running) {
    return status.calls.in_flight == 0;
  }
  // Saving up first gives newer figures than starting now and sleeping on the way.
  return cached.allowance.balance({}) >= std::min(cached.last_refresh_cost, cpu_allowance::capacity);
}

std::shared_ptr<const run_figures> figures_cache::compute(entry& cached) {
  const auto read_at = steady::now();
  std::optional<run_figures> figures;
  std::exception_ptr error;
  try {
    figures = compute_figures({engine_, cached.run});
    spdlog::debug("run {}: computed its figures", cached.run);
  } catch (...) {
    error = std::current_exception();
  }
  const std::scoped_lock lock{mutex_};
  cached.is_computing = false;
  computed_.notify_all();
  if (!figures) {
    std::rethrow_exception(error);
  }
  keep(cached, std::move(*figures), read_at);
  return cached.figures;
}

void figures_cache::refresh(entry& cached, bool is_paced) {
  cpu_seconds charged{};
  const auto charge = [&] {
    const auto used = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const auto since = used - std::exchange(charged, used);
    const std::scoped_lock lock{mutex_};
    if (is_paced) {
      cached.allowance.spend(since);
      cached.last_refresh_cost = used;
    }
  };
  try {
    const cancellation_scope while_wanted{[&] {
      charge();
      wait_for_turn(cached, is_paced);
    }};
    compute(cached);
  } catch (const refresh_cancelled&) {
    spdlog::debug("run {}: a refresh of its figures was cancelled", cached.run);
  } catch (const std::exception& error) {
    const std::scoped_lock lock{mutex_};
    cached.failure = error.what();
  }
  charge();
}

void figures_cache::wait_for_turn(entry& cached, bool is_paced) {
  while (true) {
    // Once the run has stopped, its final figures are wanted instead, and at full speed.
    const auto state_record = engine_.journal().latest().state_record(cached.run);
    const bool is_running = state_record && state_record->state == run_state::running;
    std::unique_lock lock{mutex_};
    const bool is_watched = steady::now() - cached.last_asked < unwatched_time_max;
    if (is_closing_ || cached.is_forgotten || cached.exports > 0 ||
        (is_paced && (!is_running || !is_watched || cached.summary_requests > 0))) {
      throw refresh_cancelled{};
    }
    if (!is_paced || cached.allowance.balance({}) > cpu_seconds::zero()) {
      return;
    }
    computed_.wait_for(lock, allowance_check_interval);
  }
}

}  // namespace understudy::daemon
