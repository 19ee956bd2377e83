#pragma once

#include <cstddef>

namespace understudy {

/// How the process's limit on open files is divided, so that connections never leave the store without one.
struct descriptor_shares {
  int limit = 0;

  /// Reads the process's current limit.
  static descriptor_shares of_process();

  /// How many table files the store may keep open.
  int store_files_max() const;
  std::size_t calls_in_flight_max() const;
  /// Whether a socket that has just been given this descriptor leaves enough of them free.
  bool has_room_for_socket(int descriptor) const;
};

}  // namespace understudy
