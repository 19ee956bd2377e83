#include "studies/persona/thoughts.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "core/text.hpp"
#include "simulation/ask.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::persona {
namespace {

/// On one line, and without tags that would end it early.
std::string tidied(std::string thought) {
  static const RE2 tags{R"((?i)</?think(ing)?>)"};
  static const RE2 line_ends{R"(\s*\n\s*)"};
  while (RE2::GlobalReplace(&thought, tags, "") > 0) {
  }
  RE2::GlobalReplace(&thought, line_ends, " ");
  return std::string{trim(thought)};
}

bool only_repeats(std::string_view thought, const line& said) {
  return simulation::exact_form(thought) == simulation::exact_form(said.text);
}

chat_request to_annotator(const simulation::prompt_set& prompts, const speaker& who,
                          std::span<const line> lines, bool only_last) {
  auto values = describe(who);
  values["only_last"] = only_last;
  std::vector<std::size_t> own_numbers;
  for (std::size_t number = 1; const auto& each : lines) {
    values["lines"].push_back({{"number", number}, {"is_own", each.is_own}, {"text", each.text}});
    if (each.is_own) {
      own_numbers.push_back(number);
    }
    ++number;
  }
  values["own_numbers"] = fmt::format("{}", fmt::join(own_numbers, ", "));
  return simulation::message_to("annotator", prompts.render("annotate", std::move(values)), std::nullopt);
}

/// Nothing if no reply had the right shape.
task<std::optional<std::vector<std::string>>> think_all_at_once(simulation::context& ctx,
                                                                const simulation::prompt_set& prompts,
                                                                const speaker& who,
                                                                const dialogue& lines) try {
  const auto reply = co_await simulation::ask(ctx, to_annotator(prompts, who, lines, false), {"annotate"},
                                              {.mistake_in =
                                                   [&](const chat_reply& given) {
                                                     const auto read = thoughts_in(given.text, lines);
                                                     if (given.end == ending::cut_off) {
                                                       return std::string{"It is incomplete."};
                                                     }
                                                     return read ? "" : read.error();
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

/// The first line of the reply that is no heading, and no line of the dialogue; or "".
std::string lone_thought_in(const chat_reply& reply, std::span<const line> lines) {
  static const RE2 label{R"(^[*\s]*(\d+[*\s]*[.:：])?\s*((You|Partner|あなた|相手)[:：])?\s*)"};
  const voiced parts{reply.text};
  for (auto thought : simulation::filled_lines(parts.thought.empty() ? parts.spoken : parts.thought)) {
    RE2::Replace(&thought, label, "");
    thought = tidied(std::move(thought));
    if (!thought.empty() && !thought.ends_with(':') &&
        std::ranges::none_of(lines, [&](const line& said) { return only_repeats(thought, said); })) {
      return thought;
    }
  }
  return "";
}

task<std::string> think_one(simulation::context& ctx, const simulation::prompt_set& prompts,
                            const speaker& who, std::span<const line> up_to_it) {
  const auto reply = co_await simulation::ask(
      ctx, to_annotator(prompts, who, up_to_it, true), {"think", static_cast<int>(up_to_it.size())},
      {.mistake_in =
           [&](const chat_reply& given) {
             return lone_thought_in(given, up_to_it).empty() ? "It must be a thought, not what is said." : "";
           },
       .is_persons_words = true,
       .thinking = simulation::thinking_tag::content});
  co_return lone_thought_in(reply, up_to_it);
}

}  // namespace

voiced::voiced(std::string_view reply) : spoken{reply} {
  // A chat template may have written the opening tag, and a cap may have cut off the closing one.
  static const RE2 unopened{R"((?is)^([^<]*)</think(?:ing)?>)"};
  static const RE2 tagged{R"((?is)<think(?:ing)?>(.*?)(?:</think(?:ing)?>|$))"};
  for (const auto* pattern : {&unopened, &tagged}) {
    for (std::string part; RE2::PartialMatch(spoken, *pattern, &part); RE2::Replace(&spoken, *pattern, "")) {
      thought += ' ' + part;
    }
  }
  thought = tidied(thought);
  spoken = trim(spoken);
}

std::string with_thought(const line& said) {
  return said.thought.empty() ? said.text : fmt::format("<thinking>{}</thinking>{}", said.thought, said.text);
}

json describe(const speaker& who) {
  auto values = named(who.traits);
  for (auto& score : values) {
    score = fmt::format("{:.1f}", score.get<double>());
  }
  values["gender"] = who.gender;
  return values;
}

expected<std::vector<std::string>, std::string> thoughts_in(std::string_view reply, const dialogue& lines) {
  static const RE2 numbered{R"([-*#\[\s]*(\d{1,6})[*\]\s]*(?:[:.)]|：)\**\s*(.*))"};
  static const RE2 spoken_label{R"(^(You|Partner|あなた|相手)\s*(:|：))"};
  std::map<std::size_t, std::vector<std::string>> by_number;
  for (const auto& text : simulation::filled_lines(reply)) {
    std::size_t number = 0;
    if (std::string thought; RE2::FullMatch(text, numbered, &number, &thought)) {
      by_number[number].push_back(tidied(thought));
    }
  }
  std::vector<std::string> thoughts;
  for (std::size_t number = 1; number <= lines.size(); ++number) {
    const auto given = std::exchange(by_number[number], {});
    const auto& said = lines[number - 1];
    if (given.size() != (said.is_own ? 1 : 0)) {
      return unexpected{fmt::format("Line {} needs {} thought, and has {}.", number,
                                    said.is_own ? "one" : "no", given.size())};
    }
    if (said.is_own &&
        (given[0].empty() || only_repeats(given[0], said) || RE2::PartialMatch(given[0], spoken_label))) {
      return unexpected{fmt::format("For line {}, write a thought and not what is said.", number)};
    }
    thoughts.insert(thoughts.end(), given.begin(), given.end());
  }
  return thoughts;
}

std::string annotation_id(const speaker& who, const std::string& dialogue_id) {
  return fmt::format("{}/annotate/{}", who.slug, dialogue_id);
}

task<> annotate(simulation::context& ctx, const simulation::prompt_set& prompts, const speaker& who,
                std::string dialogue_id) {
  const auto lines = who.load(ctx, dialogue_id);
  auto thoughts = co_await think_all_at_once(ctx, prompts, who, lines);
  const bool one_by_one = !thoughts;
  std::vector<std::size_t> own_places;
  std::vector<task<std::string>> singly;
  for (std::size_t place = 0; place < lines.size(); ++place) {
    if (lines[place].is_own) {
      own_places.push_back(place);
      singly.push_back(think_one(ctx, prompts, who, std::span{lines}.first(place + 1)));
    }
  }
  if (one_by_one) {
    thoughts = co_await when_all(std::move(singly));
  }
  for (std::size_t i = 0; i < own_places.size(); ++i) {
    ctx.emit_to(thoughts_file, {{"speaker", who.id},
                                {"dialogue", dialogue_id},
                                {"line", own_places[i] + 1},
                                {"thought", thoughts->at(i)},
                                {"text", lines[own_places[i]].text},
                                {"one_by_one", one_by_one}});
  }
  ctx.set_result(*thoughts);
}

dialogue load_annotated(simulation::context& ctx, const speaker& who, const std::string& dialogue_id) {
  const auto thoughts = ctx.result_of(annotation_id(who, dialogue_id));
  if (thoughts.is_null()) {
    throw simulation::unit_failure{
        "A dialogue that it needs has no thoughts, because its annotation failed."};
  }
  auto lines = who.load(ctx, dialogue_id);
  for (auto next = thoughts.begin(); auto& each : lines) {
    each.thought = each.is_own ? to_display_string(*next++) : "";
  }
  return lines;
}

}  // namespace understudy::persona
