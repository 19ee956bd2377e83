#pragma once

#include "gateway/dialects/dialect.hpp"

namespace understudy::gateway {

/// Decodes the text of a streamed chat reply as it arrives, from pieces that may end anywhere.
class partial_reply {
public:
  explicit partial_reply(const dialect& dialect) : dialect_{dialect} {}

  /// Returns whether the piece added to `text()`.
  bool append(const http_response& head, std::string_view piece);

  const std::string& text() const { return text_; }
  /// All bytes received, for the dialect to decode at the end.
  const std::string& body() const { return body_; }

private:
  const dialect& dialect_;
  std::string body_;
  std::size_t bytes_read_ = 0;
  std::string text_;
};

}  // namespace understudy::gateway
