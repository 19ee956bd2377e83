#include "simulation/evolution/teacher.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "simulation/ask.hpp"
#include "simulation/refusals.hpp"

namespace understudy::evolution {
namespace {

/// Models overshoot, and words can be long.
std::size_t words_to_ask_for(std::size_t tokens_max) {
  return std::max<std::size_t>(tokens_max / 2, 1);
}

/// Strips a code fence or a template's tags that enclose the whole text, or all of it after a preamble.
std::string unwrapped(std::string_view text) {
  for (const auto& [opening, closing] : {std::pair<std::string_view, std::string_view>{"```", "```"},
                                         {"<instructions>", "</instructions>"},
                                         {"<pitch>", "</pitch>"}}) {
    auto block = text;
    if (simulation::has_preamble(text) && contains(text, opening) && contains(text, closing)) {
      block.remove_suffix(text.size() - text.rfind(closing) - closing.size());
      block.remove_prefix(std::min(text.find(opening), block.size()));
    }
    const auto start = opening == "```" ? block.find('\n') : opening.size();
    if (block.starts_with(opening) && start < block.size() &&
        block.find(closing, start) == block.size() - closing.size()) {
      text = trim(block.substr(start, block.size() - closing.size() - start));
    }
  }
  return std::string{text};
}

}  // namespace

task<std::string> teacher::write(simulation::context& ctx, std::string name, json values, draw label,
                                 double temperature) const {
  const auto words_max = words_to_ask_for(prompt_tokens_max);
  values["max_words"] = words_max;
  const auto validate = [&](const chat_reply& reply) {
    const auto text = unwrapped(reply.text);
    if (text.empty() || reply.end == ending::cut_off) {
      return std::string{"It is incomplete."};
    }
    if (simulation::has_preamble(text)) {
      return std::string{"It must be the new text alone, with no remarks before or after it."};
    }
    return approximate_tokens(text) > prompt_tokens_max
               ? fmt::format("It is too long: the limit is {} words.", words_max)
               : "";
  };
  auto request = simulation::message_to(role, prompts.render(name, std::move(values)), temperature);
  request.is_rewrite = true;
  const auto reply = co_await simulation::ask(ctx, std::move(request), std::move(label), {validate});
  co_return reply.placeholder_kind == placeholder::no ? unwrapped(reply.text)
                                                      : reply.text.substr(0, 4 * prompt_tokens_max - 3);
}

task<std::string> teacher::write_from_examples(simulation::context& ctx, std::string name, json values,
                                               json::array_t examples, draw label) const {
  for (;; examples.resize(examples.size() / 2)) {
    try {
      values["examples"] = examples;
      co_return co_await write(ctx, name, values, label);
    } catch (const simulation::no_reply&) {
      if (examples.size() <= 1) {
        throw;
      }
    }
  }
}

}  // namespace understudy::evolution
