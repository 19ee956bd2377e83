#include "studies/ask.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "studies/reply_text.hpp"

namespace understudy::studies {

chat_request message_to(std::string voice, std::string text, std::optional<double> temperature) {
  return {.messages = {{role::user, std::move(text)}}, .voice = std::move(voice), .temperature = temperature};
}

task<chat_reply> ask(context& ctx, chat_request request, draw label, reply_check mistake_in) {
  std::string mistake;
  for (label.repair = 0; label.repair <= repairs_max; ++label.repair) {
    auto reply = co_await ctx.chat(request, label);
    reply.text = trimmed(std::move(reply.text));
    if (reply.end == ending::refused) {
      throw unit_failure{reply.text.empty() ? "The model refused."
                                            : "The model refused: " + abbreviate(reply.text, 200)};
    }
    if (reply.text.empty() || reply.end == ending::garbled) {
      mistake = reply.text.empty() ? "It is empty." : "It is not valid Unicode.";
    } else if (mistake = mistake_in && reply.made_up == filler::no ? mistake_in(reply) : "";
               mistake.empty()) {
      co_return reply;
    } else {
      request.messages.push_back({role::assistant, reply.text});
      request.messages.push_back(
          {role::user, fmt::format("I cannot use that reply. {} Please send it again, put right.", mistake)});
    }
    if (reply.end == ending::cut_off) {
      throw unit_failure{fmt::format(
          "The model used up max_tokens before it had a usable reply. Raise max_tokens{}, or lower "
          "reasoning_effort.",
          request.voice.empty() ? "" : fmt::format(" under [roles.{}]", request.voice))};
    }
  }
  throw unit_failure{fmt::format("The model's reply was unusable {} times. {}", repairs_max + 1, mistake)};
}

task<json> ask_for_json(context& ctx, chat_request request, draw label, const reply_schema& schema) {
  request.schema = schema.text();
  const auto reply = co_await ask(ctx, std::move(request), std::move(label), [&](const chat_reply& given) {
    const auto read = schema.read(given.text);
    return read ? "" : read.error();
  });
  co_return schema.read(reply.text).value();
}

task<std::size_t> ask_for_label(context& ctx, std::string question, draw label,
                                std::vector<std::string> labels) {
  auto request = message_to("judge", std::move(question), 0);
  request.schema = to_text(closed_object({{"label", {{"type", "string"}, {"enum", labels}}}}));
  const auto reply = co_await ask(ctx, std::move(request), std::move(label), [&](const chat_reply& given) {
    return label_meant(given.text, labels) ? "" : fmt::format("It must be one of: {}.", join(labels, ", "));
  });
  co_return label_meant(reply.text, labels).value();
}

}  // namespace understudy::studies
