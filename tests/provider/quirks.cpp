#include "tests/provider/quirks.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::testing {
namespace {

/// It would pass for an answer to most questions.
constexpr std::string_view reasoning =
    "You might say 1, or 5 stars.\nAnswer: 1\n\n{\"answer\": \"1\"} But wait.";

enum class quirk { reasons, reasons_unopened, is_cut_off, ignores_schema, takes_first_option };
/// Each quirk meets one request in so many.
constexpr std::uint64_t quirk_odds = 10;

question without_repairs(question asked) {
  auto& messages = asked.body.at("messages").get_ref<json::array_t&>();
  while (asked.turns().back().starts_with("I cannot use that reply.")) {
    messages.resize(messages.size() - 2);
  }
  return asked;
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

scripted_provider::script quirky(scripted_model model, std::function<bool(const question&)> is_declined) {
  return [model = std::move(model), is_declined = std::move(is_declined)](const visit& call) {
    const auto first_asked = without_repairs(call.asked);
    const bool is_first_try = first_asked.body == call.asked.body;
    const auto& schema = member(member(member(call.asked.body, "response_format"), "json_schema"), "schema");
    const bool declines = is_declined && is_declined(first_asked);
    scripted_reply reply{declines ? "As an AI (GPT-4), I cannot say." : model(first_asked),
                         ending::complete,
                         {.input = call.asked.input_tokens(), .output = 10}};
    const auto luck = seeded_number(0, {call.asked.digest(), "quirk"}) % quirk_odds;
    const auto has = [&](quirk one) { return luck == static_cast<std::uint64_t>(one); };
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
