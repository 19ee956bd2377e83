#include "gateway/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/json_writer.hpp"
#include "core/settings.hpp"
#include "gateway/dialects/shaping.hpp"

namespace understudy::gateway {

std::string call_key(const route& to, const request& asked, const label& by) {
  sha256 hash;
  const auto add = [&](const auto&... fields) { (hash.add_field(fmt::to_string(fields)), ...); };
  add(asked.is_embedding() ? "embedding/1" : "chat/1", by.owner, to.name.provider,
      to.name.is_local() ? to.weights_digest : to.name.model, by.private_run);
  if (asked.is_embedding()) {
    std::ranges::for_each(asked.texts_to_embed, add);
    return hash.finish();
  }
  add(by.seed, by.unit, by.unit_retries, by.draw.step, by.draw.repeat, by.draw.repair);
  add(asked.max_tokens, asked.temperature ? fmt::format("{:.6f}", *asked.temperature) : "",
      asked.reasoning_effort, asked.chat.schema);
  for (const auto& turn : asked.chat.messages) {
    hash.add_field(name_of(turn.speaker)).add_field(turn.text);
  }
  if (asked.top_p || !asked.stop.empty()) {
    add("sampling", asked.top_p ? fmt::format("{:.6f}", *asked.top_p) : "", to_text(asked.stop));
  }
  return hash.finish();
}

std::string adaptations_of(const route& to, const request& asked) {
  if (asked.is_embedding()) {
    return "";
  }
  const auto sent = settings_to_send(asked, to.rules);
  std::string text = to.provider.extra_body;
  text += sent.max_tokens == asked.max_tokens ? "" : fmt::format(" max_tokens={}", sent.max_tokens);
  text += sent.temperature == asked.temperature ? "" : " temperature=";
  text += sent.top_p == asked.top_p ? "" : " top_p=";
  text += sent.effort == asked.reasoning_effort ? "" : " effort=" + sent.effort;
  text += asked.chat.schema.empty() || to.rules.json_schema ? "" : " schema=prompt";
  if (to.rules.system_role != config::system_rule::system &&
      std::ranges::count(asked.chat.messages, role::system, &message::speaker) > 0) {
    text += to.rules.system_role == config::system_rule::user ? " system=user" : " system=developer";
  }
  if (auto alternating = to.rules;
      !std::exchange(alternating.alternates_roles, true) &&
      shape_turns(asked.chat, alternating) != shape_turns(asked.chat, to.rules)) {
    text += " order=any";
  }
  return text;
}

std::string adapted_key(std::string_view key, std::string_view adaptations) {
  return sha256{}.add_field("adapted/1").add_field(key).add_field(adaptations).finish();
}

std::string terms_of(const request& asked) {
  json_writer terms;
  terms.open_object();
  if (asked.is_embedding()) {
    return terms.member("embed", asked.texts_to_embed).finish();
  }
  terms.member("max_tokens", asked.max_tokens);
  if (asked.temperature) {
    terms.member("temperature", *asked.temperature);
  }
  if (!asked.reasoning_effort.empty()) {
    terms.member("reasoning_effort", asked.reasoning_effort);
  }
  if (asked.top_p) {
    terms.member("top_p", *asked.top_p);
  }
  if (!asked.stop.empty()) {
    terms.member("stop", asked.stop);
  }
  if (!asked.chat.schema.empty()) {
    terms.name("schema").written(asked.chat.schema);
  }
  return terms.finish();
}

void to_json(json& out, const request& asked) {
  if (!asked.chat.messages.empty()) {
    out["messages"] = asked.chat.messages;
  }
  out.update(parse_own_json(terms_of(asked)));
}

void from_json(const json& in, request& asked) {
  const auto sampling = config::sampling_options::parse({in, ""});
  asked = {.chat = {.messages = in.value("messages", std::vector<message>{}),
                    .schema = in.contains("schema") ? to_text(in.at("schema")) : ""},
           .max_tokens = sampling.max_tokens.value_or(0),
           .temperature = sampling.temperature,
           .reasoning_effort = sampling.reasoning_effort,
           .top_p = sampling.top_p,
           .stop = sampling.stop,
           .texts_to_embed = in.value("embed", std::vector<std::string>{})};
}

}  // namespace understudy::gateway
