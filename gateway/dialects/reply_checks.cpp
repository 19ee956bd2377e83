#include "gateway/dialects/reply_checks.hpp"

#include <re2/re2.h>

#include <bit>

#include "core/text.hpp"
#include "gateway/billing/pricing.hpp"
#include "gateway/dialects/shaping.hpp"

namespace understudy::gateway {
namespace {

/// Usage may exceed the estimate, but a report that exceeds it by this much cannot be true.
constexpr std::int64_t excess_tokens_max = 262'144;
constexpr std::int64_t token_bytes_max = 128;

/// A lower input count is a mock server's constant, not the size of a context.
constexpr std::int64_t context_tokens_min = 256;
/// No server's default context is smaller.
constexpr std::int64_t usual_context_tokens_min = 2048;

enum class byte_kind { space, letter, digit, ideograph, punctuation };

/// The kind of the character that starts with this byte of UTF-8.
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

/// A lower bound for any common tokeniser. None joins two words or more than three digits, and none averages
/// three Chinese, Japanese or Korean characters a token. Punctuation may join the next word.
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

bool is_usage_possible(const route& route, const request& request, const answer& answer) {
  const auto demand = demand_of(request, route.rules);
  const auto& usage = *answer.usage;
  // Each part is compared, since their sum could overflow.
  if (std::max({usage.input, usage.cached_input, usage.cache_write}) >
          demand.input_tokens_max + excess_tokens_max ||
      usage.output > demand.output_tokens_max + demand.uncapped_tokens_max + excess_tokens_max) {
    return false;
  }
  return std::ssize(answer.reply.text) <= token_bytes_max * usage.output &&
         answer.stated_cost.value_or(money{}) <= cost_of(usage, route.price) * 100 + money::from_usd(1);
}

/// llama.cpp's Responses route calls a reply complete even when the cap has ended it.
bool has_reached_cap_unreported(const route& route, const request& request, const answer& answer) {
  return route.uses_responses_api() && answer.reply.end == ending::complete && answer.usage &&
         !request.is_embedding() && answer.usage->output == settings_to_send(request, route.rules).max_tokens;
}

void end_at_stop(const request& request, chat_reply& reply) {
  for (const auto& text : request.stop) {
    if (const auto position = reply.text.find(text); position != std::string::npos) {
      reply.text.erase(position);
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

decoded checked_against(const route& route, const request& request, decoded outcome) {
  if (!outcome) {
    auto& fault = outcome.error();
    fault.maybe_billed =
        fault.maybe_billed || (fault.cause == fault::kind::rejected && route.provider.is_azure());
    return outcome;
  }
  if (outcome->usage && !is_usage_possible(route, request, *outcome)) {
    outcome->usage.reset();
  }
  if (was_prompt_cut(route, request, *outcome)) {
    return unexpected{fault{
        fault::kind::rejected,
        fmt::format(
            "the server read only {} tokens of a longer prompt, so its answer is not used. Give the model a "
            "longer context (for Ollama, OLLAMA_CONTEXT_LENGTH), then resume with --retry-failed",
            outcome->usage->all_input())}};
  }
  if (has_reached_cap_unreported(route, request, *outcome)) {
    outcome->reply.end = ending::cut_off;
  }
  end_at_stop(request, outcome->reply);
  return outcome;
}

bool was_prompt_cut(const route& route, const request& request, const answer& answer) {
  if (!answer.usage || !route.rules.counts_whole_prompt || request.is_embedding()) {
    return false;
  }
  const auto read = answer.usage->all_input();
  const bool fills_a_context =
      read >= usual_context_tokens_min && std::has_single_bit(static_cast<std::uint64_t>(read));
  const bool is_ollama = answer.system_fingerprint == "fp_ollama" || route.provider.name == "ollama";
  if (is_ollama && fills_a_context) {
    return true;
  }
  const bool has_other_sign = is_ollama || fills_a_context;
  if (!has_other_sign && read < context_tokens_min) {
    return false;
  }
  // Some servers only guess their counts, so without another sign half of the prompt has to be missing.
  const auto exceeds_count = [&](const auto& tokens_in) {
    std::int64_t tokens = 0;
    for (const auto& turn : request.chat.messages) {
      tokens += tokens_in(turn.text);
    }
    return tokens > (has_other_sign ? read : 2 * read);
  };
  // The length alone clears nearly every prompt, and saves reading its text.
  const auto by_length = [](std::string_view text) { return std::ssize(text) / 4; };
  return exceeds_count(by_length) &&
         exceeds_count([&](std::string_view text) { return std::min(fewest_tokens(text), by_length(text)); });
}

bool is_same_model(std::string_view requested, std::string_view named) {
  const auto plain = [](std::string_view model) { return ascii_lower(split(model, '/').back()); };
  // An alias such as gemini-flash-latest may stand for any model.
  return requested.ends_with("-latest") || plain(requested) == plain(named) ||
         plain(requested) == without_version(named) || without_version(requested) == plain(named);
}

}  // namespace understudy::gateway
