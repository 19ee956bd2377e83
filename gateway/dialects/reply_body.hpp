#pragma once

#include "core/json.hpp"
#include "gateway/dialects/dialect.hpp"

// Decoding steps that all dialects share.
namespace understudy::gateway {

/// The JSON documents in a reply: the data of each server-sent event, or else the body as one. Whatever does
/// not parse is null.
struct reply_body {
  explicit reply_body(const http_response& response);

  /// Marks the answer as garbled if its text was not valid Unicode, unless it was cut off: the output cap may
  /// split a character.
  answer checked(answer answer) const;

  std::vector<json> documents;
  bool is_stream = false;
  bool had_invalid_unicode = false;
};

/// A stream that ended before its answer did.
fault broken_stream();

}  // namespace understudy::gateway
