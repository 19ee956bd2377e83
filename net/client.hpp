#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/expected.hpp"
#include "core/http.hpp"

namespace understudy::net {

/// Where requests go.
struct endpoint {
  /// `http://` or `https://`, a host, and optionally a port and a path, which goes before every target.
  std::string base_url;
  /// A file of CA certificates to trust, in place of `SSL_CERT_FILE`, `SSL_CERT_DIR` or the system's.
  std::string ca_file;
  /// If set, the connection goes to this Unix socket, whatever the URL's host.
  std::string socket_path;

  bool operator==(const endpoint&) const = default;
};

/// Why an exchange produced no HTTP response.
struct transport_error {
  enum class kind {
    unreachable,  ///< No connection could be opened.
    certificate,  ///< The server's certificate or our CA file is invalid. A retry will not help.
    stale,        ///< A kept-alive connection ended before any byte of the reply.
    broken,       ///< The connection ended early, or the reply is not HTTP.
    timeout,
    too_large,
  };

  kind cause = kind::broken;
  /// False only if it is certain that no byte of the request was sent.
  bool request_sent = false;
  /// A message for users. It names the host, and never contains a header's value.
  std::string message;
};

using response_result = expected<http_response, transport_error>;

/// Limits and streaming callbacks for one exchange. The callbacks run on the client's thread and block other
/// exchanges. One that throws ends its exchange as `broken`. The whole request is written before the reply is
/// read.
struct send_options {
  /// Covers the whole exchange, so that a very slow reply cannot hold the connection for ever.
  std::chrono::milliseconds timeout = std::chrono::minutes{10};
  /// Bounds `http_response::body`. What goes to `on_body` does not count.
  std::uint64_t body_bytes_max = std::uint64_t{32} << 20;
  /// If set, returns the next piece of the request's body, or "" at the end.
  std::function<std::string()> next_body_piece;
  /// If set, receives the body of a 2xx reply in pieces. Returning false closes the connection, and the
  /// result is then the reply without its body.
  std::function<bool(const http_response& head, std::string_view piece)> on_body;
};

/// A lease on an open connection, for one exchange. The connection returns to the pool when the exchange ends
/// or the lease is destroyed. A lease may be used on any thread, and may outlive its client.
class connection {
public:
  virtual ~connection() = default;

  /// Calls `done` exactly once, on the client's thread. Redirects are returned, not followed.
  virtual void send(http_request request, send_options options,
                    std::function<void(response_result)> done) = 0;
};

using connect_result = expected<std::shared_ptr<connection>, transport_error>;

/// A thread-safe pool of keep-alive HTTP/1.1 connections, with its own I/O thread. TLS verifies the
/// certificate and the host name. The pool has no size limit, so callers must bound their leases. Proxy
/// variables are read at construction: see net/proxy.hpp.
class http_client {
public:
  http_client();
  http_client(const http_client&) = delete;
  http_client& operator=(const http_client&) = delete;
  ~http_client();

  /// Leases an idle connection or opens one, and calls `done` exactly once, on the client's thread. This is
  /// separate from `send` so that a caller can journal its intent just before the request is sent.
  void connect(const endpoint& to, std::function<void(connect_result)> done);

  /// Connects, sends and blocks for the reply. Rethrows exceptions from the callbacks in `options`. Must not
  /// be called on the client's thread.
  response_result fetch(const endpoint& to, http_request request, send_options options = {});

  /// Ends every exchange with an error, and waits for the thread. Later calls fail at once, on the
  /// caller's thread.
  void stop();

private:
  class pool;
  std::shared_ptr<pool> pool_;
};

}  // namespace understudy::net
