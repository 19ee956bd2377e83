#pragma once

#include <future>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "report/export_file.hpp"

namespace understudy::daemon {

/// An `export_sink` that several threads may call. It passes their pieces on in order and in batches, from a
/// thread of its own, so that they go on working while the client writes to its disk. What `destination`
/// throws comes out of a later call, or of `finish`.
class background_sink {
public:
  /// `destination` must outlive it.
  explicit background_sink(const report::export_sink& destination) : destination_{destination} {}

  void operator()(std::string_view file, std::string_view piece);
  /// Returns once all pieces have been passed on. No other thread may be calling.
  void finish();

private:
  /// Waits for the batch before.
  void send_batch();

  const report::export_sink& destination_;
  std::mutex mutex_;
  /// Each file's name and piece.
  std::vector<std::pair<std::string, std::string>> batch_;
  std::size_t batch_bytes_ = 0;
  std::future<void> sending_;
};

}  // namespace understudy::daemon
