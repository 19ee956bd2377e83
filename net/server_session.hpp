#pragma once

#include "net/channel.hpp"
#include "net/server.hpp"

namespace understudy::net {

/// Serves the requests of one accepted connection until it ends. Blocks, and never throws. `tls` is null for
/// plain HTTP.
void serve_connection(channel& wire, asio::ssl::context* tls, std::optional<uid_t> peer_uid,
                      std::optional<std::chrono::milliseconds> timeout, const http_server::handler& handle);

}  // namespace understudy::net
