#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "core/http.hpp"
#include "core/json_fwd.hpp"
#include "core/names.hpp"
#include "gateway/pacing/rate_limits.hpp"

namespace understudy::gateway {

/// Why an attempt gave no answer.
struct fault {
  enum class kind {
    // Worth another attempt.
    rate_limited,
    overloaded,   ///< The whole provider is overloaded or down.
    crowded,      ///< A server ran out of room for parallel calls.
    unreachable,  ///< No connection could be made.
    stale,        ///< A kept-alive connection had died.
    timeout,
    failed,  ///< A server error or a broken reply, which this call may have caused.
    // This call can never succeed.
    rejected,
    // No call can succeed until somebody acts.
    credit,
    credentials,
    misconfigured,
  };

  static constexpr enum_names<kind, 11> kind_names{{"rate_limited", "overloaded", "crowded", "unreachable",
                                                    "stale", "timeout", "failed", "rejected", "credit",
                                                    "credentials", "misconfigured"}};

  kind cause = kind::failed;
  std::string message;
  /// False only if it is certain that the provider charges nothing for the attempt.
  bool maybe_billed = true;
  std::optional<clock::duration> retry_after;
  /// The rate limits that a 429 names.
  std::vector<limit_report> limits;

  bool is_transient() const { return cause < kind::rejected; }
};

/// A longer Retry-After pauses the run.
inline constexpr std::chrono::minutes requested_wait_max{15};

/// Classifies a reply that is not an answer. `body` is the parsed body, or null if it is not JSON. It
/// recognises every provider's errors, since proxies and routers pass on those of others.
fault classify(const http_response& response, const json& body);

}  // namespace understudy::gateway
