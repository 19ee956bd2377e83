#include "net/client_link.hpp"

#include <boost/asio/write.hpp>
#include <poll.h>

namespace understudy::net {

asio::awaitable<error_code> client_link::receive() {
  const auto space = reader.read_buffer();
  const auto [error, bytes] = co_await wire.with_stream([&](auto& stream) {
    return stream.async_read_some(asio::buffer(space.data(), space.size()), await_tuple);
  });
  reader.received(bytes);
  co_return error;
}

client_link::io_result client_link::write(std::string_view a, std::string_view b, std::string_view c) {
  return wire.with_stream(
      [&](auto& stream) { return asio::async_write(stream, gather_buffers(a, b, c), await_tuple); });
}

void client_link::set_deadline(steady_clock::time_point deadline) {
  timed_out = false;
  timer.expires_at(deadline);
  timer.async_wait([weak = weak_from_this()](error_code cancelled) {
    // The deadline may have been moved after this call was queued.
    if (const auto self = cancelled ? nullptr : weak.lock();
        self && self->timer.expiry() <= steady_clock::now()) {
      self->timed_out = true;
      self->abort();
    }
  });
}

void client_link::clear_deadline() {
  timer.expires_at(steady_clock::time_point::max());
}

void client_link::abort() {
  error_code ignored;
  std::ignore = wire.socket.close(ignored);
  timer.cancel();
}

bool client_link::is_unusable() {
  // TLS 1.3 sends session tickets after the handshake, so unread bytes are normal before the first reply.
  const bool may_have_tickets = wire.tls && !has_had_reply;
  return !wire.socket.is_open() || wire.wait_for(may_have_tickets ? POLLRDHUP : POLLRDHUP | POLLIN);
}

}  // namespace understudy::net
