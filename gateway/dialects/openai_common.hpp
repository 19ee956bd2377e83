#pragma once

#include "gateway/dialects/shaping.hpp"

// What OpenAI's chat completions and its Responses API have in common.
namespace understudy::gateway::openai {

std::string_view role_name(role speaker, const config::model_rules& rules);

/// The turn's text, or its `parts_of` if it has pictures or the prompt cache needs a mark on it.
json content_of(const shaped_turn& turn, std::string_view text_type, json (*picture_part)(const picture&),
                config::cache_rule marks);

std::string data_url(const picture& shown);

/// The fields of the request's body that both APIs spell alike.
json common_fields(const route& route, const request& request, const sent_settings& sent);

/// What an API calls the members of its `usage`.
struct usage_names {
  std::string_view input;
  std::string_view input_details;
  /// "" for embeddings, which have none.
  std::string_view output;
};

/// Reads the usage, cost, model and service tier from a reply or from one event of its stream.
void read_accounting(const json& document, const usage_names& names, answer& into);

}  // namespace understudy::gateway::openai
