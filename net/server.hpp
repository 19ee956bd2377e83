#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/http.hpp"

namespace understudy::net {

/// Thrown by an `exchange` whose peer has gone, or whose server is stopping.
class peer_gone : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// One request and the means to answer it, with one of `respond`, `begin_stream` or `write_raw`.
class exchange {
public:
  virtual ~exchange() = default;

  /// The request without its body.
  virtual const http_request& head() const = 0;
  virtual std::optional<uid_t> peer_uid() const = 0;

  /// Whether the peer of a Unix socket has closed it, or the server is stopping.
  virtual bool is_abandoned() const = 0;

  virtual void read_body_pieces(const std::function<void(std::string_view)>& on_piece) = 0;
  /// The whole body. Throws `input_error` if it is longer than `bytes_max`.
  std::string read_body(std::size_t bytes_max);

  virtual void respond(const http_response& response) = 0;

  /// Starts a chunked reply. It is completed when the handler returns, and cut short if the handler throws.
  virtual void begin_stream(int status, const http_headers& headers) = 0;
  virtual void stream(std::string_view piece) = 0;

  /// Writes bytes with no HTTP framing, possibly none. The connection closes when the handler returns.
  virtual void write_raw(std::string_view bytes) = 0;
};

struct unix_socket {
  /// Created with mode 0600, replacing any socket already there, and removed when the server stops.
  std::filesystem::path path;
  /// Makes the mode 0660.
  bool is_for_group = false;
};

/// A listening Unix socket that another process created. It keeps listening after the server has stopped.
struct inherited_socket {
  int descriptor = -1;
};

struct tcp_port {
  /// 0 picks a free port.
  std::uint16_t port = 0;
  /// PEM files. Without them the server speaks plain HTTP.
  std::filesystem::path certificate_file;
  std::filesystem::path key_file;
  /// An IP address of this machine.
  std::string host = "127.0.0.1";
  /// Further connections are closed at once.
  std::size_t connections_max = 2048;
  /// Without TLS: the longest time to wait for and read each request, or for the peer to accept a reply.
  std::optional<std::chrono::milliseconds> timeout;
};

/// An HTTP/1.1 server with a thread for each connection, so handlers may block.
class http_server {
public:
  using handler = std::function<void(exchange&)>;

  /// Listens before it returns, or throws.
  http_server(const unix_socket& address, handler handle);
  http_server(inherited_socket inherited, handler handle);
  http_server(const tcp_port& address, handler handle);
  /// Closes every connection and waits for the handlers.
  ~http_server();

  std::uint16_t port() const;
  std::uint64_t connections_accepted() const;

private:
  class listener;
  std::unique_ptr<listener> listener_;
};

}  // namespace understudy::net
