#include "gateway/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/settings.hpp"
#include "gateway/dialects/shaping.hpp"

namespace understudy::gateway {

std::string call_key(const route& route, const request& request, const label& label) {
  sha256 hash;
  const auto add = [&](const auto&... fields) { (hash.add_field(fmt::to_string(fields)), ...); };
  add(request.is_embedding() ? "embedding/1" : "chat/1", label.owner, route.name.provider,
      route.name.is_local() ? route.weights_digest : route.name.model, label.private_run);
  if (request.is_embedding()) {
    std::ranges::for_each(request.texts_to_embed, add);
    return hash.finish();
  }
  add(label.seed, label.unit, label.unit_retries, label.draw.step, label.draw.repeat, label.draw.repair);
  add(request.max_tokens, request.temperature ? fmt::format("{:.6f}", *request.temperature) : "",
      request.reasoning_effort, request.chat.schema);
  for (const auto& turn : request.chat.messages) {
    hash.add_field(name_of(turn.speaker)).add_field(turn.text);
    for (const auto& shown : turn.pictures) {
      add("picture", shown.digest, shown.label);
    }
  }
  if (request.top_p || !request.stop.empty()) {
    add("sampling", request.top_p ? fmt::format("{:.6f}", *request.top_p) : "", to_text(request.stop));
  }
  for (const auto& [name, penalty] : penalties_of(request)) {
    add(name, fmt::format("{:.6f}", penalty));
  }
  return hash.finish();
}

std::string adaptations_of(const route& route, const request& request) {
  if (request.is_embedding()) {
    return "";
  }
  const auto sent = settings_to_send(request, route.rules);
  std::string text = route.provider.extra_body;
  text += sent.max_tokens == request.max_tokens ? "" : fmt::format(" max_tokens={}", sent.max_tokens);
  text += sent.temperature == request.temperature ? "" : " temperature=";
  text += sent.top_p == request.top_p ? "" : " top_p=";
  text += sent.effort == request.reasoning_effort ? "" : " effort=" + sent.effort;
  text += request.chat.schema.empty() || route.rules.json_schema ? "" : " schema=prompt";
  if (route.rules.system_role != config::system_rule::system &&
      std::ranges::count(request.chat.messages, role::system, &message::speaker) > 0) {
    text += route.rules.system_role == config::system_rule::user ? " system=user" : " system=developer";
  }
  if (auto alternating = route.rules;
      !std::exchange(alternating.alternates_roles, true) &&
      shape_turns(request, alternating) != shape_turns(request, route.rules)) {
    text += " order=any";
  }
  return text;
}

std::string adapted_key(std::string_view key, std::string_view adaptations) {
  return sha256{}.add_field("adapted/1").add_field(key).add_field(adaptations).finish();
}

json terms_of(const request& request) {
  if (request.is_embedding()) {
    return {{"embed", request.texts_to_embed}};
  }
  auto terms = config::sampling_options{request.max_tokens, request.temperature, request.reasoning_effort,
                                        request.top_p, request.stop}
                   .to_values();
  if (!request.chat.schema.empty()) {
    terms["schema"] = parse_own_json(request.chat.schema);
  }
  for (const auto& [name, penalty] : penalties_of(request)) {
    terms[name] = penalty;
  }
  return terms;
}

void to_json(json& out, const request& request) {
  if (!request.chat.messages.empty()) {
    out["messages"] = request.chat.messages;
  }
  out.update(terms_of(request));
}

void from_json(const json& in, request& request) {
  const auto sampling = config::sampling_options::parse({in, ""});
  request = {.chat = {.messages = in.value("messages", std::vector<message>{}),
                      .schema = in.contains("schema") ? to_text(in.at("schema")) : ""},
             .max_tokens = sampling.max_tokens.value_or(0),
             .temperature = sampling.temperature,
             .reasoning_effort = sampling.reasoning_effort,
             .top_p = sampling.top_p,
             .stop = sampling.stop,
             .texts_to_embed = in.value("embed", std::vector<std::string>{}),
             .frequency_penalty = in.value("frequency_penalty", 0.0),
             .presence_penalty = in.value("presence_penalty", 0.0)};
}

}  // namespace understudy::gateway
