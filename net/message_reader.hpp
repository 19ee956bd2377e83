#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/http.hpp"

namespace understudy::net {

inline constexpr std::size_t head_bytes_max = std::size_t{64} << 10;

/// The start line and headers of a request or a reply.
struct message_head {
  std::string method;
  std::string target;
  int status = 0;
  http_headers headers;
  bool is_http_1_0 = false;
  bool keep_alive = false;
  std::optional<std::uint64_t> content_length;
};

/// An incremental parser for the HTTP/1.1 messages of one connection. It does no I/O.
class message_reader {
public:
  enum class message { request, reply, reply_without_body };

  enum class event {
    need_bytes,  ///< Fill some of `space` and call `received`.
    head,        ///< See `head`.
    piece,       ///< See `piece`.
    end,
    malformed,
    oversized,  ///< A head, or the framing of a chunk, is longer than `head_bytes_max`.
  };

  message_reader();
  ~message_reader();

  void expect(message kind);
  event next();

  /// The buffer to read new bytes into. Call `received` with the number read.
  std::span<char> read_buffer();
  void received(std::size_t bytes);
  /// Signals the end of the stream. True if that completes the current message.
  bool received_eof();

  /// The caller may move from it.
  message_head& head();
  /// A part of the body, valid until the next call.
  std::string_view piece() const;
  bool at_end() const;
  bool has_unread_bytes() const;

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace understudy::net
