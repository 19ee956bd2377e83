#include "studies/evolve/grader.hpp"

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
constexpr std::size_t placeholder_bytes_read = 64;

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

double score_of_list(const std::string& metric, const std::vector<int>& selected,
                     const std::vector<int>& truth) {
  if (metric == "exact") {
    return selected == truth ? 1 : 0;
  }
  if (metric == "kendall") {
    return metrics::kendall_distance(selected, truth);
  }
  return metric == "f1" ? metrics::set_f1(selected, truth) : metrics::lcs_similarity(selected, truth);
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

task<std::vector<attempt>> grader::answer_and_grade(simulation::context& ctx, std::string prompt,
                                                    std::span<const example> examples,
                                                    std::string role) const {
  const auto instructions = instructions_for(std::move(prompt));
  std::vector<attempt> attempts;
  while (!examples.empty()) {
    std::vector<task<std::vector<attempt>>> calls;
    while (!examples.empty() && calls.size() < calls_at_once_max) {
      const auto size = std::min(examples.size(), settings_.questions_per_call);
      calls.push_back(ask_group(ctx, instructions, examples.first(size), role));
      examples = examples.subspan(size);
    }
    for (auto& group : co_await when_all(std::move(calls))) {
      std::ranges::move(group, std::back_inserter(attempts));
    }
  }
  co_return attempts;
}

std::string grader::instructions_for(std::string prompt) const {
  auto values = task_variables();
  values["prompt"] = std::move(prompt);
  return prompts_.render("answer", std::move(values));
}

std::string grader::questions_text(json questions) const {
  auto values = task_variables();
  values["questions"] = std::move(questions);
  return prompts_.render("question", std::move(values));
}

variable_values grader::values_of(const example& item) const {
  auto values = item.columns;
  values["question"] = item.question;
  values["options"] = item.options.empty() ? numbered_lines(spec_.options, spec_.descriptions)
                                           : numbered_lines(item.options, {});
  return values;
}

json grader::exported_messages(const std::string& prompt) const {
  // A prompt may have spaces within its tags.
  variable_values plain_tags;
  for (const auto& name : variables_in(prompt)) {
    plain_tags[name] = tag_for(name);
  }
  const auto system = instructions_for(filled(prompt, plain_tags));
  const auto messages_for = [&](bool has_options) {
    auto questions = json::array();
    while (questions.size() < settings_.questions_per_call) {
      const auto suffix = settings_.questions_per_call > 1 ? fmt::format("_{}", questions.size() + 1) : "";
      questions.push_back({{"number", questions.size() + 1},
                           {"question", tag_for("question" + suffix)},
                           {"options", has_options ? tag_for("options" + suffix) : ""}});
    }
    // Rows with no options of their own all fill that tag alike.
    const bool fills_options = !has_options && fills_variables();
    const auto shared =
        fills_options ? variable_values{{"options", values_of({}).at("options")}} : variable_values{};
    return json::array({{{"role", "system"}, {"content", filled(system, shared)}},
                        {{"role", "user"}, {"content", questions_text(std::move(questions))}}});
  };
  json document{{"messages", messages_for(spec_.some_have_options)}};
  if (spec_.some_have_options && spec_.some_lack_options) {
    document["messages_without_options"] = messages_for(false);
  }
  return document;
}

task<std::vector<attempt>> grader::ask_group(simulation::context& ctx, const std::string& instructions,
                                             std::span<const example> group, const std::string& role) const {
  const bool is_grouped = settings_.questions_per_call > 1;
  auto questions = json::array();
  for (const auto& item : group) {
    questions.push_back({{"number", questions.size() + 1},
                         {"question", item.question},
                         {"options", numbered_lines(item.options, {})}});
  }
  const auto system = fills_variables() && contains(instructions, "{{")
                          ? filled(instructions, values_of(group.front()))
                          : instructions;
  chat_reply reply;
  std::optional<std::string> failure;
  try {
    reply = co_await simulation::ask_once(
        ctx,
        {.messages = {{role::system, system}, {role::user, questions_text(std::move(questions))}},
         .shared_messages = system == instructions ? 1U : 0U,
         .binding = role,
         .temperature = 0},
        {"answer"});
  } catch (const simulation::no_reply& error) {
    failure = error.what();
  }

  const auto text = reply.end == ending::refused ? "" : reply.text;
  const auto parts = is_grouped && reply.placeholder_kind == placeholder::no
                         ? parts_by_question(text, group.size())
                         : std::vector(group.size(), text);
  std::vector<task<attempt>> gradings;
  for (std::size_t i = 0; i < group.size(); ++i) {
    const bool is_last_written = i + 1 == group.size() || parts[i + 1].empty();
    gradings.push_back(grade(ctx, group[i],
                             {.text = parts[i],
                              .cut_off = reply.end == ending::cut_off && is_last_written,
                              .placeholder_kind = reply.placeholder_kind,
                              .failure = failure}));
  }
  co_return co_await when_all(std::move(gradings));
}

json grader::extract_answer(const example& item, const attempt& result) const {
  // A dry run's reply is as long as `max_tokens` allows, and holds no answer that is worth a search.
  const auto text = result.placeholder_kind == placeholder::no
                        ? result.text
                        : result.text.substr(0, placeholder_bytes_read);
  // A reply that was cut off before its final answer has none. Free text is still scored as it stands.
  const bool needs_value = spec_.has_options || spec_.metric == "number" || spec_.metric == "exact";
  if (result.cut_off && needs_value && !simulation::marked_answer(text)) {
    return nullptr;
  }
  if (spec_.has_options) {
    const auto selected = selected_options(text, spec_.options_of(item));
    return selected ? json(*selected) : json();
  }
  if (spec_.metric == "number") {
    const auto number = simulation::stated_number(text);
    return number ? json(*number) : json();
  }
  const auto answer = spec_.metric == "exact" ? simulation::marked_answer(text).value_or(text) : text;
  return answer.empty() ? json() : json(answer);
}

task<attempt> grader::grade(simulation::context& ctx, const example& item, attempt result) const {
  result.predicted = extract_answer(item, result);
  for (const auto& metric : spec_.metrics()) {
    if (item.answer.is_null() && needs_true_answer(metric)) {
      continue;
    }
    result.scores[metric] = worst_score(metric);
    try {
      if (!result.predicted.is_null()) {
        const auto score = co_await score_of(ctx, metric, item, result);
        result.scores[metric] = score;
      }
    } catch (const simulation::unit_failure& error) {
      result.failure = error.what();
    }
  }
  result.fitness = result.scores.empty() ? 0 : fitness_of(result.scores, spec_.metric);
  co_return result;
}

task<double> grader::score_of(simulation::context& ctx, const std::string& metric, const example& item,
                              attempt& result) const {
  if (!needs_true_answer(metric)) {
    const auto verdict =
        co_await (metric == "judge" ? ask_judge(ctx, item, result) : ask_command(ctx, item, result));
    result.feedback = text_at(verdict, "feedback");
    co_return verdict.is_null() ? 0 : verdict.at("score").get<double>();
  }
  if (spec_.has_options) {
    co_return score_of_list(metric, result.predicted, item.answer);
  }
  // Where there are several right answers, the best score counts.
  std::vector<double> scores;
  for (const auto& truth : truth_of(item)) {
    if (metric == "number") {
      const double number = truth;
      scores.push_back(
          std::abs(result.predicted.get<double>() - number) <= 1e-9 * std::max(1.0, std::abs(number)) ? 1
                                                                                                      : 0);
    } else if (metric == "exact") {
      scores.push_back(is_exact(to_display_string(result.predicted), to_display_string(truth)) ? 1 : 0);
    } else {
      scores.push_back((co_await score_by(ctx, settings_.scoring, metric, {result.text}, truth)).front());
    }
  }
  co_return std::ranges::max(scores);
}

task<json> grader::ask_judge(simulation::context& ctx, const example& item, const attempt& result) const {
  static const simulation::reply_schema verdict_schema{simulation::closed_object(
      {{"feedback", {{"type", "string"}}},
       {"score", {{"type", "integer"}, {"enum", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}}}})};
  // A judge reads the columns of every prompt of a sweep, so that it marks all alike.
  auto values = example_variables(item);
  values["columns"] = named_values(json(item.columns));
  values.update({{"rubric", settings_.rubric},
                 {"reply", result.text},
                 {"all_options", task_variables().at("all_options")}});
  auto verdict = co_await ask_for_json(
      ctx, simulation::message_to("judge", prompts_.render("judge", values), 0), {"judge"}, verdict_schema);
  verdict["score"] = verdict.at("score").get<double>() / judge_score_max;
  co_return verdict;
}

task<json> grader::ask_command(simulation::context& ctx, const example& item, const attempt& result) const {
  const auto input = command_input(item, result);
  const auto& command = settings_.command.value();
  return ctx.job(command.digest() + to_text(input), [command, input] {
    auto verdict = command.score(input);
    if (!verdict) {
      throw simulation::no_reply{verdict.error()};
    }
    return std::move(*verdict);
  });
}

json grader::task_variables() const {
  std::vector<std::string> tags;
  std::ranges::transform(variables_, std::back_inserter(tags), tag_for);
  json values{{"description", settings_.description},
              {"all_options", numbered_lines(spec_.options, spec_.descriptions)},
              {"wants_options", spec_.has_options},
              {"wants_number", spec_.metric == "number"},
              {"wants_exact", spec_.metric == "exact" && !spec_.has_options},
              {"rubric", settings_.rubric},
              {"several", settings_.questions_per_call > 1}};
  // These are left out unless they apply, since the size of a minibatch depends on the length of this.
  if (!tags.empty()) {
    values["variables"] = join(tags, ", ");
  }
  if (settings_.seeks_respondent) {
    values["respondent"] = true;
  }
  return values;
}

json grader::example_variables(const example& item) const {
  std::string truth;
  if (spec_.has_options && item.answer.is_array()) {
    truth = item.answer.empty() ? "-1" : fmt::to_string(fmt::join(item.answer.get<std::vector<int>>(), ", "));
  } else if (!item.answer.is_null()) {
    truth = item.answer.front();
  }
  json values{{"question", item.question}, {"options", numbered_lines(item.options, {})}, {"truth", truth}};
  for (const auto& name : variables_) {
    if (item.columns.contains(name)) {
      values["columns"].push_back({{"name", name}, {"value", item.columns.at(name)}});
    }
  }
  return values;
}

json grader::truth_of(const example& item) const {
  if (spec_.has_options || item.answer.is_null()) {
    return item.answer;
  }
  auto truth = item.answer;
  for (auto& alternative : truth) {
    const std::string text = alternative;
    if (spec_.metric == "number") {
      alternative = simulation::stated_number(text).value();
    } else if (spec_.metric == "exact") {
      alternative = simulation::marked_answer(text).value_or(text);
    }
  }
  return truth;
}

json grader::command_input(const example& item, const attempt& result) const {
  json input{{"question", item.question},
             {"options", spec_.options_of(item)},
             {"answer", truth_of(item)},
             {"predicted", result.predicted},
             {"text", result.text}};
  if (!item.columns.empty()) {
    input["columns"] = item.columns;
  }
  return input;
}

json grader::with_option_texts(const example& item, const json& answer) const {
  if (!answer.is_array()) {
    return answer;
  }
  auto texts = json::array();
  for (const std::size_t number : answer) {
    texts.push_back(spec_.options_of(item).at(number - 1));
  }
  return texts;
}

}  // namespace understudy::evolve
