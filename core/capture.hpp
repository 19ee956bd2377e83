#pragma once

#include "core/process.hpp"

namespace understudy {

/// The exit status and output of a program.
struct captured {
  /// Nothing if the program timed out and was killed.
  std::optional<int> status;
  /// The last `bytes_max` bytes of standard output and of standard error.
  std::string out;
  std::string err;

  static constexpr std::size_t bytes_max = 1 << 16;
};

/// Runs a program to its end with `input` on standard input. Throws `std::system_error` if it cannot start.
captured capture(process_options options, std::string_view input, std::chrono::milliseconds time_limit);

}  // namespace understudy
