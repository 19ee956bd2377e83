#include "studies/persona/thoughts.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "core/text.hpp"
#include "simulation/ask.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::persona {
namespace {

bool only_repeats(std::string_view thought, const line& utterance) {
  return simulation::exact_form(thought) == simulation::exact_form(utterance.text);
}

chat_request annotator_request(const simulation::prompt_set& prompts, const speaker& person,
                               std::span<const line> lines, bool only_last) {
  auto values = dialogue_values(person, lines);
  values["only_last"] = only_last;
  return simulation::message_to("annotator", prompts.render("annotate", std::move(values)), std::nullopt);
}

/// The first line of the reply that is neither a heading nor a line of the dialogue, or "".
std::string lone_thought_in(const chat_reply& reply, std::span<const line> lines) {
  static const RE2 label{R"(^[*\s]*(\d+[*\s]*[.:：])?\s*((You|Partner|あなた|相手)[:：])?\s*)"};
  const reply_parts parts{reply.text};
  for (auto thought : simulation::nonblank_lines(parts.thought.empty() ? parts.spoken : parts.thought)) {
    RE2::Replace(&thought, label, "");
    thought = clean_thought(std::move(thought));
    if (!thought.empty() && !thought.ends_with(':') &&
        std::ranges::none_of(lines,
                             [&](const line& utterance) { return only_repeats(thought, utterance); })) {
      return thought;
    }
  }
  return "";
}

}  // namespace

std::string clean_thought(std::string thought) {
  static const RE2 tags{R"((?i)</?think(ing)?>)"};
  static const RE2 line_ends{R"(\s*\n\s*)"};
  while (RE2::GlobalReplace(&thought, tags, "") > 0) {
  }
  RE2::GlobalReplace(&thought, line_ends, " ");
  return std::string{trim(thought)};
}

reply_parts::reply_parts(std::string_view reply) : spoken{reply} {
  // A chat template may have written the opening tag, and a cap may have cut off the closing one.
  static const RE2 unopened{R"((?is)^([^<]*)</think(?:ing)?>)"};
  static const RE2 tagged{R"((?is)<think(?:ing)?>(.*?)(?:</think(?:ing)?>|$))"};
  for (const auto* pattern : {&unopened, &tagged}) {
    for (std::string part; RE2::PartialMatch(spoken, *pattern, &part); RE2::Replace(&spoken, *pattern, "")) {
      thought += ' ' + part;
    }
  }
  thought = clean_thought(thought);
  spoken = trim(spoken);
}

std::string with_thought(const line& utterance) {
  return utterance.thought.empty()
             ? utterance.text
             : fmt::format("<thinking>{}</thinking>{}", utterance.thought, utterance.text);
}

json person_values(const datasets::trait_scores& traits, const std::string& gender) {
  json values = named_traits{traits};
  for (auto& score : values) {
    score = fmt::format("{:.1f}", score.get<double>());
  }
  values["gender"] = gender;
  return values;
}

json dialogue_values(const speaker& person, std::span<const line> lines) {
  auto values = person_values(person.traits, person.gender);
  std::vector<std::size_t> speaker_numbers;
  for (std::size_t number = 1; const auto& each : lines) {
    values["lines"].push_back(
        {{"number", number}, {"is_own", each.is_own}, {"text", each.text}, {"thought", each.thought}});
    if (each.is_own) {
      speaker_numbers.push_back(number);
    }
    ++number;
  }
  values["own_numbers"] = fmt::format("{}", fmt::join(speaker_numbers, ", "));
  return values;
}

expected<std::vector<std::string>, std::string> thoughts_in(std::string_view reply, const dialogue& lines) {
  static const RE2 numbered{R"([-*#\[\s]*(\d{1,6})[*\]\s]*(?:[:.)]|：)\**\s*(.*))"};
  static const RE2 spoken_label{R"(^(You|Partner|あなた|相手)\s*(:|：))"};
  std::map<std::size_t, std::vector<std::string>> by_number;
  for (const auto& text : simulation::nonblank_lines(reply)) {
    std::size_t number = 0;
    if (std::string thought; RE2::FullMatch(text, numbered, &number, &thought)) {
      by_number[number].push_back(clean_thought(thought));
    }
  }
  std::vector<std::string> thoughts;
  for (std::size_t number = 1; number <= lines.size(); ++number) {
    const auto written = std::exchange(by_number[number], {});
    const auto& utterance = lines[number - 1];
    if (written.size() != (utterance.is_own ? 1 : 0)) {
      return unexpected{fmt::format("Line {} needs {} thought, and has {}.", number,
                                    utterance.is_own ? "one" : "no", written.size())};
    }
    if (utterance.is_own && (written[0].empty() || only_repeats(written[0], utterance) ||
                             RE2::PartialMatch(written[0], spoken_label))) {
      return unexpected{fmt::format("For line {}, write a thought and not what is said.", number)};
    }
    thoughts.insert(thoughts.end(), written.begin(), written.end());
  }
  return thoughts;
}

task<std::optional<std::vector<std::string>>> annotate_dialogue(simulation::context& ctx,
                                                                const simulation::prompt_set& prompts,
                                                                const speaker& person,
                                                                const dialogue& lines) try {
  const auto reply =
      co_await simulation::ask(ctx, annotator_request(prompts, person, lines, false), {"annotate"},
                               {.validate =
                                    [&](const chat_reply& attempt) {
                                      const auto thoughts = thoughts_in(attempt.text, lines);
                                      if (attempt.end == ending::cut_off) {
                                        return std::string{"It is incomplete."};
                                      }
                                      return thoughts ? "" : thoughts.error();
                                    },
                                .thinking = simulation::thinking_tag::content});
  if (reply.placeholder_kind != placeholder::no) {
    const auto count = std::ranges::count(lines, true, &line::is_own);
    co_return std::vector(count, reply.text.substr(0, reply.text.size() / count + 1));
  }
  co_return thoughts_in(reply.text, lines).value();
} catch (const simulation::unit_failure&) {
  co_return std::nullopt;
}

task<std::string> annotate_last_line(simulation::context& ctx, const simulation::prompt_set& prompts,
                                     const speaker& person, std::span<const line> lines,
                                     std::optional<verdict> fault) {
  auto request = annotator_request(prompts, person, lines, true);
  if (fault) {
    request.messages.push_back({role::assistant, lines.back().thought});
    request.messages.push_back({role::user, prompts.render("rewrite", {{verdict_names[*fault], true}})});
  }
  const auto reply = co_await simulation::ask(
      ctx, std::move(request), {fault ? "rewrite" : "think", static_cast<int>(lines.size())},
      {.validate =
           [&](const chat_reply& attempt) {
             return lone_thought_in(attempt, lines).empty() ? "It must be a thought, not what is said." : "";
           },
       .is_persons_words = true,
       .thinking = simulation::thinking_tag::content});
  co_return lone_thought_in(reply, lines);
}

}  // namespace understudy::persona
