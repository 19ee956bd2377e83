#pragma once

#include "gateway/call.hpp"

// What every dialect does to a request on its way out.
namespace understudy::gateway {

struct shaped_turn {
  role speaker = role::user;
  std::string text;
  /// The text that other calls share ends here.
  bool ends_shared_text = false;

  bool operator==(const shaped_turn&) const = default;
};

/// The conversation in an order of roles that the model takes. For a model that takes no schema, it asks in
/// words.
std::vector<shaped_turn> shape_turns(const chat_request& chat, const config::model_rules& rules);

/// A request's settings as the model takes them. What is absent or empty is not sent.
struct sent_settings {
  std::int64_t max_tokens = 0;
  std::optional<double> temperature;
  std::optional<double> top_p;
  std::string effort;
  std::vector<std::string> stop;
};

/// A cap that is the study's default is raised for a model that is to reason.
sent_settings settings_to_send(const request& asked, const config::model_rules& rules);

/// Whether the reply may take so long that a silent connection would be dropped on the way.
bool should_stream(const route& to, const request& asked);

/// What a cap should leave for reasoning at this effort.
std::int64_t tokens_for_reasoning(const std::string& effort);

}  // namespace understudy::gateway
