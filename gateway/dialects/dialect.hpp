#pragma once

#include "core/expected.hpp"
#include "core/http.hpp"
#include "gateway/call.hpp"
#include "gateway/dialects/fault.hpp"

namespace understudy::gateway {

using decoded = expected<answer, fault>;

/// A provider's wire format, as pure functions.
struct dialect {
  /// The target is relative to the provider's base URL.
  http_request (*encode)(const route& route, const request& request);
  /// Takes a whole reply, streamed or not.
  decoded (*decode)(const http_response& response);
  /// The text that one event of a stream adds to the reply.
  std::string (*stream_text_delta)(const json& event) = nullptr;
};

/// OpenAI's Chat Completions. It also serves Azure, Gemini, OpenRouter, vLLM, llama.cpp and Ollama, whose
/// differences are `config::model_rules`.
extern const dialect openai_chat;
extern const dialect openai_responses;
extern const dialect openai_embeddings;
extern const dialect anthropic_messages;

const dialect& dialect_for(const route& route, const request& request);

/// A request to the provider, with its key in the header that it expects.
http_request authenticated_request(const route& route, std::string method, std::string target,
                                   std::string json_body = "");

/// Merges the provider's `extra_body` into a chat request's body. Where both have a field, `body` wins.
std::string with_extra_fields(const route& route, std::string body);

}  // namespace understudy::gateway
