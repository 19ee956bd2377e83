#include "gateway/dialects/openai_common.hpp"

namespace understudy::gateway::openai {

std::string_view role_name(role speaker, const config::model_rules& rules) {
  const bool is_developer = speaker == role::system && rules.system_role == config::system_rule::developer;
  return is_developer ? "developer" : name_of(speaker);
}

json content_of(const shaped_turn& turn, std::string_view text_type, json (*picture_part)(const picture&),
                config::cache_rule marks) {
  json mark;
  if (turn.marked_bytes > 0 && marks == config::cache_rule::breakpoint) {
    mark["prompt_cache_breakpoint"]["mode"] = "explicit";
  } else if (turn.marked_bytes > 0 && marks == config::cache_rule::cache_control) {
    mark["cache_control"]["type"] = "ephemeral";
  }
  return mark.is_null() && turn.pictures.empty() ? json(turn.text)
                                                 : parts_of(turn, text_type, picture_part, mark);
}

std::string data_url(const picture& shown) {
  return "data:" + shown.media_type + ";base64," + *shown.base64;
}

json common_fields(const route& route, const request& request, const sent_settings& sent) {
  using enum config::cache_rule;
  const auto& rules = route.rules;
  json body{{"model", route.name.model}};
  if (sent.temperature) {
    body["temperature"] = *sent.temperature;
  }
  if (sent.top_p) {
    body["top_p"] = *sent.top_p;
  }
  if (!rules.service_tier.empty() && !request.in_batch) {
    body["service_tier"] = rules.service_tier;
  }
  if (should_stream(route, request)) {
    body["stream"] = true;
  }
  if ((request.cache ? !request.cache->routing_key.empty() : request.chat.shared_messages > 0) &&
      (rules.cache_marks == key || rules.cache_marks == breakpoint)) {
    body["prompt_cache_key"] =
        request.cache ? request.cache->routing_key : routing_key_for(request.chat.messages.front().text);
  }
  if (rules.cache_marks == breakpoint) {
    body["prompt_cache_options"]["mode"] = "explicit";
  }
  if (rules.router) {
    const auto& highest = route.price.long_context ? route.price.long_context->rates : route.price.standard;
    body["provider"]["max_price"] = {{"prompt", (highest.input * 1'000'000).usd()},
                                     {"completion", (highest.output * 1'000'000).usd()}};
  }
  return body;
}

// The count of input includes the cached tokens. Gemini and xAI count reasoning only in the total.
void read_accounting(const json& document, const usage_names& names, answer& into) {
  for (const auto& [name, text] : {std::pair{"model", &into.model},
                                   {"service_tier", &into.service_tier},
                                   {"system_fingerprint", &into.system_fingerprint}}) {
    if (auto stated = text_at(document, name); !stated.empty()) {
      *text = std::move(stated);
    }
  }
  const auto& usage = member(document, "usage");
  const auto input = count_at(usage, names.input).value_or(0);
  const auto output = count_at(usage, names.output);
  const auto total = count_at(usage, "total_tokens");
  if (input == 0 || (!names.output.empty() && !output && !total)) {
    return;
  }
  const auto& details = member(usage, names.input_details);
  const auto read = std::min(count_at(details, "cached_tokens").value_or(0), input);
  const auto written = std::min(count_at(details, "cache_write_tokens").value_or(0), input - read);
  into.usage = {input - read - written, read, written,
                std::max(output.value_or(0), total.value_or(0) - input)};
  if (const auto& cost = member(usage, "cost");
      cost.is_number() && cost >= 0 && member(usage, "is_byok") != true) {
    into.stated_cost = money::from_usd(cost);
  }
}

}  // namespace understudy::gateway::openai
