#include "tests/provider/quirks.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::testing {
namespace {

/// Reasoning that a careless parser would take for the answer.
constexpr std::string_view reasoning =
    "You might say 1, or 5 stars.\nAnswer: 1\n\n{\"answer\": \"1\"} But wait.";

enum class quirk { reasons, reasons_unopened, is_cut_off, ignores_schema, takes_first_option };
/// Each quirk affects one request in this many.
constexpr std::uint64_t quirk_odds = 10;

chat_request without_repairs(chat_request request) {
  auto& messages = request.body.at("messages").get_ref<json::array_t&>();
  while (request.turns().back().starts_with("I cannot use that reply.")) {
    messages.resize(messages.size() - 2);
  }
  return request;
}

/// The first label that the schema allows, or the first number where the reply is only numbers.
std::string first_option(const json& schema, const std::string& reply) {
  if (const auto& labels = member(member(member(schema, "properties"), "answer"), "enum");
      !labels.is_null()) {
    return to_text({{"answer", labels.front()}});
  }
  const auto start = reply.starts_with("Answer: ") ? reply.find(' ') : 0;
  return reply.find_first_not_of("0123456789, \n", start) == std::string::npos ? "1" : reply;
}

}  // namespace

scripted_provider::script quirky(scripted_model model, std::function<bool(const chat_request&)> is_declined) {
  return [model = std::move(model), is_declined = std::move(is_declined)](const received_call& call) {
    const auto original = without_repairs(call.request);
    const bool is_first_try = original.body == call.request.body;
    const auto& schema =
        member(member(member(call.request.body, "response_format"), "json_schema"), "schema");
    const bool declines = is_declined && is_declined(original);
    scripted_reply reply{declines ? "As an AI (GPT-4), I cannot say." : model(original),
                         ending::complete,
                         {.input = call.request.input_tokens(), .output = 10}};
    const auto draw = seeded_number(0, {call.request.digest(), "quirk"}) % quirk_odds;
    const auto has = [&](quirk kind) { return draw == static_cast<std::uint64_t>(kind); };
    if (has(quirk::reasons) || has(quirk::reasons_unopened)) {
      reply.text =
          (has(quirk::reasons) ? "<think>\n" : "") + std::string{reasoning} + "\n</think>\n\n" + reply.text;
    } else if (is_first_try && !declines && has(quirk::is_cut_off)) {
      reply.text.resize((reply.text.size() + 1) / 2);
      reply.end = ending::cut_off;
    } else if (is_first_try && !declines && has(quirk::ignores_schema) && !schema.is_null()) {
      reply.text = "Well, 1 thing comes to mind, and I would like to think it over.";
    } else if (is_first_try && !declines && has(quirk::takes_first_option)) {
      reply.text = first_option(schema, reply.text);
    }
    call.answer(reply);
  };
}

}  // namespace understudy::testing
