#pragma once

#include "core/expected.hpp"
#include "core/http.hpp"
#include "gateway/call.hpp"
#include "gateway/fault.hpp"

namespace understudy::gateway {

using decoded = expected<answer, fault>;

/// A wire format, as two pure functions.
struct dialect {
  /// The target is relative to the provider's base URL.
  http_request (*encode)(const route& to, const request& asked);
  /// Takes a whole reply, streamed or not.
  decoded (*decode)(const http_response& response);
  /// The text that one event of a stream adds to the reply.
  std::string (*text_in)(const json& event) = nullptr;
};

/// Also Azure, Gemini, OpenRouter, vLLM, llama.cpp and Ollama, whose differences are `config::model_rules`.
extern const dialect openai_chat;
extern const dialect openai_responses;
extern const dialect openai_embeddings;
extern const dialect anthropic_messages;

const dialect& dialect_for(const route& to, const request& asked);

/// A request to the provider, with its key in the header that it expects.
http_request signed_request(const route& to, std::string method, std::string target,
                            std::string json_body = "");

/// The body of a conversation's request, with the provider's `extra_body`. Where both have a field, ours
/// stands.
std::string with_extra_fields(const route& to, std::string body);

}  // namespace understudy::gateway
