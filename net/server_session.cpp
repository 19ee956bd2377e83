#include "net/server_session.hpp"

#include <boost/asio/write.hpp>
#include <poll.h>
#include <spdlog/spdlog.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "net/message_reader.hpp"
#include "net/message_writer.hpp"

namespace understudy::net {
namespace {

/// The most unread body bytes that are discarded to keep the connection alive.
constexpr std::size_t skipped_bytes_max = std::size_t{1} << 20;
/// How long a peer that is still sending gets to notice the reply.
constexpr std::chrono::milliseconds linger_time_max{1000};

http_response plain_reply(int status, std::string_view text) {
  return {status, {{"Content-Type", "text/plain"}}, fmt::format("{}\n", text)};
}

class served_exchange final : public exchange {
public:
  served_exchange(channel& wire, message_reader& reader, std::optional<uid_t> peer_uid,
                  std::optional<std::chrono::milliseconds> timeout)
      : wire_{wire},
        reader_{reader},
        peer_uid_{peer_uid},
        deadline_{timeout && !wire.tls ? std::optional{steady_clock::now() + *timeout} : std::nullopt} {}

  bool run(const http_server::handler& handle) {
    read_head();
    if (!call(handle)) {
      if (stage_ == stage::unanswered) {
        respond(plain_reply(500, "The request could not be handled. The server's log says why."));
      }
      return stage_ == stage::answered && keep_alive_;
    }
    if (stage_ == stage::chunking) {
      write(last_chunk);
      skip_body();
    }
    return keep_alive_;
  }

  const http_request& head() const override { return request_; }
  std::optional<uid_t> peer_uid() const override { return peer_uid_; }

  bool is_abandoned() const override { return wire_.wait_for(POLLHUP, {}); }

  void read_body_pieces(const std::function<void(std::string_view)>& on_piece) override {
    if (std::exchange(awaits_continue_, false) && stage_ == stage::unanswered) {
      write("HTTP/1.1 100 Continue\r\n\r\n");
    }
    while (next_event() == message_reader::event::piece) {
      on_piece(reader_.piece());
    }
  }

  void respond(const http_response& response) override {
    skip_body();
    send_response(response);
  }

  void begin_stream(int status, const http_headers& headers) override {
    // HTTP/1.0 has no chunked encoding, so there the body ends when the connection closes.
    const bool chunked = !is_http_1_0_ && wants_body();
    keep_alive_ &= chunked;
    write(start_reply(chunked ? stage::chunking : stage::unframed, status, headers,
                      std::string{chunked ? chunked_header : ""}));
  }

  void stream(std::string_view piece) override {
    if (stage_ == stage::unanswered || stage_ == stage::answered) {
      throw std::logic_error{"no stream was begun"};
    }
    // An empty chunk would end the body.
    if (stage_ == stage::chunking && !piece.empty()) {
      write(chunk_start(piece.size()), piece, chunk_end);
    } else if (wants_body()) {
      write(piece);
    }
  }

  void write_raw(std::string_view bytes) override {
    keep_alive_ = false;
    stage_ = stage_ == stage::gone ? stage::gone : stage::unframed;
    write(bytes);
  }

private:
  enum class stage { unanswered, answered, chunking, unframed, gone };

  bool wants_body() const { return request_.method != "HEAD"; }

  void read_head() {
    reader_.expect(message_reader::message::request);
    next_event();
    auto& parsed = reader_.head();
    request_ = {std::move(parsed.method), std::move(parsed.target), std::move(parsed.headers)};
    keep_alive_ = parsed.keep_alive && !parsed.is_http_1_0;
    is_http_1_0_ = parsed.is_http_1_0;
    awaits_continue_ =
        !reader_.at_end() && ascii_lower(header_value(request_.headers, "Expect")) == "100-continue";
  }

  /// False if the handler failed.
  bool call(const http_server::handler& handle) {
    std::string fault = "the handler gave no answer";
    try {
      handle(*this);
      if (stage_ != stage::unanswered) {
        return true;
      }
    } catch (const peer_gone&) {
      throw;
    } catch (...) {
      fault = exception_message(std::current_exception());
    }
    spdlog::error("{} {}: {}", request_.method, printable(split(request_.target, '?').front()), fault);
    return false;
  }

  /// Blocks until the reader has a head, a piece of the body, or the end of the request.
  message_reader::event next_event() {
    using enum message_reader::event;
    auto event = reader_.next();
    for (; event == need_bytes; event = reader_.next()) {
      receive();
    }
    if (event == malformed) {
      refuse(400, "The request is not valid HTTP.");
    } else if (event == oversized) {
      refuse(431, "The request's headers are too long.");
    }
    return event;
  }

  [[noreturn]] void refuse(int status, const std::string& reason) {
    keep_alive_ = false;
    if (stage_ == stage::unanswered) {
      send_response(plain_reply(status, reason));
    }
    disconnect(reason);
  }

  [[noreturn]] void disconnect(const std::string& reason) {
    stage_ = stage::gone;
    keep_alive_ = false;
    throw peer_gone{reason};
  }

  void skip_body() {
    // A client that is waiting for "100 Continue" has sent no body, so there is none to skip.
    const bool can_skip = !awaits_continue_ && stage_ != stage::gone;
    for (std::size_t skipped = 0; can_skip && skipped < skipped_bytes_max && !reader_.at_end();) {
      next_event();
      skipped += reader_.piece().size();
    }
    keep_alive_ &= reader_.at_end();
  }

  void send_response(const http_response& response) {
    const bool has_body = response.status != 204 && response.status != 304;
    const auto head = start_reply(stage::answered, response.status, response.headers,
                                  has_body ? length_header(response.body.size()) : "");
    write(head, has_body && wants_body() ? response.body : std::string_view{});
  }

  std::string start_reply(stage next, int status, const http_headers& headers, std::string framing_headers) {
    check_peer();
    if (stage_ != stage::unanswered) {
      throw std::logic_error{"a request was answered twice"};
    }
    if (const auto problem = headers_problem(headers)) {
      throw std::invalid_argument{*problem};
    }
    if (ascii_lower(header_value(headers, "Connection")) == "close") {
      keep_alive_ = false;
    } else if (!keep_alive_) {
      framing_headers += "Connection: close\r\n";
    }
    stage_ = next;
    return reply_head(status, headers, framing_headers);
  }

  void check_peer() const {
    if (stage_ == stage::gone) {
      throw peer_gone{"the connection has ended"};
    }
  }

  void receive() {
    check_peer();
    if (deadline_) {
      const auto left = ceil<std::chrono::milliseconds>(*deadline_ - steady_clock::now());
      if (left.count() <= 0 || !wire_.wait_for(POLLIN, left)) {
        disconnect("the request took too long");
      }
    }
    const auto space = reader_.read_buffer();
    error_code error;
    reader_.received(wire_.with_stream(
        [&](auto& stream) { return stream.read_some(asio::buffer(space.data(), space.size()), error); }));
    if (error && error != asio::error::interrupted) {
      disconnect(error.message());
    }
  }

  void write(std::string_view a, std::string_view b = {}, std::string_view c = {}) {
    check_peer();
    error_code error;
    wire_.with_stream([&](auto& stream) { return asio::write(stream, gather_buffers(a, b, c), error); });
    if (error) {
      disconnect(error.message());
    }
  }

  channel& wire_;
  message_reader& reader_;
  std::optional<uid_t> peer_uid_;
  std::optional<steady_clock::time_point> deadline_;
  http_request request_;
  stage stage_ = stage::unanswered;
  bool keep_alive_ = false;
  bool is_http_1_0_ = false;
  bool awaits_continue_ = false;
};

// Drains the socket first: closing with unread bytes sends a reset, which can discard the reply.
void close_gracefully(channel& wire) {
  error_code ignored;
  if (wire.tls) {
    // Sends close_notify without waiting for the peer's.
    SSL_set_shutdown(wire.tls->native_handle(), SSL_RECEIVED_SHUTDOWN);
    std::ignore = wire.tls->shutdown(ignored);
  }
  const int descriptor = wire.socket.native_handle();
  shutdown(descriptor, SHUT_WR);
  const auto deadline = steady_clock::now() + linger_time_max;
  std::array<char, 16384> discarded{};
  while (steady_clock::now() < deadline && wire.wait_for(POLLIN, linger_time_max) &&
         recv(descriptor, discarded.data(), discarded.size(), MSG_DONTWAIT) > 0) {
  }
}

}  // namespace

std::string exchange::read_body(std::size_t bytes_max) {
  std::string body;
  read_body_pieces([&](std::string_view piece) {
    if (piece.size() > bytes_max - body.size()) {
      throw input_error{"the request's body is longer than {} bytes", bytes_max};
    }
    body += piece;
  });
  return body;
}

void serve_connection(channel& wire, asio::ssl::context* tls, std::optional<uid_t> peer_uid,
                      std::optional<std::chrono::milliseconds> timeout, const http_server::handler& handle) {
  try {
    if (tls) {
      wire.tls.emplace(wire.socket, *tls).handshake(asio::ssl::stream_base::server);
    }
    message_reader reader;
    while (served_exchange{wire, reader, peer_uid, timeout}.run(handle)) {
    }
  } catch (const std::exception& error) {
    spdlog::trace("a connection ended: {}", error.what());
  }
  close_gracefully(wire);
}

}  // namespace understudy::net
