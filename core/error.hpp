#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace understudy {

/// An error that the user can fix. The message names the file, the place and the remedy.
class input_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;

  template <class First, class... Rest>
  input_error(fmt::format_string<First, Rest...> message, First&& first, Rest&&... rest)
      : std::runtime_error{fmt::format(message, std::forward<First>(first), std::forward<Rest>(rest)...)} {}
};

/// Stops the process, in release builds too, when an internal invariant is broken. Never for bad input.
void ensure(bool holds, std::string_view invariant);

/// Throws a `std::system_error` for `errno`, saying what was being done.
[[noreturn]] void throw_errno(std::string_view action);

}  // namespace understudy
