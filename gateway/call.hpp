#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "config/catalogue.hpp"
#include "core/chat.hpp"

namespace understudy::gateway {

/// A model, and all that is needed to reach it.
struct route : config::model_entry {
  /// Lives only in memory.
  std::string api_key;
  /// For a local model: its weights and their SHA-256.
  std::filesystem::path weights;
  std::string weights_digest;
};

/// What is asked of a model, in no provider's format.
struct request {
  chat_request chat;
  std::int64_t max_tokens = 0;
  std::optional<double> temperature;
  std::string reasoning_effort;
  std::optional<double> top_p;
  std::vector<std::string> stop;
  /// `max_tokens` is the study's default, which leaves no room for reasoning.
  bool has_default_cap = false;
  /// For servers that take one. It is made from the call's key, so it is no part of it.
  std::uint32_t seed = 0;
  /// If there are any, it asks for their embeddings and the rest is unused.
  std::vector<std::string> texts_to_embed;
  bool in_batch = false;
  /// Somebody reads the reply as it comes.
  bool is_watched = false;

  bool is_embedding() const { return !texts_to_embed.empty(); }
};

struct answer {
  chat_reply reply;
  /// Missing usage is unknown, not free.
  std::optional<token_usage> usage;
  /// What a router says that it charged.
  std::optional<money> stated_cost;
  std::vector<embedding> embeddings;
  /// What the reply says of how it was served. Each may be "".
  std::string model;
  std::string service_tier;
  std::string system_fingerprint;
  /// It was served in one region, and not wherever there was room.
  bool is_regional = false;
};

/// Who asks, and which of their draws this is.
struct label {
  uid_t owner = 0;
  /// The run's id if it wants answers of its own, else "".
  std::string private_run;
  std::uint64_t seed = 0;
  std::string unit;
  int unit_retries = 0;
  understudy::draw draw;
};

/// The name that an answer is stored under. Changing how it is made would make users buy everything again.
/// Of the label, only the owner and the run count for an embedding.
std::string call_key(const route& to, const request& asked, const label& by);

/// How the model's rules and the provider's settings change the request in a way that bears on its answer, or
/// "" if they do not. It is hashed into `adapted_key`, so its form must stay.
std::string adaptations_of(const route& to, const request& asked);

/// The name of the answer to the call with that key, once it has been adapted.
std::string adapted_key(std::string_view key, std::string_view adaptations);

/// All that is stored and exported of it but its messages, as the text of a JSON object.
std::string terms_of(const request& asked);
/// Its messages and its terms.
void to_json(json& out, const request& asked);
void from_json(const json& in, request& asked);

}  // namespace understudy::gateway
