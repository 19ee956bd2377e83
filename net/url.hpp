#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/expected.hpp"

namespace understudy::net {

/// Encodes text for use as one path segment or one query value.
std::string percent_encode(std::string_view text);

/// A request's target, decoded.
struct target_parts {
  std::vector<std::string> segments;
  std::map<std::string, std::string> query;
};

std::optional<target_parts> parse_target(std::string_view target);

/// An `http://` or `https://` URL.
struct url_parts {
  bool tls = false;
  /// In lower case, and without the brackets of an IPv6 address.
  std::string host;
  std::uint16_t port = 0;
  /// "user:password", decoded.
  std::string user_info;
  /// Path and query, still percent-encoded.
  std::string target;

  std::string host_and_port() const;
  /// Without the port if it is the scheme's default, as in a Host header.
  std::string authority() const;
  /// Scheme and authority.
  std::string origin() const;
};

// The errors below are clauses such as "it names no valid host". They never quote the URL, which may hold a
// secret.

expected<url_parts, std::string> parse_url(std::string_view url);

/// Refuses credentials, a query and a fragment too. The path loses any slash at its end.
expected<url_parts, std::string> parse_base_url(std::string_view url);

/// Where a Location header, which may be relative, leads from `base`.
expected<url_parts, std::string> resolve_location(const url_parts& base, std::string_view location);

}  // namespace understudy::net
