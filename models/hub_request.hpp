#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/http.hpp"
#include "core/progress.hpp"

namespace understudy::models {

/// A GET to the Hugging Face hub. It is retried a few times after transient failures.
struct hub_request {
  /// For messages.
  std::string repository;
  /// Path and query, percent-encoded.
  std::string target;
  /// The progress to report. An attempt that advances `bytes_done` does not count as a failure.
  std::function<progress()> status;
  /// If set, called before each attempt, for extra headers.
  std::function<http_headers()> headers;
  /// If set, takes the body of a 2xx reply in pieces, on another thread. It may throw.
  std::function<void(const http_response& head, std::string_view piece)> on_body;
};

/// Returns the 2xx reply, or throws. Calls `report` regularly, even while no bytes arrive.
http_response send_hub_request(const hub_request& request, const progress_sink& report);

}  // namespace understudy::models
