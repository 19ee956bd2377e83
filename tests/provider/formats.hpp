#pragma once

#include "core/text.hpp"
#include "simulation/schema.hpp"
#include "tests/provider/provider.hpp"

namespace understudy::testing {

/// A reply in the format that the request asks for: a JSON schema, a number or free text.
inline scripted_reply reply_in_requested_format(const chat_request& request) {
  auto reply = default_reply(request);
  if (const auto format = member(request.body, "response_format"); !format.is_null()) {
    reply.text = to_text(simulation::example_of(format.at("json_schema").at("schema"), reply.text));
  } else if (contains(request.turns().back(), "Reply with their numbers")) {
    reply.text = "1";
  }
  return reply;
}

}  // namespace understudy::testing
