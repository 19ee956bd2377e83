#include "studies/evolve/examiner.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "metrics/ranking.hpp"
#include "simulation/ask.hpp"
#include "simulation/reply_text.hpp"
#include "studies/evolve/replies.hpp"

namespace understudy::evolve {
namespace {

constexpr std::size_t calls_at_once_max = 1024;
constexpr int judge_score_max = 10;

std::string numbered_lines(const std::vector<std::string>& options,
                           const std::vector<std::string>& descriptions) {
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < options.size(); ++i) {
    const bool is_described = i < descriptions.size() && !descriptions[i].empty();
    lines.push_back(
        fmt::format("{}. {}{}", i + 1, options[i], is_described ? " (" + descriptions[i] + ')' : ""));
  }
  return join(lines, "\n");
}

double score_of_list(const std::string& metric, const std::vector<int>& chosen,
                     const std::vector<int>& truth) {
  if (metric == "exact") {
    return chosen == truth ? 1 : 0;
  }
  if (metric == "kendall") {
    return metrics::kendall_distance(chosen, truth);
  }
  return metric == "f1" ? metrics::set_f1(chosen, truth) : metrics::lcs_similarity(chosen, truth);
}

double worst_score(const std::string& metric) {
  return metric == "kendall" ? 1 : 0;
}

/// Kendall's distance is 0 for a list that lacks or adds one option at its end. So F1 breaks its ties, and
/// only the right list has a fitness of 1.
double fitness_of(const json& scores, const std::string& metric) {
  const double score = scores.at(metric);
  return metric == "kendall" ? (1 - score) * (1 - (1 - scores.at("f1").get<double>()) / 1000)
                             : std::clamp(score, 0.0, 1.0);
}

}  // namespace

task<std::vector<attempt>> examiner::examine(simulation::context& ctx, std::string prompt,
                                             std::span<const example> examples, std::string role) const {
  auto values = briefing();
  values["prompt"] = std::move(prompt);
  const auto rules = prompts_.render("answer", std::move(values));
  std::vector<attempt> attempts;
  while (!examples.empty()) {
    std::vector<task<std::vector<attempt>>> calls;
    while (!examples.empty() && calls.size() < calls_at_once_max) {
      const auto size = std::min(examples.size(), chosen_.questions_per_call);
      calls.push_back(put(ctx, rules, examples.first(size), role));
      examples = examples.subspan(size);
    }
    for (auto& group : co_await when_all(std::move(calls))) {
      std::ranges::move(group, std::back_inserter(attempts));
    }
  }
  co_return attempts;
}

task<std::vector<attempt>> examiner::put(simulation::context& ctx, const std::string& rules,
                                         std::span<const example> group, const std::string& role) const {
  const bool are_several = chosen_.questions_per_call > 1;
  auto values = briefing();
  values["questions"] = json::array();
  for (const auto& one : group) {
    values["questions"].push_back({{"number", values["questions"].size() + 1},
                                   {"question", one.question},
                                   {"options", numbered_lines(one.options, {})}});
  }
  chat_reply reply;
  std::string failure;
  try {
    reply = co_await simulation::ask_once(
        ctx,
        {.messages = {{role::system, rules}, {role::user, prompts_.render("question", values)}},
         .shared_messages = 1,
         .binding = role,
         .temperature = 0},
        {"answer"});
  } catch (const simulation::no_reply& error) {
    failure = error.what();
  }

  const auto text = reply.end == ending::refused ? "" : reply.text;
  const auto parts = are_several && reply.made_up == placeholder::no ? parts_by_question(text, group.size())
                                                                     : std::vector(group.size(), text);
  std::vector<task<attempt>> markings;
  for (std::size_t i = 0; i < group.size(); ++i) {
    const bool is_last_written = i + 1 == group.size() || parts[i + 1].empty();
    markings.push_back(marked(ctx, group[i],
                              {.text = parts[i],
                               .cut_off = reply.end == ending::cut_off && is_last_written,
                               .made_up = reply.made_up,
                               .failure = failure}));
  }
  co_return co_await when_all(std::move(markings));
}

json examiner::answer_in(const example& one, const attempt& made) const {
  const auto& text = made.text;
  // Unfinished working holds no answer. A text that is marked as a whole gets what it is worth.
  const bool wants_value = sheet_.has_options || sheet_.metric == "number" || sheet_.metric == "exact";
  if (made.cut_off && wants_value && !simulation::marked_answer(text)) {
    return nullptr;
  }
  if (sheet_.has_options) {
    const auto chosen = chosen_options(text, sheet_.options_of(one));
    return chosen ? json(*chosen) : json();
  }
  if (sheet_.metric == "number") {
    const auto number = simulation::stated_number(text);
    return number ? json(*number) : json();
  }
  const auto answer = sheet_.metric == "exact" ? simulation::marked_answer(text).value_or(text) : text;
  return answer.empty() ? json() : json(answer);
}

task<attempt> examiner::marked(simulation::context& ctx, const example& one, attempt made) const {
  made.predicted = answer_in(one, made);
  for (const auto& metric : sheet_.metrics()) {
    if (one.answer.is_null() && metric != "judge" && metric != "command") {
      continue;
    }
    made.scores[metric] = worst_score(metric);
    try {
      if (!made.predicted.is_null()) {
        const auto score = co_await score_of(ctx, metric, one, made);
        made.scores[metric] = score;
      }
    } catch (const simulation::unit_failure& error) {
      made.failure = error.what();
    }
  }
  made.fitness = made.scores.empty() ? 0 : fitness_of(made.scores, sheet_.metric);
  co_return made;
}

task<double> examiner::score_of(simulation::context& ctx, const std::string& metric, const example& one,
                                attempt& made) const {
  if (metric == "judge" || metric == "command") {
    const auto verdict =
        co_await (metric == "judge" ? ask_judge(ctx, one, made) : ask_command(ctx, one, made));
    made.feedback = text_at(verdict, "feedback");
    co_return verdict.is_null() ? 0 : verdict.at("score").get<double>();
  }
  if (sheet_.has_options) {
    co_return score_of_list(metric, made.predicted, one.answer);
  }
  // Where there are several right answers, the nearest counts.
  std::vector<double> scores;
  for (const auto& truth : truth_of(one)) {
    if (metric == "number") {
      const double number = truth;
      scores.push_back(
          std::abs(made.predicted.get<double>() - number) <= 1e-9 * std::max(1.0, std::abs(number)) ? 1 : 0);
    } else if (metric == "exact") {
      scores.push_back(is_exact(to_display_string(made.predicted), to_display_string(truth)) ? 1 : 0);
    } else {
      scores.push_back((co_await score_by(ctx, chosen_.scoring, metric, {made.text}, truth)).front());
    }
  }
  co_return std::ranges::max(scores);
}

task<json> examiner::ask_judge(simulation::context& ctx, const example& one, const attempt& made) const {
  static const simulation::reply_schema verdict_schema{simulation::closed_object(
      {{"feedback", {{"type", "string"}}},
       {"score", {{"type", "integer"}, {"enum", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}}}})};
  auto values = shown(one);
  values.update(
      {{"rubric", chosen_.rubric}, {"reply", made.text}, {"all_options", briefing().at("all_options")}});
  auto verdict = co_await ask_for_json(
      ctx, simulation::message_to("judge", prompts_.render("judge", values), 0), {"judge"}, verdict_schema);
  verdict["score"] = verdict.at("score").get<double>() / judge_score_max;
  co_return verdict;
}

task<json> examiner::ask_command(simulation::context& ctx, const example& one, const attempt& made) const {
  const auto input = for_command(one, made);
  const auto& command = chosen_.command.value();
  return ctx.job(command.digest() + to_text(input), [command, input] {
    auto verdict = command.score(input);
    if (!verdict) {
      throw simulation::no_reply{verdict.error()};
    }
    return std::move(*verdict);
  });
}

json examiner::briefing() const {
  return {{"description", chosen_.description},
          {"all_options", numbered_lines(sheet_.options, sheet_.descriptions)},
          {"wants_options", sheet_.has_options},
          {"wants_number", sheet_.metric == "number"},
          {"wants_exact", sheet_.metric == "exact" && !sheet_.has_options},
          {"rubric", chosen_.rubric},
          {"several", chosen_.questions_per_call > 1}};
}

json examiner::shown(const example& one) const {
  std::string truth;
  if (sheet_.has_options && one.answer.is_array()) {
    truth = one.answer.empty() ? "-1" : fmt::to_string(fmt::join(one.answer.get<std::vector<int>>(), ", "));
  } else if (!one.answer.is_null()) {
    truth = one.answer.front();
  }
  return {{"question", one.question}, {"options", numbered_lines(one.options, {})}, {"truth", truth}};
}

json examiner::truth_of(const example& one) const {
  if (sheet_.has_options || one.answer.is_null()) {
    return one.answer;
  }
  auto truth = one.answer;
  for (auto& each : truth) {
    const std::string text = each;
    if (sheet_.metric == "number") {
      each = simulation::stated_number(text).value();
    } else if (sheet_.metric == "exact") {
      each = simulation::marked_answer(text).value_or(text);
    }
  }
  return truth;
}

json examiner::for_command(const example& one, const attempt& made) const {
  return {{"question", one.question},
          {"options", sheet_.options_of(one)},
          {"answer", truth_of(one)},
          {"predicted", made.predicted},
          {"text", made.text}};
}

json examiner::in_texts(const example& one, const json& answer) const {
  if (!answer.is_array()) {
    return answer;
  }
  auto texts = json::array();
  for (const std::size_t number : answer) {
    texts.push_back(sheet_.options_of(one).at(number - 1));
  }
  return texts;
}

}  // namespace understudy::evolve
