#include <fmt/format.h>

#include "core/hash.hpp"
#include "core/json_writer.hpp"
#include "llm/dialects/reply_body.hpp"
#include "llm/dialects/shaping.hpp"

namespace understudy::llm {
namespace openai {
namespace {

using config::cache_rule;

http_request post_to_model(const route& to, std::string_view path, std::string body) {
  const bool names_deployment =
      to.provider.api == config::wire_api::azure && !to.provider.api_version.empty();
  return signed_request(to, "POST",
                        fmt::format("{}{}", names_deployment ? "/deployments/" + to.name.model : "", path),
                        std::move(body));
}

json marked_for_caching(const std::string& text, cache_rule marks) {
  json part{{"type", "text"}, {"text", text}};
  if (marks == cache_rule::breakpoint) {
    part["prompt_cache_breakpoint"]["mode"] = "explicit";
  } else {
    part["cache_control"]["type"] = "ephemeral";
  }
  return json::array({std::move(part)});
}

void add_message(json_writer& body, const shaped_turn& turn, const config::model_rules& rules) {
  const bool is_developer =
      turn.speaker == role::system && rules.system_role == config::system_rule::developer;
  body.open_object().member("role", is_developer ? "developer" : name_of(turn.speaker));
  if (turn.ends_shared_text && rules.cache_marks >= cache_rule::breakpoint) {
    body.member("content", marked_for_caching(turn.text, rules.cache_marks));
  } else {
    body.member("content", turn.text);
  }
  body.close();
}

void add_schema(json_writer& body, std::string_view schema) {
  body.name("response_format").open_object().member("type", "json_schema");
  body.name("json_schema").open_object().member("name", "reply").name("schema").written(schema);
  body.member("strict", true).close().close();
}

void add_cache_options(json_writer& body, const chat_request& chat, cache_rule marks) {
  if (chat.shared_messages > 0 && (marks == cache_rule::key || marks == cache_rule::breakpoint)) {
    body.member("prompt_cache_key", sha256{}.add(chat.messages.front().text).finish().substr(0, 32));
  }
  if (marks == cache_rule::breakpoint) {
    body.member("prompt_cache_options", json{{"mode", "explicit"}});
  }
}

void add_router_options(json_writer& body, const config::price& price) {
  const auto& dearest = price.long_context ? price.long_context->rates : price.standard;
  const json max_price{{"prompt", (dearest.input * 1'000'000).usd()},
                       {"completion", (dearest.output * 1'000'000).usd()}};
  body.member("provider", json{{"max_price", max_price}});
}

http_request encode_chat(const route& to, const request& asked) {
  const auto& rules = to.rules;
  json_writer body;
  body.open_object().member("model", to.name.model).name("messages").open_array();
  for (const auto& turn : shape_turns(asked.chat, rules)) {
    add_message(body, turn, rules);
  }
  body.close();
  // Every model on Azure takes the newer name, whatever its deployment is called.
  body.member(to.provider.api == config::wire_api::azure ? "max_completion_tokens" : rules.output_cap,
              asked.max_tokens);
  if (const auto temperature = temperature_to_send(asked, rules)) {
    body.member("temperature", *temperature);
  }
  if (const auto effort = effort_to_send(asked, rules); !effort.empty()) {
    rules.router ? body.member("reasoning", json{{"effort", effort}})
                 : body.member("reasoning_effort", effort);
  }
  if (rules.seed) {
    body.member("seed", asked.seed);
  }
  if (!asked.chat.schema.empty() && rules.json_schema) {
    add_schema(body, asked.chat.schema);
  }
  if (!rules.service_tier.empty() && !asked.in_batch) {
    body.member("service_tier", rules.service_tier);
  }
  if (should_stream(to, asked)) {
    body.member("stream", true).member("stream_options", json{{"include_usage", true}});
  }
  add_cache_options(body, asked.chat, rules.cache_marks);
  if (rules.router) {
    add_router_options(body, to.price);
  }
  return post_to_model(to, "/chat/completions", body.finish());
}

/// `prompt_tokens` includes the cached ones. Gemini counts its thinking only in the total.
void read_usage(const json& usage, answer& into, bool has_output) {
  const auto prompt = count_at(usage, "prompt_tokens").value_or(0);
  const auto completion = count_at(usage, "completion_tokens");
  const auto total = count_at(usage, "total_tokens");
  if (prompt == 0 || (has_output && !completion && !total)) {
    return;
  }
  const auto& details = member(usage, "prompt_tokens_details");
  const auto read = std::min(count_at(details, "cached_tokens").value_or(0), prompt);
  const auto written = std::min(count_at(details, "cache_write_tokens").value_or(0), prompt - read);
  into.usage = {prompt - read - written, read, written,
                std::max(completion.value_or(0), total.value_or(0) - prompt)};
  if (const auto& cost = member(usage, "cost");
      cost.is_number() && cost >= 0 && member(usage, "is_byok") != true) {
    into.stated_cost = money::from_usd(cost);
  }
}

/// Takes a whole message, or one piece of a streamed one. Reasoning comes in other members, and is left
/// there.
void read_message(const json& message, chat_reply& into) {
  into.text += text_at(message, "content");
  for (const auto& part : member(message, "content")) {
    into.text += text_at(part, "type") == "text" ? text_at(part, "text") : "";
  }
  if (const auto refusal = text_at(message, "refusal"); !refusal.empty()) {
    into.text += refusal;
    into.end = ending::refused;
  }
}

decoded decode_chat(const http_response& response) {
  const reply_body body{response};
  answer given;
  std::string finish_reason;
  for (const auto& document : body.documents) {
    const auto& choice = first_of(member(document, "choices"));
    const auto& message = member(choice, body.is_stream ? "delta" : "message");
    if (const auto reason = text_at(choice, "finish_reason"); !reason.empty()) {
      finish_reason = reason;
    }
    const bool has_error = !member(document, "error").is_null() || !member(choice, "error").is_null();
    const bool is_usable =
        body.is_stream ? document.is_object() : message.is_object() || finish_reason == "content_filter";
    if (!response.ok() || has_error || !is_usable || finish_reason == "error") {
      return unexpected{classify(response, document)};
    }
    read_message(message, given.reply);
    read_usage(member(document, "usage"), given, true);
  }
  if (body.is_stream && finish_reason.empty()) {
    return unexpected{broken_stream()};
  }
  if (finish_reason == "content_filter") {
    given.reply.end = ending::refused;
  } else if (finish_reason == "length" && given.reply.end != ending::refused) {
    given.reply.end = ending::cut_off;
  }
  return body.checked(std::move(given));
}

std::string text_in(const json& event) {
  chat_reply piece;
  read_message(member(first_of(member(event, "choices")), "delta"), piece);
  return piece.text;
}

http_request encode_embeddings(const route& to, const request& asked) {
  return post_to_model(to, "/embeddings",
                       to_text({{"model", to.name.model}, {"input", asked.texts_to_embed}}));
}

decoded decode_embeddings(const http_response& response) {
  const auto document = parse_json(response.body).value_or(json{});
  const auto& entries = member(document, "data");
  if (!response.ok() || !entries.is_array() || entries.empty()) {
    return unexpected{classify(response, document)};
  }
  answer given;
  given.embeddings.resize(entries.size());
  for (const auto& entry : entries) {
    // Gemini leaves out an index of 0.
    const auto index = static_cast<std::size_t>(count_at(entry, "index").value_or(0));
    const auto& values = member(entry, "embedding");
    if (index >= entries.size() || !given.embeddings[index].values.empty() || !values.is_array() ||
        values.empty() || values.size() != member(entries.front(), "embedding").size() ||
        !std::ranges::all_of(values, &json::is_number)) {
      return unexpected{fault{fault::kind::failed, "the reply's embeddings are malformed"}};
    }
    given.embeddings[index].values = values.get<std::vector<float>>();
  }
  read_usage(member(document, "usage"), given, false);
  return given;
}

}  // namespace
}  // namespace openai

const dialect openai_chat{openai::encode_chat, openai::decode_chat, openai::text_in};
const dialect openai_embeddings{openai::encode_embeddings, openai::decode_embeddings};

}  // namespace understudy::llm
