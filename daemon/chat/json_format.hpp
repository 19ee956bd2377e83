#pragma once

#include "core/settings.hpp"
#include "simulation/context.hpp"
#include "simulation/schema.hpp"

namespace understudy::daemon {

/// A client's `response_format` that asks for JSON.
class json_format {
public:
  /// Nothing if the request asks for prose. Throws `setting_error`.
  static std::optional<json_format> parse(const settings_reader& request);

  /// A reply whose text is JSON in this format and nothing else. One that is refused or cut off has no text.
  /// Throws `unusable_reply` if the model keeps to another format.
  chat_reply ask(simulation::model_context& ctx, chat_request request) const;

private:
  json_format(const json& schema, bool is_strict);

  /// As the client sent it, or "" if any object will do.
  std::string schema_;
  /// Providers enforce only a strict schema, and refuse most others. So those go in the prompt.
  bool is_strict_;
  simulation::reply_schema checked_;
};

}  // namespace understudy::daemon
