#pragma once

#include "core/chat.hpp"
#include "core/http.hpp"
#include "core/json.hpp"

// What the scripted provider says, and how each vendor would put it. It shares no code with llm/, so that a
// mistake there cannot cancel itself out.
namespace understudy::testing {

enum class vendor { openai, anthropic };

/// A chat request as the provider received it.
struct question {
  vendor style = vendor::openai;
  json body;

  /// The text of every turn, the system's first.
  std::vector<std::string> turns() const;
  /// Equal for equal conversations, whatever the wire format.
  std::string digest() const;
  std::int64_t input_tokens() const;
  std::int64_t output_cap() const;
  /// It is for OpenAI's Responses API.
  bool wants_response() const { return body.contains("input"); }
};

struct scripted_reply {
  std::string text;
  ending end = ending::complete;
  token_usage usage;
  bool reports_usage = true;
  /// Merged into its body, unless it is streamed.
  json more_fields = json::object();
};

/// Words drawn from the conversation, the same every time. It is no model's writing.
scripted_reply usual_reply(const question& asked);

/// How often its words fall into each of eight bins.
std::vector<float> scripted_embedding(std::string_view text);

json reply_body(const question& asked, const scripted_reply& reply);
/// Server-sent events, one to an element.
std::vector<std::string> reply_events(const question& asked, const scripted_reply& reply);
json error_body(vendor style, std::string_view type, std::string_view message);

http_response json_response(int status, const json& body, http_headers headers = {});

}  // namespace understudy::testing
