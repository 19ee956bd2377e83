#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/http.hpp"
#include "core/json_fwd.hpp"

namespace understudy::config {

enum class wire_api { openai, azure, anthropic, responses };

/// One `[providers.NAME]` table. docs/settings.md describes each setting.
struct provider {
  std::string name;
  wire_api api = wire_api::openai;
  /// The servers of one pool. Empty for `local`, whose servers we start.
  std::vector<std::string> base_urls;
  /// Earlier addresses of the same models.
  std::vector<std::string> moved_from;
  /// Whether it is built in, and at the address that it was shipped with.
  bool has_shipped_address = false;
  /// Azure's `api-version`, which also selects its older, per-deployment paths.
  std::string api_version;
  std::string api_key_env;
  std::filesystem::path api_key_file;
  std::filesystem::path ca_file;
  http_headers extra_headers;
  /// The text of a JSON object that is merged into every conversation's request, or "".
  std::string extra_body;
  /// Its models cost nothing unless they are given a price.
  bool free = false;
  std::size_t in_flight_max = 256;
  std::chrono::milliseconds timeout = std::chrono::minutes{10};
  /// How long an outage may last before runs pause.
  std::chrono::milliseconds patience = std::chrono::minutes{2};
  std::optional<double> requests_per_minute;
  std::optional<double> tokens_per_minute;
  /// Unset: only calls that may be silent for minutes are streamed.
  std::optional<bool> stream;
  /// Whether it has the batch API that goes with its `api`.
  bool batches = true;
  /// For `local` alone: the context of each of the server's slots.
  std::size_t context_tokens = 8192;
  /// When its catalogue was read. The limits that all runs share follow the most recent reading.
  std::chrono::steady_clock::time_point read_at{};

  /// Paths are taken as relative to `folder`. Throws `setting_error`.
  static provider parse(const std::string& name, const json& values, const std::filesystem::path& folder);

  bool needs_key() const { return !api_key_env.empty() || !api_key_file.empty(); }
  std::vector<std::string> hosts() const;
  bool is_azure() const;

  /// Whether stored answers from these earlier `base_urls` are still valid for this provider.
  bool counts_answers_from(const std::vector<std::string>& earlier_urls) const;
  /// The message for the user if `counts_answers_from` is false.
  std::string describe_move(const std::vector<std::string>& earlier_urls) const;
};

}  // namespace understudy::config
