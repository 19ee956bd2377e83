#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace understudy::config {

/// A host and a TCP port.
struct address {
  std::string host;
  std::uint16_t port = 0;

  /// Reads HOST:PORT, with an IPv6 host in brackets. Returns nullopt if the text is malformed.
  static std::optional<address> parse(std::string_view text);
};

}  // namespace understudy::config
