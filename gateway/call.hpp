#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/catalogue.hpp"
#include "core/chat.hpp"

namespace understudy::gateway {

/// A model, and all that is needed to reach it.
struct route : config::model_entry {
  /// Never written to disk.
  std::string api_key;
  /// For a local model: its weights and their SHA-256.
  std::filesystem::path weights;
  std::string weights_digest;
};

/// How one attempt uses the provider's prompt cache.
struct cache_plan {
  /// The messages that end a prefix to read or write. That of `chat_request::step` ends at the step's byte.
  std::vector<std::size_t> marked_messages;
  /// Calls with the same one are sent to the same cache. It is empty if the prompt is too short to cache.
  std::string routing_key;
};

/// A request to a model, independent of any provider's wire format.
struct request {
  chat_request chat;
  std::int64_t max_tokens = 0;
  std::optional<double> temperature;
  std::string reasoning_effort;
  std::optional<double> top_p;
  std::vector<std::string> stop;
  /// `max_tokens` is the study's default, which leaves no room for reasoning.
  bool has_default_cap = false;
  /// For servers that accept a seed. It is derived from the call's key, and so is not hashed into that key.
  std::uint32_t seed = 0;
  /// If not empty, this is a request for embeddings and the other members are unused.
  std::vector<std::string> texts_to_embed;
  bool in_batch = false;
  /// A user reads the reply while it is streamed.
  bool is_streamed_to_user = false;
  /// Only for a route that `takes_penalties`. A penalty of 0 is not sent.
  double frequency_penalty = 0;
  double presence_penalty = 0;
  /// Set just before an attempt. Without it, as in a batch, only the shared messages are marked, and the
  /// schema is always sent.
  std::optional<cache_plan> cache;

  bool is_embedding() const { return !texts_to_embed.empty(); }
  /// Providers put a schema before the messages, so calls with different schemas share no cached prefix.
  bool sends_schema() const { return !chat.schema.empty() && !(cache && chat.is_schema_optional); }
};

/// A model's answer, independent of any provider's wire format.
struct answer {
  chat_reply reply;
  /// Missing usage is unknown, not free.
  std::optional<token_usage> usage;
  /// The cost that a router, such as OpenRouter, reports.
  std::optional<money> stated_cost;
  std::vector<embedding> embeddings;
  /// As the reply reports them. Each may be "".
  std::string model;
  std::string service_tier;
  std::string system_fingerprint;
  /// Inference was restricted to one region, which costs more.
  bool is_regional = false;
};

/// Identifies who makes a request and which sample it is, so that equal requests can get separate answers.
struct label {
  uid_t owner = 0;
  /// The run's id if it must not share answers with other runs, else "".
  std::string private_run;
  std::uint64_t seed = 0;
  std::string unit;
  int unit_retries = 0;
  understudy::draw draw;
};

/// The key that an answer is stored under. Changing how it is computed would make users buy every answer
/// again. For an embedding, only the label's owner and run are hashed.
std::string call_key(const route& route, const request& request, const label& label);

/// Describes the changes that the model's rules and the provider's settings make to the request and that
/// affect its answer, or "" if there are none. The text is hashed into `adapted_key`, so it must never
/// change.
std::string adaptations_of(const route& route, const request& request);

/// The answer's key for a call that has adaptations.
std::string adapted_key(std::string_view key, std::string_view adaptations);

/// The request without its messages, as it is stored and exported.
json terms_of(const request& request);
/// The messages and the members of `terms_of`.
void to_json(json& out, const request& request);
void from_json(const json& in, request& request);

}  // namespace understudy::gateway
