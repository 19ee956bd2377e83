#pragma once

#include "gateway/dialects/dialect.hpp"

namespace understudy::gateway {

/// A chat reply that is read while it arrives, in pieces that may end anywhere.
class growing_reply {
public:
  explicit growing_reply(const dialect& spoken) : spoken_{spoken} {}

  /// True if it has added to the text.
  bool take(const http_response& head, std::string_view piece);

  const std::string& text() const { return text_; }
  /// All that has come, for the dialect to decode.
  const std::string& body() const { return body_; }

private:
  const dialect& spoken_;
  std::string body_;
  std::size_t bytes_read_ = 0;
  std::string text_;
};

}  // namespace understudy::gateway
