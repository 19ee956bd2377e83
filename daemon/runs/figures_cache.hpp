#pragma once

#include <chrono>
#include <condition_variable>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "daemon/runs/export.hpp"

namespace understudy::daemon {

/// Keeps the latest figures of the runs that were last asked about, and computes a run's only once at a time.
/// It does not check who owns a run. Thread-safe.
class figures_cache {
public:
  /// Beyond either limit, the runs that were asked about longest ago are dropped. Those in use stay.
  static constexpr std::size_t bytes_max = 32 << 20;
  static constexpr std::size_t runs_max = 256;

  struct live_figures {
    /// Null if there are none yet.
    std::shared_ptr<const run_figures> figures;
    bool is_current = false;
  };

  explicit figures_cache(const actors::engine& engine) : engine_{engine} {}
  /// Cancels the refreshes, and waits for their threads.
  ~figures_cache();

  /// Figures that cover all that was stored when it was called. Blocks while they are computed.
  std::shared_ptr<const run_figures> current(const std::string& run);

  /// The latest figures that exist. If they are out of date it starts a refresh, and waits only a moment for
  /// it. While the run is running, refreshes keep within a `cpu_allowance`.
  live_figures latest(const std::string& run);

  /// Exports the run, keeps the figures that this gives, and returns the status that was exported.
  api::run_status export_and_keep(const std::string& run, bool with_calls, const export_sink& sink);

  void forget(const std::string& run);

private:
  using steady = std::chrono::steady_clock;
  struct entry;
  class foreground_use;

  // These need the lock.
  std::shared_ptr<entry> entry_of(const std::string& run);
  void keep(entry& cached, run_figures figures, steady::time_point read_at);
  void drop_oldest();
  bool may_refresh(entry& cached, const api::run_status& status);

  /// The caller has set `is_computing`, which this clears.
  std::shared_ptr<const run_figures> compute(entry& cached);
  void refresh(entry& cached, bool is_paced);
  /// Sleeps while a paced refresh has no allowance. Throws if the refresh is no longer wanted.
  void wait_for_turn(entry& cached, bool is_paced);

  const actors::engine& engine_;
  std::mutex mutex_;
  std::condition_variable computed_;
  std::map<std::string, std::shared_ptr<entry>> entries_;
  bool is_closing_ = false;
  /// Last, so that the threads end before the other members do.
  std::list<std::future<void>> refreshes_;
};

}  // namespace understudy::daemon
