#pragma once

#include "core/json.hpp"
#include "gateway/dialects/dialect.hpp"
#include "tests/support/files.hpp"

namespace understudy::gateway {

/// A route with the shipped rules and prices. Nothing is ever sent by it.
inline route route_to(std::string_view model, std::string_view config = "") {
  const testing::scratch_folder folder;
  folder.write("config.toml", config);
  return {config::catalogue{{folder.path(), folder.path()}}.find(*config::model_name::parse(model)),
          "the-key"};
}

inline request request_of(std::vector<message> messages = {{role::user, "hello"}}) {
  return {.chat = {std::move(messages)}, .max_tokens = 100};
}

inline json body_for(const route& route, const request& request) {
  return json::parse(dialect_for(route, request).encode(route, request).body);
}

inline http_response streamed(std::string events) {
  return {200, {{"Content-Type", "text/event-stream; charset=utf-8"}}, std::move(events)};
}

}  // namespace understudy::gateway
