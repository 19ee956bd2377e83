#include "llm/reply_checks.hpp"

#include <re2/re2.h>

#include <bit>

#include "core/text.hpp"
#include "llm/dialects/shaping.hpp"
#include "llm/pricing.hpp"

namespace understudy::llm {
namespace {

/// A provider may bill for more than was asked, but no model reads or writes this much more.
constexpr std::int64_t excess_tokens_max = 262'144;
constexpr std::int64_t token_bytes_max = 128;

/// A lower count is a stub's fixed figure, and no context's size.
constexpr std::int64_t context_tokens_min = 256;
/// No server's default is smaller.
constexpr std::int64_t usual_context_tokens_min = 2048;

enum class byte_kind { space, letter, digit, ideograph, punctuation };

/// Of the character that starts with this byte of UTF-8.
byte_kind kind_of_character(unsigned char first) {
  if (first >= 0x80) {
    return first >= 0xE3 && first <= 0xED ? byte_kind::ideograph : byte_kind::letter;
  }
  if (std::isalpha(first) != 0 || first == '\'') {
    return byte_kind::letter;
  }
  if (std::isdigit(first) != 0) {
    return byte_kind::digit;
  }
  return first <= ' ' ? byte_kind::space : byte_kind::punctuation;
}

/// Fewer than any common tokeniser makes of the text. None joins two words, or more than three digits, and
/// none averages three characters of Chinese, Japanese or Korean. A mark may join the word after it.
std::int64_t fewest_tokens(std::string_view text) {
  using enum byte_kind;
  std::int64_t tokens = 0;
  auto previous = space;
  int run_length = 0;
  for (const unsigned char byte : text) {
    if ((byte & 0xC0) == 0x80) {
      continue;
    }
    const auto kind = kind_of_character(byte);
    run_length = kind == previous ? run_length + 1 : 0;
    if (kind == digit || kind == ideograph) {
      tokens += run_length % 3 == 0 ? 1 : 0;
    } else if (kind != space && run_length == 0 && (kind != letter || previous != punctuation)) {
      ++tokens;
    }
    previous = kind;
  }
  return tokens;
}

bool is_usage_possible(const route& to, const request& asked, const answer& given) {
  const auto wanted = demand_of(asked, to.rules);
  const auto& usage = *given.usage;
  // Each part is compared, since their sum could overflow.
  if (std::max({usage.input, usage.cached_input, usage.cache_write}) >
          wanted.input_tokens_max + excess_tokens_max ||
      usage.output > wanted.output_tokens_max + wanted.uncapped_tokens_max + excess_tokens_max) {
    return false;
  }
  return std::ssize(given.reply.text) <= token_bytes_max * usage.output &&
         given.stated_cost.value_or(money{}) <= cost_of(usage, to.price) * 100 + money::from_usd(1);
}

/// llama.cpp's Responses route calls a reply complete even when the cap has ended it.
bool has_reached_cap_unreported(const route& to, const request& asked, const answer& given) {
  return to.uses_responses_api() && given.reply.end == ending::complete && given.usage &&
         !asked.is_embedding() && given.usage->output == settings_to_send(asked, to.rules).max_tokens;
}

void end_at_stop(const request& asked, chat_reply& reply) {
  for (const auto& text : asked.stop) {
    if (const auto place = reply.text.find(text); place != std::string::npos) {
      reply.text.erase(place);
      reply.end = reply.end == ending::cut_off ? ending::complete : reply.end;
    }
  }
}

std::string without_version(std::string_view model) {
  static const RE2 version{R"((?:[-@](?:\d{4}-\d\d-\d\d|\d{8}|\d{3,4})|[-:]latest|:(?:free|nitro|floor))$)"};
  auto name = ascii_lower(split(model, '/').back());
  RE2::Replace(&name, version, "");
  return name;
}

}  // namespace

decoded checked_against(const route& to, const request& asked, decoded outcome) {
  if (!outcome) {
    auto& met = outcome.error();
    met.maybe_billed = met.maybe_billed || (met.cause == fault::kind::rejected && to.provider.is_azure());
    return outcome;
  }
  if (outcome->usage && !is_usage_possible(to, asked, *outcome)) {
    outcome->usage.reset();
  }
  if (was_prompt_cut(to, asked, *outcome)) {
    return unexpected{fault{
        fault::kind::rejected,
        fmt::format(
            "the server read only {} tokens of a longer prompt, so its answer is not used. Give the model a "
            "longer context (for Ollama, OLLAMA_CONTEXT_LENGTH), then resume with --retry-failed",
            outcome->usage->all_input())}};
  }
  if (has_reached_cap_unreported(to, asked, *outcome)) {
    outcome->reply.end = ending::cut_off;
  }
  end_at_stop(asked, outcome->reply);
  return outcome;
}

bool was_prompt_cut(const route& to, const request& asked, const answer& given) {
  if (!given.usage || !to.rules.counts_whole_prompt || asked.is_embedding()) {
    return false;
  }
  const auto read = given.usage->all_input();
  const bool fills_a_context =
      read >= usual_context_tokens_min && std::has_single_bit(static_cast<std::uint64_t>(read));
  const bool is_ollama = given.system_fingerprint == "fp_ollama" || to.provider.name == "ollama";
  if (is_ollama && fills_a_context) {
    return true;
  }
  std::int64_t tokens = 0;
  for (const auto& turn : asked.chat.messages) {
    tokens += std::min(fewest_tokens(turn.text), std::ssize(turn.text) / 4);
  }
  // Some servers only guess their counts, so without another sign half of the prompt has to be missing.
  return is_ollama || fills_a_context ? tokens > read : read >= context_tokens_min && tokens > 2 * read;
}

bool is_same_model(std::string_view asked_for, std::string_view named) {
  const auto plain = [](std::string_view model) { return ascii_lower(split(model, '/').back()); };
  // An alias such as gemini-flash-latest may stand for any model.
  return asked_for.ends_with("-latest") || plain(asked_for) == plain(named) ||
         plain(asked_for) == without_version(named) || without_version(asked_for) == plain(named);
}

}  // namespace understudy::llm
