#include "studies/persona/thoughts.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "core/text.hpp"
#include "simulation/ask.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::persona {
namespace {

/// Puts the thought on one line, and removes tags that would end it early.
std::string clean_thought(std::string thought) {
  static const RE2 tags{R"((?i)</?think(ing)?>)"};
  static const RE2 line_ends{R"(\s*\n\s*)"};
  while (RE2::GlobalReplace(&thought, tags, "") > 0) {
  }
  RE2::GlobalReplace(&thought, line_ends, " ");
  return std::string{trim(thought)};
}

bool only_repeats(std::string_view thought, const line& utterance) {
  return simulation::exact_form(thought) == simulation::exact_form(utterance.text);
}

chat_request annotator_request(const simulation::prompt_set& prompts, const speaker& person,
                               std::span<const line> lines, bool only_last) {
  auto values = person_values(person.traits, person.gender);
  values["only_last"] = only_last;
  std::vector<std::size_t> speaker_numbers;
  for (std::size_t number = 1; const auto& each : lines) {
    values["lines"].push_back({{"number", number}, {"is_own", each.is_own}, {"text", each.text}});
    if (each.is_own) {
      speaker_numbers.push_back(number);
    }
    ++number;
  }
  values["own_numbers"] = fmt::format("{}", fmt::join(speaker_numbers, ", "));
  return simulation::message_to("annotator", prompts.render("annotate", std::move(values)), std::nullopt);
}

/// Asks for all the thoughts in one call. Nothing if no reply had the right format.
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

task<std::string> annotate_last_line(simulation::context& ctx, const simulation::prompt_set& prompts,
                                     const speaker& person, std::span<const line> lines) {
  const auto reply = co_await simulation::ask(
      ctx, annotator_request(prompts, person, lines, true), {"think", static_cast<int>(lines.size())},
      {.validate =
           [&](const chat_reply& attempt) {
             return lone_thought_in(attempt, lines).empty() ? "It must be a thought, not what is said." : "";
           },
       .is_persons_words = true,
       .thinking = simulation::thinking_tag::content});
  co_return lone_thought_in(reply, lines);
}

}  // namespace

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

std::string annotation_id(const speaker& person, const std::string& dialogue_id) {
  return fmt::format("{}/annotate/{}", person.slug, dialogue_id);
}

task<> annotate(simulation::context& ctx, const simulation::prompt_set& prompts, const speaker& person,
                std::string dialogue_id) {
  const auto lines = person.load(ctx, dialogue_id);
  auto thoughts = co_await annotate_dialogue(ctx, prompts, person, lines);
  const bool one_by_one = !thoughts;
  std::vector<std::size_t> speaker_places;
  std::vector<task<std::string>> single_calls;
  for (std::size_t place = 0; place < lines.size(); ++place) {
    if (lines[place].is_own) {
      speaker_places.push_back(place);
      single_calls.push_back(annotate_last_line(ctx, prompts, person, std::span{lines}.first(place + 1)));
    }
  }
  if (one_by_one) {
    thoughts = co_await when_all(std::move(single_calls));
  }
  for (std::size_t i = 0; i < speaker_places.size(); ++i) {
    ctx.emit_to(thoughts_file, thought_row{person.id, dialogue_id, speaker_places[i] + 1, thoughts->at(i),
                                           lines[speaker_places[i]].text, one_by_one});
  }
  ctx.set_result(*thoughts);
}

dialogue load_annotated(simulation::context& ctx, const speaker& person, const std::string& dialogue_id) {
  const auto thoughts = ctx.result_of(annotation_id(person, dialogue_id));
  if (thoughts.is_null()) {
    throw simulation::unit_failure{
        "A dialogue that it needs has no thoughts, because its annotation failed."};
  }
  auto lines = person.load(ctx, dialogue_id);
  for (auto next = thoughts.begin(); auto& each : lines) {
    each.thought = each.is_own ? to_display_string(*next++) : "";
  }
  return lines;
}

}  // namespace understudy::persona
