#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace understudy {

/// The progress of a long step. `bytes_total` is 0 when that is unknown.
struct progress {
  std::string step;
  std::uint64_t bytes_done = 0;
  std::uint64_t bytes_total = 0;
};

/// Called often, on the thread that does the work. It may throw to cancel the work.
using progress_sink = std::function<void(const progress&)>;

}  // namespace understudy
