#pragma once

#include <cstdint>
#include <filesystem>

namespace understudy::store {

/// What `salvage` has left out of the store's log.
struct dropped_log {
  std::uintmax_t bytes = 0;
  /// How many of those bytes were not zero. Zeros are what a power cut leaves of writes that were never
  /// synced.
  std::uintmax_t data_bytes = 0;
};

/// Makes a store whose log is damaged open again, as it was just before the first damaged record. All that
/// was written later is lost. Throws `store_error` if the damage lies elsewhere.
dropped_log salvage(const std::filesystem::path& folder);

}  // namespace understudy::store
