#pragma once

#include <string>
#include <vector>

#include "api/runs.hpp"

// The documents about conversations and services. openapi.json describes each member.
namespace understudy::api {

struct open_conversation : spending {
  std::string id;
  std::string name;
  std::string model;
  /// Its number among the conversations with this character.
  int conversation = 0;
  std::vector<message> messages;
  std::string user_name;
  bool memory = true;
};
UNDERSTUDY_API_DOCUMENT(open_conversation, id, name, model, conversation, messages, user_name, memory,
                        spent_usd, unconfirmed_usd, budget_usd)

struct message_reply : spending {
  std::string text;
  std::string ending;
  int conversation = 0;
  std::size_t facts_learnt = 0;
};
UNDERSTUDY_API_DOCUMENT(message_reply, text, ending, conversation, facts_learnt, spent_usd, unconfirmed_usd,
                        budget_usd)

struct memory : spending {
  std::vector<std::string> facts;
};
UNDERSTUDY_API_DOCUMENT(memory, facts, spent_usd, unconfirmed_usd, budget_usd)

struct service : spending {
  std::string url;
  std::string host;
  int port = 0;
  std::string name;
  std::string model;
  std::int64_t requests_per_minute = 0;
  std::int64_t max_request_bytes = 0;
  std::optional<std::string> problem;
  /// Only when the service is started, and then null unless the daemon generated it.
  omissible<json> token;
};
UNDERSTUDY_API_DOCUMENT(service, url, host, port, name, model, requests_per_minute, max_request_bytes,
                        problem, spent_usd, unconfirmed_usd, budget_usd, token)

}  // namespace understudy::api
