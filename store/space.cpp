#include <fmt/format.h>

#include <algorithm>

#include "store/database.hpp"
#include "store/journal.hpp"

// The journal's use of the disk.
namespace understudy::store {
namespace {

/// Room for the answers in flight and for a compaction; on a small disk, its capacity over the divisor.
constexpr std::uintmax_t spare_bytes_min = 256 << 20;
constexpr std::uintmax_t spare_disk_divisor = 8;
/// Checking free space before every call would take 1% of a call's CPU time.
constexpr std::chrono::milliseconds space_check_interval{2};
constexpr std::size_t erasures_per_commit = 4096;

/// A set of names at eight bytes each. A hash collision only keeps a record that could have been removed.
class hashed_name_set {
public:
  void add(std::string_view name) {
    hashes_.push_back(std::hash<std::string_view>{}(name));
    is_sorted_ = false;
  }

  /// Sorts on the first call after an `add`.
  bool has(std::string_view name) {
    if (!std::exchange(is_sorted_, true)) {
      std::ranges::sort(hashes_);
    }
    return std::ranges::binary_search(hashes_, std::hash<std::string_view>{}(name));
  }

private:
  std::vector<std::size_t> hashes_;
  bool is_sorted_ = true;
};

void check_reclaimed(const rocksdb::Status& status) {
  if (!status.ok()) {
    throw store_error{"Cannot give the store's space back: " + status.ToString()};
  }
}

/// RocksDB deletes the log only once every column family is flushed.
void flush_log(const database& db) {
  check_reclaimed(db->Flush({}, db.handles()));
}

/// Rewrites the files that hold keys with that prefix.
void compact(const database& db, const key& prefix, bool rewrites_blobs) {
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  if (rewrites_blobs) {
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForce;
    options.blob_garbage_collection_policy = rocksdb::BlobGarbageCollectionPolicy::kForce;
    options.blob_garbage_collection_age_cutoff = 1;
  }
  const auto bound = keys::after(prefix);
  const rocksdb::Slice begin{prefix.text};
  const rocksdb::Slice end{bound};
  check_reclaimed(db->CompactRange(options, db.handle(prefix.in), &begin, &end));
}

}  // namespace

std::optional<std::string> journal::disk_space_warning() const {
  const auto now = std::chrono::steady_clock::now();
  if (now < space_check_valid_until_.load()) {
    return std::nullopt;
  }
  const auto needed = std::min(spare_bytes_min, disk_bytes_ / spare_disk_divisor);
  std::uint64_t spare = 0;
  if (!(*db_)->GetEnv()->GetFreeSpace(folder_, &spare).ok() || spare >= needed) {
    space_check_valid_until_ = now + space_check_interval;
    return std::nullopt;
  }
  return fmt::format(
      "The disk that holds {} has less than {} MB free. Make room, perhaps with `understudy rm` and "
      "`understudy cache prune`, then resume.",
      folder_.string(), needed >> 20);
}

void journal::require_space_to_flush() const {
  if (const auto reason = failure()) {
    throw store_error{*reason};
  }
  // Tables are smaller than the logs that they replace, and a checkpoint copies the manifest.
  std::uintmax_t needed = 1 << 20;
  for (const auto& file : std::filesystem::directory_iterator{folder_}) {
    const auto kind = file.path().extension();
    std::error_code gone;
    const auto size = kind == ".sst" || kind == ".blob" ? 0 : file.file_size(gone);
    needed += gone ? 0 : size;
  }
  if (std::uint64_t spare = 0; (*db_)->GetEnv()->GetFreeSpace(folder_, &spare).ok() && spare < needed) {
    throw store_error{
        fmt::format("The disk that holds {} needs {} MB free for this. Make room, and try again.",
                    folder_.string(), (needed >> 20) + 1)};
  }
}

void journal::reclaim_run(std::string_view run) {
  try {
    require_space_to_flush();
  } catch (const std::exception& error) {
    throw store_error{
        fmt::format("Run {} is removed, but its space is not free until `understudy cache prune` has run. {}",
                    run, error.what())};
  }
  flush_log(*db_);
  compact(*db_, keys::all_of_run(run), false);
  compact(*db_, keys::input(run), false);
}

std::size_t journal::prune() {
  const auto erased = erase_unused();
  require_space_to_flush();
  flush_log(*db_);
  compact(*db_, keys::answer(), true);
  compact(*db_, {family::runs}, false);
  compact(*db_, {family::inputs}, false);
  return erased;
}

std::size_t journal::erase_unused() {
  // Each answer is either in the snapshot, or written after the watch began, and then its texts are kept.
  const recent_texts::watch watch{recent_texts_};
  commit(std::move(transaction{}.unsynced()));
  const auto records = snapshot();

  transaction erasures;
  const auto erase = [&](transaction::action how, key where) {
    erasures.writes_.push_back({how, std::move(where)});
    if (erasures.writes_.size() == erasures_per_commit) {
      commit(std::move(std::exchange(erasures, {}).unsynced()));
    }
  };

  const auto runs = records.runs();
  hashed_name_set answers;
  for (const auto& run : runs) {
    records.scan(keys::call(run.id),
                 [&](auto, auto value) { answers.add(text_at(parse_own_json(value), "key")); });
  }
  // A paused run still collects its batches, and prefers a stored answer to the one in the batch.
  records.scan(keys::batched(), [&](std::string_view call_key, auto) { answers.add(call_key); });

  hashed_name_set texts;
  std::size_t erased = 0;
  records.scan(keys::answer(), [&](std::string_view name, std::string_view value) {
    if (!keys::is_call_key(name)) {
      return;
    }
    if (answers.has(name)) {
      for (const auto& digest : digests_in(parse_own_json(value).at("request"))) {
        texts.add(digest);
      }
    } else {
      erase(transaction::action::erase, keys::answer(name));
      ++erased;
    }
  });
  // After the answers, so that a crash leaves none without its texts.
  records.scan(keys::text(), [&](std::string_view digest, auto) {
    if (!texts.has(digest)) {
      erase(transaction::action::erase_text, keys::text(digest));
    }
  });
  if (runs.empty()) {
    erase(transaction::action::erase_prefix, keys::answer());
  }
  commit(std::move(erasures));
  return erased;
}

std::uintmax_t journal::bytes_on_disk() const {
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator{folder_}) {
    std::error_code gone;
    const auto size = file.file_size(gone);
    bytes += gone ? 0 : size;
  }
  return bytes;
}

}  // namespace understudy::store
