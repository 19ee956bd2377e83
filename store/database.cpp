#include "store/database.hpp"

#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include "core/descriptors.hpp"
#include "store/reader.hpp"

namespace understudy::store {
namespace {

/// Raise this with any change that an older release could misread. Every earlier format must still be read.
constexpr int format_version = 3;

constexpr std::size_t kilobyte = 1 << 10;
constexpr std::size_t megabyte = 1 << 20;

/// Without a cache if `cache` is null.
rocksdb::ColumnFamilyOptions family_options(std::size_t block_bytes, std::shared_ptr<rocksdb::Cache> cache) {
  rocksdb::BlockBasedTableOptions table;
  table.no_block_cache = cache == nullptr;
  table.block_cache = std::move(cache);
  table.block_size = block_bytes;
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  // Most look-ups are for answers and units that do not exist yet.
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));

  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.write_buffer_size = 16 * megabyte;
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.compression = rocksdb::kLZ4Compression;
  // Keys come in no order, so each compaction rewrites the whole next level. These triggers give a quarter as
  // many compactions.
  options.level0_file_num_compaction_trigger = 16;
  options.level0_slowdown_writes_trigger = 48;
  options.level0_stop_writes_trigger = 64;
  options.level_compaction_dynamic_level_bytes = true;
  return options;
}

/// In the order of `family`.
std::vector<rocksdb::ColumnFamilyDescriptor> describe_families() {
  const auto defaults = family_options(8 * kilobyte, rocksdb::NewLRUCache(16 * megabyte));
  // Answers are large and come in no order. Kept in blob files, each is written once and never compacted.
  // Rows stay out of blob files, since runs would share those files, and `rm` would have to rewrite them all.
  auto answers = defaults;
  answers.enable_blob_files = true;
  answers.min_blob_size = 512;
  answers.blob_compression_type = rocksdb::kLZ4Compression;
  // People are read once each and in no order, so the rest of a block is read for nothing.
  const auto inputs = family_options(2 * kilobyte, nullptr);
  return {{rocksdb::kDefaultColumnFamilyName, defaults},
          {"answers", answers},
          {"runs", defaults},
          {"inputs", inputs}};
}

rocksdb::DBOptions database_options(const std::filesystem::path& folder) {
  rocksdb::DBOptions options;
  // RocksDB would start afresh in a folder that has lost its CURRENT file, and delete the rest.
  options.create_if_missing =
      !exists(folder) || std::ranges::none_of(std::vector(std::filesystem::directory_iterator{folder}, {}),
                                              [](const auto& file) {
                                                const auto kind = file.path().extension();
                                                return kind == ".sst" || kind == ".log";
                                              });
  options.create_missing_column_families = true;
  // A crash may tear the log's last record. Damage anywhere else is reported, never skipped.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.max_total_wal_size = 64 * megabyte;
  // Of all the families together, whose own limits would add up to three times as much.
  options.db_write_buffer_size = 36 * megabyte;
  options.max_open_files = descriptor_shares::of_process().store_files_max();
  options.allow_fallocate = false;
  options.keep_log_file_num = 2;
  options.max_log_file_size = 4 * megabyte;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

void check_opened(const rocksdb::Status& status, const std::filesystem::path& folder) {
  if (!status.ok()) {
    throw store_error{fmt::format(
        "Cannot open the store in {}: {}. Nothing was removed. After a power cut or other damage, use "
        "`understudy recover`, which keeps a copy; or move the store aside and use `understudy restore`.",
        folder.string(), status.ToString())};
  }
}

bool is_known_format(std::string_view format) {
  for (int known = 1; known <= format_version; ++known) {
    if (format == std::to_string(known)) {
      return true;
    }
  }
  return false;
}

/// Opens the store read-only, so that a newer release's store is left exactly as it was.
void refuse_newer_format(const rocksdb::DBOptions& options, const std::filesystem::path& folder) {
  rocksdb::DB* opened = nullptr;
  check_opened(rocksdb::DB::OpenForReadOnly({options, rocksdb::ColumnFamilyOptions{}}, folder, &opened),
               folder);
  const std::unique_ptr<rocksdb::DB> db{opened};
  std::string stored_format;
  if (db->Get({}, keys::format().text, &stored_format).ok() && !is_known_format(stored_format)) {
    throw store_error{
        fmt::format("The store in {} has format {}, and this release reads up to format {}. "
                    "Upgrade Understudy, or set UNDERSTUDY_HOME to another folder.",
                    folder.string(), stored_format, format_version)};
  }
}

}  // namespace

database::database(const std::filesystem::path& folder, rocksdb::Env* environment,
                   rocksdb::WalFilter* salvage_filter) {
  auto options = database_options(folder);
  if (salvage_filter != nullptr) {
    options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  }
  options.env = environment != nullptr ? environment : options.env;
  // Calls take priority over compaction. Writes stall only if compaction falls far behind.
  options.env->LowerThreadPoolCPUPriority(rocksdb::Env::LOW, rocksdb::CpuPriority::kLow)
      .PermitUncheckedError();
  if (!options.create_if_missing) {
    refuse_newer_format(options, folder);
  }

  options.wal_filter = salvage_filter;
  rocksdb::DB* opened = nullptr;
  check_opened(rocksdb::DB::Open(options, folder, describe_families(), &families_, &opened), folder);
  db_.reset(opened);
  // Should this write fail, so will every later one, and the journal reports those.
  db_->Put({}, keys::format().text, std::to_string(format_version)).PermitUncheckedError();
}

database::~database() {
  for (auto* handle : families_) {
    db_->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  }
}

}  // namespace understudy::store
