#pragma once

#include "core/http.hpp"
#include "daemon/chat/speaker.hpp"

// The server side of OpenAI's chat completions format, without any I/O.
namespace understudy::daemon {

/// An error reply in OpenAI's format.
struct rejection {
  int status = 400;
  std::string code;
  std::string message;
  /// The request's field that is at fault, or "".
  std::string param;

  static rejection of(const input_error& error);
  static rejection of(const chat_error& error);
  json body() const;
  /// Tells clients whether asking again can help.
  http_response response() const;
};

/// One request and its reply.
class completion {
public:
  /// Throws `input_error`.
  completion(const json& request, std::string model, std::string user_name);

  const speaker::turn& turn() const { return turn_; }
  bool is_streamed() const { return is_streamed_; }

  json whole(const speaker::turn_result& answer) const;
  /// Server-sent events.
  std::string opening() const;
  std::string piece(std::string_view text) const;
  std::string closing(const speaker::turn_result& answer) const;

private:
  json envelope(json choices) const;
  std::string event(json delta, const json& finish_reason) const;

  speaker::turn turn_;
  std::string id_;
  std::string model_;
  std::int64_t created_;
  bool is_streamed_ = false;
  bool wants_usage_ = false;
};

std::string server_sent_event(const json& data);
/// Adds the headers that let a page of any origin read the reply.
http_headers with_cors(http_headers headers);
/// The answer to a browser's OPTIONS request, which never carries the token.
http_response preflight_reply(const http_request& head);
http_response json_reply(int status, const json& body);

}  // namespace understudy::daemon
