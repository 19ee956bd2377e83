#include "net/transfer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "net/message_writer.hpp"

namespace understudy::net {
namespace {

/// Longer timeouts mean "never", and would overflow the clock.
constexpr std::chrono::milliseconds timeout_max = std::chrono::years{10};
constexpr std::uint64_t reserved_bytes_max = std::uint64_t{1} << 20;

class round_trip {
public:
  round_trip(client_link& link, http_request& request, send_options& options)
      : link_{link}, request_{request}, options_{options} {}

  asio::awaitable<response_result> run() {
    link_.set_deadline(steady_clock::now() + std::clamp(options_.timeout, {}, timeout_max));
    // A server may reject a request and close before it is fully written, so read the reply even after an
    // error.
    const auto write_error = co_await write_request();
    expect_reply();
    while (!parse_received()) {
      const auto error = co_await link_.receive();
      has_reply_bytes_ |= !error;
      if (error && !completes_reply(error)) {
        result_ = connection_failure(error);
        break;
      }
    }
    link_.clear_deadline();
    if (write_error || !result_ || !keep_alive_ || !link_.reader.at_end() ||
        link_.reader.has_unread_bytes()) {
      link_.abort();
    }
    link_.has_had_reply = true;
    link_.idle_since = steady_clock::now();
    co_return std::move(result_);
  }

private:
  using enum transport_error::kind;

  asio::awaitable<error_code> write_request() {
    const bool chunked = options_.next_body_piece != nullptr;
    const auto* forwarder = link_.to.via && !link_.to.url.tls ? &*link_.to.via : nullptr;
    const auto head = request_head(request_, link_.to.url, forwarder, chunked);
    // Moved out of the request so that it is freed now, not after the minutes that a reply can take.
    const auto body = chunked ? std::string{} : std::move(request_.body);
    auto error = std::get<error_code>(co_await link_.write(head, body));
    // The empty piece at the end makes the last chunk.
    for (bool more = chunked; more && !error;) {
      const auto piece = options_.next_body_piece();
      const auto start = chunk_start(piece.size());
      error = std::get<error_code>(co_await link_.write(start, piece, chunk_end));
      more = !piece.empty();
    }
    co_return error;
  }

  void expect_reply() {
    using enum message_reader::message;
    link_.reader.expect(request_.method == "HEAD" ? reply_without_body : reply);
  }

  bool parse_received() {
    for (bool wants_more = true; wants_more;) {
      switch (link_.reader.next()) {
        case message_reader::event::need_bytes:
          return false;
        case message_reader::event::head:
          wants_more = on_head(link_.reader.head());
          break;
        case message_reader::event::piece:
          wants_more = on_piece(link_.reader.piece());
          break;
        case message_reader::event::end:
          return true;
        case message_reader::event::malformed:
          result_ = failure(broken, "is not valid HTTP");
          return true;
        case message_reader::event::oversized:
          result_ = failure(too_large, fmt::format("has over {} bytes of headers", head_bytes_max));
          return true;
      }
    }
    return true;
  }

  bool on_head(message_head& head) {
    if (head.status / 100 == 1) {
      expect_reply();
      return true;
    }
    result_ = http_response{head.status, std::move(head.headers)};
    keep_alive_ = head.keep_alive;
    if (is_streamed() || link_.reader.at_end()) {
      return true;
    }
    const auto length = head.content_length.value_or(0);
    result_->body.reserve(std::min(length, reserved_bytes_max));
    return has_room_for(length);
  }

  bool on_piece(std::string_view piece) {
    if (is_streamed()) {
      return options_.on_body(*result_, piece);
    }
    if (!has_room_for(piece.size())) {
      return false;
    }
    result_->body += piece;
    return true;
  }

  bool is_streamed() const { return options_.on_body && result_->ok(); }

  bool has_room_for(std::uint64_t bytes) {
    if (bytes > options_.body_bytes_max - result_->body.size()) {
      result_ = failure(too_large, fmt::format("is longer than {} bytes", options_.body_bytes_max));
    }
    return result_.has_value();
  }

  // Whether `error` is the close that ends a reply with no length. Many servers skip the TLS shutdown.
  bool completes_reply(error_code error) {
    return (error == asio::error::eof || error == asio::ssl::error::stream_truncated) &&
           link_.reader.received_eof();
  }

  response_result connection_failure(error_code error) const {
    if (link_.timed_out) {
      const std::chrono::duration<double> limit = options_.timeout;
      return failure(timeout, fmt::format("was not complete after {:g} s", limit.count()));
    }
    if (link_.loop->stopped()) {
      return failure(broken, "was not awaited, because the client is stopping");
    }
    if (has_reply_bytes_) {
      return failure(broken, "was cut short: " + error.message());
    }
    return failure(link_.was_pooled ? stale : broken,
                   "never came, as the connection ended: " + error.message());
  }

  response_result failure(transport_error::kind cause, std::string_view what) const {
    return unexpected{
        transport_error{cause, true, fmt::format("the reply from {} {}", link_.to.name(), what)}};
  }

  client_link& link_;
  http_request& request_;
  send_options& options_;
  response_result result_;
  bool has_reply_bytes_ = false;
  bool keep_alive_ = false;
};

}  // namespace

asio::awaitable<response_result> transfer(client_link& link, http_request request, send_options options) {
  co_return co_await round_trip{link, request, options}.run();
}

}  // namespace understudy::net
