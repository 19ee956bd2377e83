#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/expected.hpp"
#include "store/reader.hpp"
#include "store/shared_texts.hpp"
#include "store/transaction.hpp"

namespace rocksdb {
class Env;
class WriteBatch;
}  // namespace rocksdb

namespace understudy::store {

using commit_result = expected<void, std::string>;

/// The daemon's persistent state, kept in RocksDB. Safe to use from any thread.
class journal {
public:
  /// Opens or creates it, and charges as unconfirmed what was reserved when it was last in use.
  /// Throws `store_error` if it is damaged or of a newer format.
  explicit journal(const std::filesystem::path& folder, rocksdb::Env* environment = nullptr);
  journal(const journal&) = delete;
  journal& operator=(const journal&) = delete;
  /// Writes what is still queued.
  ~journal();

  /// Transactions are written in the order given, and all that wait share one write and one sync.
  /// Each caller waits for one commit before making the next, which bounds the queue.
  /// `done` runs on the writer's thread. Success survives a kill and, if the disk honours the sync, a
  /// power cut. After a failure the state on disk is unknown, so all commits fail until it is reopened.
  void commit(transaction changes, std::function<void(commit_result)> done);
  /// Blocks, and throws `store_error`.
  void commit(transaction changes);

  /// Rises once a commit has added or removed a run, or changed its state or limits.
  std::int64_t state_changes() const { return state_changes_; }

  /// Why commits fail, if they do.
  std::optional<std::string> failure() const;

  /// A message if the disk is nearly full. No new call should then be sent, so that the answers in flight can
  /// still be stored.
  std::optional<std::string> disk_space_warning() const;

  // `reclaim_run` and `prune` block, throw `store_error`, and compact the files to free the space.

  void reclaim_run(std::string_view run);
  /// Removes the answers that no run uses and, if there is no run, the stored scores. No run may reuse stored
  /// answers meanwhile, but new answers may be written. Returns the number of answers removed.
  std::size_t prune();
  std::uintmax_t bytes_on_disk() const;

  /// Makes `folder` a store that holds all that has been committed, while commits go on. On the same file
  /// system it shares the large files with this one. Throws `store_error`.
  void copy_to(const std::filesystem::path& folder) const;

  /// Sees each commit as soon as it has succeeded.
  reader latest() const { return {*db_, nullptr}; }
  /// Sees the journal as it is now, and no later commit.
  reader snapshot() const;

private:
  struct queued {
    transaction changes;
    std::function<void(commit_result)> done;
  };

  void recover();
  /// Debian's RocksDB aborts the process if a flush or a checkpoint meets a full disk or a failed log.
  void require_space_to_flush() const;
  std::size_t erase_unused();
  void write_until_closed();
  commit_result write(const std::vector<queued>& group);
  void add_to(rocksdb::WriteBatch& batch, const transaction::write& change);

  std::filesystem::path folder_;
  std::unique_ptr<database> db_;
  std::uintmax_t disk_bytes_ = space(folder_).capacity;
  mutable std::atomic<std::chrono::steady_clock::time_point> space_check_valid_until_;
  std::atomic<std::int64_t> state_changes_ = 0;
  recent_texts recent_texts_;
  mutable std::mutex mutex_;
  std::condition_variable wake_writer_;
  std::vector<queued> queue_;
  std::optional<std::string> failure_;
  bool closing_ = false;
  std::thread writer_;
};

}  // namespace understudy::store
