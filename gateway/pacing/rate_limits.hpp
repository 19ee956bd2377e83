#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "core/http.hpp"
#include "core/json_fwd.hpp"

// What providers say about their rate limits. Values that mean "unknown", such as -1, count as absent.
namespace understudy::gateway {

using clock = std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;

/// What a rate limit counts.
enum class meter { requests, tokens, input_tokens, output_tokens };

struct limit_report {
  meter counts = meter::requests;
  /// For a period that providers do not state, usually a minute.
  double limit = 0;
  std::optional<double> remaining;
  /// The time until the whole limit is available again.
  std::optional<seconds> reset;
};

std::vector<limit_report> limits_in_headers(const http_headers& headers);

/// The limits for one minute that a 429's error object names.
std::vector<limit_report> limits_in_error(const json& error);

/// How long the provider asks us to wait, from the headers or from the error object.
std::optional<clock::duration> read_retry_after(const http_headers& headers, const json& error);

}  // namespace understudy::gateway
