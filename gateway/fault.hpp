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
    overloaded,   ///< The provider as a whole is in trouble.
    crowded,      ///< A server ran out of room for parallel calls.
    unreachable,  ///< No connection came about.
    stale,        ///< A kept-alive connection had died.
    timeout,
    failed,  ///< A server error or a broken reply, which may or may not be this call's doing.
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
  /// What a 429 says that the limits are.
  std::vector<limit_report> limits;

  bool may_pass() const { return cause < kind::rejected; }
};

/// A provider that asks for a longer wait has cut us off for the day.
inline constexpr std::chrono::minutes requested_wait_max{15};

/// Sorts a reply that is not an answer. `body` is the reply's body parsed, or null if it is not JSON.
/// It knows every provider's errors, since proxies and routers pass on each other's.
fault classify(const http_response& response, const json& body);

}  // namespace understudy::gateway
