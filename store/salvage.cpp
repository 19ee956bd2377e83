#include "store/salvage.hpp"

#include <rocksdb/wal_filter.h>
#include <rocksdb/write_batch.h>

#include <map>

#include "core/files.hpp"
#include "store/database.hpp"

namespace understudy::store {
namespace {

/// Where a record of that size ends if it is written at `offset` of a log. RocksDB splits records into
/// blocks, and gives each piece a header.
std::size_t end_of_record(std::size_t offset, std::size_t size) {
  constexpr std::size_t block_bytes = 32'768;
  constexpr std::size_t header_bytes = 7;
  while (size > 0) {
    const auto left_in_block = block_bytes - offset % block_bytes;
    const auto piece = std::min(size, left_in_block - std::min(left_in_block, header_bytes));
    offset += std::min(left_in_block, header_bytes + piece);
    size -= piece;
  }
  return offset;
}

/// Notes how far each log has been replayed.
class replay_tracker final : public rocksdb::WalFilter {
public:
  const char* Name() const override { return "replay_watcher"; }

  WalProcessingOption LogRecordFound(unsigned long long log, const std::string&,
                                     const rocksdb::WriteBatch& record, rocksdb::WriteBatch*,
                                     bool*) override {
    bytes_replayed[log] = end_of_record(bytes_replayed[log], record.GetDataSize());
    return WalProcessingOption::kContinueProcessing;
  }

  /// By the log's number.
  std::map<std::uint64_t, std::size_t> bytes_replayed;
};

}  // namespace

dropped_log salvage(const std::filesystem::path& folder) {
  // Opening the store deletes its logs, which together are about 64 MB at most.
  std::map<std::uint64_t, std::string> logs;
  for (const auto& file : std::filesystem::directory_iterator{folder}) {
    if (file.path().extension() == ".log") {
      logs[std::strtoull(file.path().filename().c_str(), nullptr, 10)] = read_file(file);
    }
  }
  replay_tracker tracker;
  const database repaired{folder, nullptr, &tracker};

  // A log from before the first that was replayed is already in the tables.
  const auto first = tracker.bytes_replayed.empty() ? 0 : tracker.bytes_replayed.begin()->first;
  dropped_log dropped;
  for (const auto& [number, bytes] : logs) {
    const auto kept = number < first ? bytes.size() : std::min(tracker.bytes_replayed[number], bytes.size());
    const auto rest = std::string_view{bytes}.substr(kept);
    dropped.bytes += rest.size();
    dropped.data_bytes += rest.size() - std::ranges::count(rest, '\0');
  }
  return dropped;
}

}  // namespace understudy::store
