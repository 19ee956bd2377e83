#include "simulation/ask.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "simulation/refusals.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::simulation {

namespace {

struct reply_mistake {
  reply_fault fault;
  /// Tells the model what to correct.
  std::string sentence;
};

bool has_unwanted_preamble(const chat_reply& reply, const chat_request& request, const reply_rules& rules) {
  return rules.is_persons_words && request.schema.empty() && has_preamble(reply.text);
}

std::optional<reply_mistake> validate(const chat_reply& reply, const chat_request& request,
                                      const reply_rules& rules) {
  const bool is_cut_off = reply.end == ending::cut_off;
  const auto fault = is_cut_off ? reply_fault::cut_off : reply_fault::unreadable;
  if (reply.text.empty() || reply.end == ending::garbled) {
    return reply_mistake{fault, reply.text.empty() ? "It is empty." : "It is not valid Unicode."};
  }
  if (reply.placeholder_kind != placeholder::no) {
    return std::nullopt;
  }
  if (rules.is_persons_words && is_out_of_role(reply.text)) {
    return reply_mistake{reply_fault::refused, "It is not what the person whom you play would say."};
  }
  auto sentence = rules.validate ? rules.validate(reply) : "";
  if (has_unwanted_preamble(reply, request, rules)) {
    return reply_mistake{reply_fault::unreadable,
                         "It must be the person's words alone, with no introduction."};
  }
  if (is_cut_off && rules.asks_for_shorter) {
    sentence = "It was cut off, so keep it much shorter.";
  }
  if (sentence.empty()) {
    return std::nullopt;
  }
  // The server has ignored the schema, or none was sent. If the prose was cut off, a higher cap would only
  // buy more of it.
  if (!request.schema.empty() && !contains(reply.text, "{")) {
    return reply_mistake{reply_fault::unreadable,
                         fmt::format("{} It must be JSON alone, in the form {}.", sentence,
                                     outline_of(json::parse(request.schema)))};
  }
  return reply_mistake{fault, std::move(sentence)};
}

unusable_reply refusal(const chat_reply& reply) {
  return {reply_fault::refused,
          reply.text.empty() ? "The model refused." : "The model refused: " + abbreviate(reply.text, 200)};
}

unusable_reply out_of_tokens(const chat_request& request) {
  return {
      reply_fault::cut_off,
      fmt::format("The model used up max_tokens before it had a usable reply. Raise max_tokens{}, or lower "
                  "reasoning_effort.",
                  request.binding.empty() ? "" : fmt::format(" under [roles.{}]", request.binding))};
}

task<chat_reply> chat_without_reasoning(model_context& ctx, chat_request request, draw label,
                                        thinking_tag thinking) {
  auto reply = co_await ctx.chat(std::move(request), std::move(label));
  reply.text = without_reasoning(reply.text, thinking);
  co_return reply;
}

}  // namespace

chat_request message_to(std::string binding, std::string text, std::optional<double> temperature) {
  return {
      .messages = {{role::user, std::move(text)}}, .binding = std::move(binding), .temperature = temperature};
}

task<chat_reply> ask_once(model_context& ctx, chat_request request, draw label) {
  auto reply =
      co_await chat_without_reasoning(ctx, std::move(request), std::move(label), thinking_tag::reasoning);
  ctx.note_reply(reply, !reply.text.empty() && reply.end != ending::refused);
  co_return reply;
}

task<chat_reply> ask(model_context& ctx, chat_request request, draw label, reply_rules rules) {
  for (label.repair = 0;; ++label.repair) {
    auto reply = co_await chat_without_reasoning(ctx, request, label, rules.thinking);
    if (reply.end == ending::refused) {
      ctx.note_reply(reply, false);
      throw refusal(reply);
    }
    const bool is_last = label.repair == repairs_max;
    // On the last attempt, drop the preamble's line and keep the words below it.
    if (const auto line_end = reply.text.find('\n');
        is_last && line_end != std::string::npos && has_unwanted_preamble(reply, request, rules)) {
      reply.text = trimmed(reply.text.substr(line_end));
    }
    const auto mistake = validate(reply, request, rules);
    // A person's words that are cut off count as missing.
    ctx.note_reply(reply, !mistake && (!rules.is_persons_words || reply.end != ending::cut_off));
    if (!mistake) {
      co_return reply;
    }
    if (mistake->fault == reply_fault::cut_off &&
        (is_last || reply.text.empty() || !rules.asks_for_shorter)) {
      throw out_of_tokens(request);
    }
    if (is_last) {
      throw mistake->fault == reply_fault::refused
          ? refusal(reply)
          : unusable_reply{mistake->fault, fmt::format("The model's reply was unusable {} times. {}",
                                                       repairs_max + 1, mistake->sentence)};
    }
    request.is_schema_optional = false;
    if (!reply.text.empty() && reply.end != ending::garbled) {
      request.messages.push_back({role::assistant, reply.text});
      request.messages.push_back(
          {role::user,
           fmt::format("I cannot use that reply. {} Please send it again, put right.", mistake->sentence)});
    }
  }
}

task<json> ask_for_json(model_context& ctx, chat_request request, draw label, const reply_schema& schema) {
  request.schema = schema.text();
  const auto reply = co_await ask(ctx, std::move(request), std::move(label), {[&](const chat_reply& attempt) {
                                    const auto read = schema.read(attempt.text);
                                    return read ? "" : read.error();
                                  }});
  co_return schema.read(reply.text).value();
}

task<std::size_t> ask_for_label(model_context& ctx, std::string question, draw label,
                                std::vector<std::string> labels) {
  auto request = message_to("judge", std::move(question), 0);
  request.schema = to_text(closed_object({{"label", {{"type", "string"}, {"enum", labels}}}}));
  const auto reply = co_await ask(ctx, std::move(request), std::move(label), {[&](const chat_reply& attempt) {
                                    return parse_label(attempt.text, labels)
                                               ? ""
                                               : fmt::format("It must be one of: {}.", join(labels, ", "));
                                  }});
  co_return parse_label(reply.text, labels).value();
}

}  // namespace understudy::simulation
