#pragma once

#include "gateway/call.hpp"

// Encoding steps that all dialects share.
namespace understudy::gateway {

struct shaped_turn {
  role speaker = role::user;
  std::string text;
  /// A prefix for the prompt cache ends after this much of the text. 0 if none does.
  std::size_t marked_bytes = 0;
  std::vector<picture> pictures;

  bool operator==(const shaped_turn&) const = default;
};

/// The conversation in an order of roles that the model accepts. If the model accepts no schema, the schema
/// is added to the prompt.
std::vector<shaped_turn> shape_turns(const request& request, const config::model_rules& rules);

/// The turn as a list of parts: each picture after its label, and last the text. Every API spells a text part
/// alike but for its type. Unless `cache_mark` is null, the text is split at `marked_bytes`, and the part
/// that ends there gets that object's members.
json parts_of(const shaped_turn& turn, std::string_view text_type, json (*picture_part)(const picture&),
              const json& cache_mark);

/// A `cache_plan::routing_key` for the calls that have this text in common. It does not reveal the text.
std::string routing_key_for(std::string_view text);

/// A request's settings after the model's rules are applied. What is absent or empty is not sent.
struct sent_settings {
  std::int64_t max_tokens = 0;
  std::optional<double> temperature;
  std::optional<double> top_p;
  std::string effort;
  std::vector<std::string> stop;
};

/// Applies the rules. A study's default output cap is raised for a model that will reason.
sent_settings settings_to_send(const request& request, const config::model_rules& rules);

/// Whether penalties reach the model at this effort. Only Chat Completions has them.
bool takes_penalties(const route& route, const std::string& effort);

/// The request's penalties that are not 0, under OpenAI's names.
std::vector<std::pair<std::string, double>> penalties_of(const request& request);

/// Whether the reply may take so long that a silent connection would be dropped on the way.
bool should_stream(const route& route, const request& request);

/// The tokens to add to an output cap for reasoning at this effort.
std::int64_t tokens_for_reasoning(const std::string& effort);

}  // namespace understudy::gateway
