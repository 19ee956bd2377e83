#pragma once

#include "core/chat.hpp"
#include "core/http.hpp"
#include "core/json.hpp"

// The scripted provider's replies, in each vendor's wire format. This shares no code with gateway/, so that a
// mistake there cannot cancel itself out.
namespace understudy::testing {

enum class vendor { openai, anthropic };

/// A chat request as the provider received it.
struct chat_request {
  vendor style = vendor::openai;
  json body;

  /// The text of every turn, the system's first.
  std::vector<std::string> turns() const;
  /// Equal for equal conversations, whatever the wire format.
  std::string digest() const;
  std::int64_t input_tokens() const;
  std::int64_t output_cap() const;
  /// Whether this is a request to OpenAI's Responses API.
  bool uses_responses_api() const { return body.contains("input"); }
};

struct scripted_reply {
  std::string text;
  ending end = ending::complete;
  token_usage usage;
  bool reports_usage = true;
  /// Merged into the response body, unless the reply is streamed.
  json more_fields = json::object();
};

/// A deterministic reply of words drawn from the conversation.
scripted_reply default_reply(const chat_request& request);

/// An embedding that counts the text's words in eight hash bins.
std::vector<float> scripted_embedding(std::string_view text);

json reply_body(const chat_request& request, const scripted_reply& reply);
/// Server-sent events, one to an element.
std::vector<std::string> reply_events(const chat_request& request, const scripted_reply& reply);
json error_body(vendor style, std::string_view type, std::string_view message);

http_response json_response(int status, const json& body, http_headers headers = {});

}  // namespace understudy::testing
