#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>
#include <string_view>

namespace understudy {

/// Percent-encodes ("%2F") each byte for which `is_plain` is false.
template <class Predicate>
std::string percent_escaped(std::string_view text, const Predicate& is_plain) {
  std::string escaped;
  for (const unsigned char byte : text) {
    if (is_plain(byte)) {
      escaped += static_cast<char>(byte);
    } else {
      fmt::format_to(std::back_inserter(escaped), "%{:02X}", byte);
    }
  }
  return escaped;
}

}  // namespace understudy
