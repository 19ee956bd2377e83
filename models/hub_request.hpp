#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/http.hpp"
#include "core/progress.hpp"

namespace understudy::models {

/// A GET that is tried again, a few times, after trouble that may pass.
struct hub_request {
  /// For messages.
  std::string repository;
  /// Path and query, percent-encoded.
  std::string target;
  /// What to report meanwhile. A try that advances `bytes_done` does not count as a failure.
  std::function<progress()> status;
  /// If set, called before each try, for further headers.
  std::function<http_headers()> headers;
  /// If set, takes the body of a 2xx reply in pieces, on another thread. It may throw.
  std::function<void(const http_response& head, std::string_view piece)> on_body;
};

/// The 2xx reply. Calls `report` steadily, even while the network is silent.
http_response ask_hub(const hub_request& request, const progress_sink& report);

}  // namespace understudy::models
