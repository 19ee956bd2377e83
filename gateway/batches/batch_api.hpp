#pragma once

#include "core/json_fwd.hpp"
#include "gateway/dialects/dialect.hpp"

namespace understudy::gateway {

/// A batch as its provider describes it.
struct remote_batch {
  std::string id;
  /// Our id for the batch, if the provider stores labels.
  std::string label;
  std::chrono::sys_seconds created;
  std::int64_t size = 0;
  bool has_ended = false;
  /// How many of its calls were answered, and so billed.
  std::optional<std::int64_t> answered;
  /// The paths of its result files, once it has ended.
  std::vector<std::string> result_targets;
  /// Why the whole batch was refused. `rate_limited` means that too many tokens are queued already.
  std::optional<fault> refusal;
};

struct batch_result {
  std::string custom_id;
  /// A call that expired or was cancelled is `overloaded`.
  decoded outcome;
};

/// A provider's batch API, as pure functions. Targets are relative to its base URL.
struct batch_api {
  /// Whether the provider stores our label, by which a batch can be recognised before it has ended.
  bool keeps_label;
  /// The path of the list of batches. A batch is at PATH/ID, and is cancelled at PATH/ID/cancel.
  std::string_view path;
  /// The query parameter that continues a list, newest first, after an id.
  std::string_view list_after;

  std::string (*encode_item)(const route& route, request request, std::string_view custom_id);
  /// If set, this request is sent first, and `create` is given the file id from its reply.
  http_request (*upload)(const route& route, const std::vector<std::string>& items);
  http_request (*create)(const route& route, const std::vector<std::string>& items, std::string_view file_id,
                         std::string_view label);
  /// The result's id is empty if the document does not describe a batch.
  remote_batch (*decode_batch)(const json& document);
  /// Takes one line of the results.
  batch_result (*decode_result)(const json& line);
};

extern const batch_api openai_batches;
extern const batch_api anthropic_batches;

inline const batch_api& batch_api_for(const route& route) {
  return route.provider.api == config::wire_api::anthropic ? anthropic_batches : openai_batches;
}

}  // namespace understudy::gateway
