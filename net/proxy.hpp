#pragma once

#include <optional>
#include <string>

#include "core/expected.hpp"
#include "net/url.hpp"

namespace understudy::net {

/// Whether the name or address stands for this machine.
bool is_loopback(const std::string& host);

/// The conventional proxy environment variables, with "" for one that is not set.
struct proxy_settings {
  std::string http_proxy;
  std::string https_proxy;
  /// For a scheme that has no proxy of its own.
  std::string all_proxy;
  /// Hosts to reach directly, separated by commas. Each covers its subdomains too, and may have a port.
  /// `*` is every host. Address ranges are not understood.
  std::string no_proxy;

  /// A name in lower case wins over the same in upper case.
  static proxy_settings from_environment();
};

struct proxy {
  url_parts url;
  /// The value for Proxy-Authorization, or "".
  std::string authorization;
};

/// The proxy for `destination`, nothing for a direct connection, or an error if the setting is invalid.
/// Loopback hosts are always reached directly.
expected<std::optional<proxy>, std::string> choose_proxy(const proxy_settings& settings,
                                                         const url_parts& destination);

}  // namespace understudy::net
