#include "gateway/dialects/dialect.hpp"

namespace understudy::gateway {

const dialect& dialect_for(const route& to, const request& asked) {
  if (asked.is_embedding()) {
    return openai_embeddings;
  }
  if (to.uses_responses_api()) {
    return openai_responses;
  }
  return to.provider.api == config::wire_api::anthropic ? anthropic_messages : openai_chat;
}

http_request signed_request(const route& to, std::string method, std::string target, std::string json_body) {
  using enum config::wire_api;
  const auto api = to.provider.api;
  http_request made{std::move(method), std::move(target), to.provider.extra_headers, std::move(json_body)};
  if (!made.body.empty()) {
    made.headers.emplace_back("Content-Type", "application/json");
  }
  if (api == anthropic) {
    made.headers.emplace_back("anthropic-version", "2023-06-01");
  }
  if (!to.api_key.empty() && (api == openai || api == responses)) {
    made.headers.emplace_back("Authorization", "Bearer " + to.api_key);
  } else if (!to.api_key.empty()) {
    made.headers.emplace_back(api == azure ? "api-key" : "x-api-key", to.api_key);
  }
  if (!to.provider.api_version.empty()) {
    made.target +=
        (made.target.find('?') == std::string::npos ? "?" : "&") + ("api-version=" + to.provider.api_version);
  }
  return made;
}

std::string with_extra_fields(const route& to, std::string body) {
  if (to.provider.extra_body.empty()) {
    return body;
  }
  auto merged = json::parse(to.provider.extra_body);
  merged.update(parse_own_json(body), true);
  return to_text(merged);
}

}  // namespace understudy::gateway
