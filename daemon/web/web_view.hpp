#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "net/server.hpp"

namespace understudy::daemon {

/// One user's web view, on a loopback port of its own. It serves the files in client/, and passes the
/// requests that they make to the control API as that user's.
///
/// The token is the first segment of every path. A cookie would be sent to every other port of the host too.
class web_view {
public:
  /// Listens before it returns, or throws.
  web_view(uid_t user, net::http_server::handler control_api);

  /// Holds the token.
  std::string url() const;

private:
  void handle(net::exchange& exchange) const;
  bool is_from_own_page(const http_request& head) const;

  uid_t user_;
  net::http_server::handler control_api_;
  std::string token_;
  /// Requests wait for the port's number.
  mutable std::mutex port_mutex_;
  std::uint16_t port_ = 0;
  /// Last, so that its handlers end first.
  std::optional<net::http_server> server_;
};

}  // namespace understudy::daemon
