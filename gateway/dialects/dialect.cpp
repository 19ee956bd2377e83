#include "gateway/dialects/dialect.hpp"

namespace understudy::gateway {

const dialect& dialect_for(const route& route, const request& request) {
  if (request.is_embedding()) {
    return openai_embeddings;
  }
  if (route.uses_responses_api()) {
    return openai_responses;
  }
  return route.provider.api == config::wire_api::anthropic ? anthropic_messages : openai_chat;
}

http_request authenticated_request(const route& route, std::string method, std::string target,
                                   std::string json_body) {
  using enum config::wire_api;
  const auto api = route.provider.api;
  http_request request{std::move(method), std::move(target), route.provider.extra_headers,
                       std::move(json_body)};
  if (!request.body.empty()) {
    request.headers.emplace_back("Content-Type", "application/json");
  }
  if (api == anthropic) {
    request.headers.emplace_back("anthropic-version", "2023-06-01");
  }
  if (!route.api_key.empty() && (api == openai || api == responses)) {
    request.headers.emplace_back("Authorization", "Bearer " + route.api_key);
  } else if (!route.api_key.empty()) {
    request.headers.emplace_back(api == azure ? "api-key" : "x-api-key", route.api_key);
  }
  if (!route.provider.api_version.empty()) {
    request.target += (request.target.find('?') == std::string::npos ? "?" : "&") +
                      ("api-version=" + route.provider.api_version);
  }
  return request;
}

std::string with_extra_fields(const route& route, std::string body) {
  if (route.provider.extra_body.empty()) {
    return body;
  }
  auto merged = json::parse(route.provider.extra_body);
  merged.update(parse_own_json(body), true);
  return to_text(merged);
}

}  // namespace understudy::gateway
