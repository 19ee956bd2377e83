#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>

#include <array>
#include <chrono>
#include <filesystem>
#include <optional>
#include <string_view>

#include "core/files.hpp"

// Socket helpers shared by the HTTP client and server.
namespace understudy::net {

namespace asio = boost::asio;
using boost::system::error_code;
using std::chrono::steady_clock;
using stream_socket = asio::generic::stream_protocol::socket;
using socket_address = asio::generic::stream_protocol::endpoint;

/// A TCP or Unix socket, with or without TLS over it.
struct channel {
  explicit channel(asio::io_context& io) : socket{io} {}
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;

  template <class Use>
  auto with_stream(Use use) {
    return tls ? use(*tls) : use(socket);
  }

  bool wait_for(short events, std::chrono::milliseconds timeout = {});

  stream_socket socket;
  std::optional<asio::ssl::stream<stream_socket&>> tls;
};

/// Opens a socket with close-on-exec set. Asio's `open` would let child processes inherit it.
error_code open_socket(stream_socket& socket, const socket_address& address);

void set_socket_option(stream_socket& socket, int level, int name, int value);

inline std::array<asio::const_buffer, 3> gather_buffers(std::string_view a, std::string_view b,
                                                        std::string_view c) {
  return {asio::buffer(a), asio::buffer(b), asio::buffer(c)};
}

std::string exception_message(const std::exception_ptr& thrown);

/// The address of a Unix socket, valid while this object lives. A path over the limit of 107 bytes is
/// shortened through /proc/self/fd. Throws `std::runtime_error` if that fails.
class unix_address {
public:
  explicit unix_address(const std::filesystem::path& path);

  const socket_address& get() const { return address_; }

private:
  file_handle folder_{nullptr, nullptr};
  socket_address address_;
};

}  // namespace understudy::net
