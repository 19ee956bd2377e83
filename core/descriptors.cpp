#include "core/descriptors.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <climits>

namespace understudy {
namespace {

/// Reserved for the store's logs and compactions, and for the files of one request.
constexpr int spare_descriptors = 24;

}  // namespace

descriptor_shares descriptor_shares::of_process() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return {static_cast<int>(std::min<rlim_t>(files.rlim_cur, INT_MAX))};
}

int descriptor_shares::store_files_max() const {
  // RocksDB takes no fewer than 20.
  return std::clamp(limit / 8, 20, 256);
}

std::size_t descriptor_shares::calls_in_flight_max() const {
  return std::max(limit / 2 - spare_descriptors, 1);
}

// A new descriptor is the lowest that is free, so all below it are in use.
bool descriptor_shares::has_room_for_socket(int descriptor) const {
  return descriptor < limit - store_files_max() - spare_descriptors;
}

}  // namespace understudy
