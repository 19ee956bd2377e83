#pragma once

#include "core/json.hpp"
#include "gateway/dialects/dialect.hpp"

// What every dialect does to a reply on its way in.
namespace understudy::gateway {

/// The JSON documents in a reply: the data of each server-sent event, or else the body as one. Whatever does
/// not parse is null.
struct reply_body {
  explicit reply_body(const http_response& response);

  /// Marks the answer if its text was not valid Unicode. A cap may well cut a character in two.
  answer checked(answer given) const;

  std::vector<json> documents;
  bool is_stream = false;
  bool was_mended = false;
};

/// A stream that ended before its answer did.
fault broken_stream();

}  // namespace understudy::gateway
