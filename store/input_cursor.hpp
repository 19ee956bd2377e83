#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "store/reader.hpp"

namespace understudy::store {

/// Reads a run's inputs by name, as `reader::input` does, for one thread. Names may come in any order. While
/// they rise and leave few inputs out, it finds them by a scan, which is several times quicker.
class input_cursor {
public:
  input_cursor(reader journal, std::string run);
  ~input_cursor();

  /// Null if there is none.
  json read(std::string_view name);

private:
  /// Steps past a few inputs that come before the one with this key, and says whether it is then at that one.
  bool advance_to(std::string_view wanted);

  reader journal_;
  std::string run_;
  /// Null until the first seek.
  std::unique_ptr<rocksdb::Iterator> entry_;
  /// How many inputs in a row the scan has not found.
  int misses_ = 0;
};

}  // namespace understudy::store
