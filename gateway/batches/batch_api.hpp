#pragma once

#include "core/json_fwd.hpp"
#include "gateway/dialects/dialect.hpp"

namespace understudy::gateway {

/// A batch as its provider describes it.
struct remote_batch {
  std::string id;
  /// Our own id for it, where the provider keeps one.
  std::string label;
  std::chrono::sys_seconds created;
  std::int64_t size = 0;
  bool has_ended = false;
  /// How many of its calls were answered, and so billed.
  std::optional<std::int64_t> answered;
  /// Where its results are, once it has ended.
  std::vector<std::string> result_targets;
  /// Why it was refused as a whole. `rate_limited`: too many tokens are queued already.
  std::optional<fault> refusal;
};

struct batch_result {
  std::string custom_id;
  /// A call that expired or was cancelled is `overloaded`.
  decoded outcome;
};

/// A provider's batch API, as pure functions. Targets are relative to its base URL.
struct batch_api {
  /// Whether a batch carries our label, and so can be told from others before it has ended.
  bool keeps_label;
  /// The batches' collection, under which each has its id and `/cancel`.
  std::string_view path;
  /// The query parameter that continues a list, newest first, after an id.
  std::string_view list_after;

  std::string (*encode_item)(const route& to, request asked, std::string_view custom_id);
  /// If set, this goes first, and `create` is given the id in its reply.
  http_request (*upload)(const route& to, const std::vector<std::string>& items);
  http_request (*create)(const route& to, const std::vector<std::string>& items, std::string_view file_id,
                         std::string_view label);
  /// Its id is empty if the document is no batch.
  remote_batch (*decode_batch)(const json& document);
  /// Takes one line of the results.
  batch_result (*decode_result)(const json& line);
};

extern const batch_api openai_batches;
extern const batch_api anthropic_batches;

inline const batch_api& batch_api_for(const route& to) {
  return to.provider.api == config::wire_api::anthropic ? anthropic_batches : openai_batches;
}

}  // namespace understudy::gateway
