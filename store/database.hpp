#pragma once

#include <rocksdb/db.h>

#include <filesystem>
#include <memory>
#include <vector>

#include "store/keys.hpp"

namespace understudy::store {

/// The open RocksDB and its column families. Private to store/.
class database {
public:
  /// Throws `store_error`. `environment` replaces the file system, for tests that lose writes on purpose.
  /// With `salvage_filter`, a damaged log is replayed up to the first damaged record, and the filter sees
  /// each record.
  database(const std::filesystem::path& folder, rocksdb::Env* environment,
           rocksdb::WalFilter* salvage_filter = nullptr);
  database(const database&) = delete;
  database& operator=(const database&) = delete;
  ~database();

  rocksdb::DB* operator->() const { return db_.get(); }
  rocksdb::ColumnFamilyHandle* handle(family which) const {
    return families_[static_cast<std::size_t>(which)];
  }

  const std::vector<rocksdb::ColumnFamilyHandle*>& handles() const { return families_; }

private:
  std::unique_ptr<rocksdb::DB> db_;
  std::vector<rocksdb::ColumnFamilyHandle*> families_;
};

}  // namespace understudy::store
