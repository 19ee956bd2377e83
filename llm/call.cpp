#include "llm/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/json_writer.hpp"

namespace understudy::llm {

std::string call_key(const route& to, const request& asked, const label& by) {
  sha256 hash;
  const auto add = [&](const auto&... fields) { (hash.add_field(fmt::to_string(fields)), ...); };
  add(asked.is_embedding() ? "embedding/1" : "chat/1", by.owner, to.name.provider,
      to.name.is_local() ? to.weights_digest : to.name.model, by.private_run);
  if (asked.is_embedding()) {
    std::ranges::for_each(asked.texts_to_embed, add);
    return hash.finish();
  }
  if (asked.tuning) {
    add("tuning", asked.tuning->training, asked.tuning->epochs, asked.tuning->seed);
    return hash.finish();
  }
  add(by.seed, by.unit, by.unit_retries, by.draw.step, by.draw.repeat, by.draw.repair);
  add(asked.max_tokens, asked.temperature ? fmt::format("{:.6f}", *asked.temperature) : "",
      asked.reasoning_effort, asked.chat.schema);
  for (const auto& turn : asked.chat.messages) {
    hash.add_field(name_of(turn.speaker)).add_field(turn.text);
  }
  return hash.finish();
}

std::string terms_of(const request& asked) {
  json_writer terms;
  terms.open_object();
  if (asked.is_embedding()) {
    return terms.member("embed", asked.texts_to_embed).finish();
  }
  if (asked.tuning) {
    terms.name("tune").open_object().member("examples", std::ranges::count(asked.tuning->training, '\n'));
    return terms.member("epochs", asked.tuning->epochs).finish();
  }
  terms.member("max_tokens", asked.max_tokens);
  if (asked.temperature) {
    terms.member("temperature", *asked.temperature);
  }
  if (!asked.reasoning_effort.empty()) {
    terms.member("reasoning_effort", asked.reasoning_effort);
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

}  // namespace understudy::llm
