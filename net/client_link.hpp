#pragma once

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "net/channel.hpp"
#include "net/client.hpp"
#include "net/event_loop.hpp"
#include "net/message_reader.hpp"
#include "net/proxy.hpp"

namespace understudy::net {

inline constexpr auto await_tuple = asio::as_tuple(asio::use_awaitable);

/// How an endpoint is reached.
struct route {
  url_parts url;
  std::string ca_file;
  std::string socket_path;
  std::optional<proxy> via;

  std::string name() const { return socket_path.empty() ? url.authority() : socket_path; }
  /// Routes with the same key may use each other's connections.
  std::string key() const { return url.origin() + '\0' + ca_file + '\0' + socket_path; }
};

/// The client's end of one connection. It is used on the loop's thread, and may be destroyed on any.
struct client_link : std::enable_shared_from_this<client_link> {
  using io_result = asio::awaitable<std::tuple<error_code, std::size_t>>;

  client_link(std::shared_ptr<event_loop> owner, route destination)
      : loop{std::move(owner)}, to{std::move(destination)} {}

  asio::awaitable<error_code> receive();
  io_result write(std::string_view a, std::string_view b = {}, std::string_view c = {});

  /// At the deadline the socket is closed, which fails its pending operations, and `timed_out` is set.
  void set_deadline(steady_clock::time_point deadline);
  void clear_deadline();
  void abort();

  /// Whether the peer has closed the connection or sent unexpected bytes. Call it between exchanges.
  bool is_unusable();

  std::shared_ptr<event_loop> loop;
  route to;
  channel wire{loop->io()};
  asio::steady_timer timer{loop->io()};
  message_reader reader;
  /// When the connection was opened or last finished an exchange.
  steady_clock::time_point idle_since;
  bool timed_out = false;
  bool was_pooled = false;
  bool has_had_reply = false;
};

using link_ptr = std::shared_ptr<client_link>;

}  // namespace understudy::net
