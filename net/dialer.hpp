#pragma once

#include <map>
#include <string>

#include "net/client_link.hpp"
#include "net/host_cache.hpp"

namespace understudy::net {

/// Opens connections: the socket, any tunnel through a proxy, then TLS. For the loop's thread only.
class dialer {
public:
  using outcome = expected<void, transport_error>;

  asio::awaitable<outcome> open(client_link& link);
  /// Saves the link's TLS session, so that later connections on its route skip the full handshake. Call it
  /// after the first reply, by when the server's ticket has arrived.
  void save_session(client_link& link);

private:
  expected<asio::ssl::context*, transport_error> context_for(const route& to);
  asio::awaitable<outcome> connect_tcp(client_link& link);

  host_cache hosts_;
  /// By CA file.
  std::map<std::string, asio::ssl::context> contexts_;
  /// By `route::key`, because a resumed session is not verified against the host name again.
  std::map<std::string, std::shared_ptr<SSL_SESSION>> sessions_;
};

}  // namespace understudy::net
