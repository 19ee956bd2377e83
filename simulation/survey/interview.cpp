#include "simulation/survey/interview.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "simulation/ask.hpp"
#include "simulation/survey/answers.hpp"
#include "simulation/survey/input_files.hpp"

namespace understudy::survey {
namespace {

/// Limits an option's text when the conversation repeats it as an earlier answer.
constexpr std::size_t recalled_option_bytes_max = 120;

/// A valid answer for a cost estimate, whose replies are placeholders.
answer placeholder_answer(const question& question, std::string words) {
  return {question.min.value_or(question.max.value_or(0)), {0}, std::move(words)};
}

response row_of(const question& question, const std::vector<std::string>& options, const answer& parsed) {
  response row{question.id, parsed.words};
  if (question.is_open()) {
    row.text = parsed.words;
  }
  if (question.has_options()) {
    auto selected = json::array();
    for (const auto index : parsed.selected) {
      selected.push_back(options[index]);
    }
    row.answer = question.type == question_type::choice ? selected.front() : selected;
  } else if (!question.is_free_text()) {
    row.value = parsed.number;
    const auto value = row.value_as_json();
    row.answer =
        question.type == question_type::review ? json{{"stars", value}, {"text", parsed.words}} : value;
  }
  return row;
}

}  // namespace

stimulus render_stimulus(const simulation::prompt_set& prompts, const stimulus& about) {
  try {
    return {about.id,
            prompts.render("concept", {{"text", about.text}, {"details", named_values(about.details)}}),
            json::object(), about.image};
  } catch (const simulation::unit_failure& empty) {
    throw simulation::unit_failure{
        fmt::format("{} Make it show something of the concept \"{}\".", empty.what(), about.id)};
  }
}

shared_stimuli share_stimuli(std::vector<stimulus> rendered) {
  return std::make_shared<const std::vector<stimulus>>(std::move(rendered));
}

task<response> interview::ask(simulation::context& ctx, const question& question) {
  const auto options = options_for(question);
  auto conversation = with_question(question, options);
  auto request = conversation;
  request.schema = form_for(question, options.labels).schema;
  std::optional<answer> parsed;
  const auto validate = [&](const chat_reply& offered) {
    auto read = read_answer(question, options.texts, offered);
    parsed = read ? std::optional{std::move(*read)} : std::nullopt;
    return read ? "" : read.error();
  };
  const auto step = name_ + '/' + question.id;
  const auto reply =
      co_await simulation::ask(ctx, std::move(request), {step},
                               {.validate = validate, .is_persons_words = true, .asks_for_shorter = true});
  placeholder_kind_ = reply.placeholder_kind;
  if (placeholder_kind_ != placeholder::no) {
    parsed = placeholder_answer(question, reply.text);
  }
  auto row = row_of(question, options.names, parsed.value());
  if (!question.anchors.empty()) {
    const auto& rater = state_.raters.at(question.id);
    if (rater.can_rate()) {
      co_await rater.rate(ctx, row, {step + "/rating"});
    } else {
      auto side_interview = *this;
      const auto direct = co_await side_interview.ask(ctx, rater.plain_scale());
      rater.set_point(row, std::llround(direct.value.value()), "respondent");
    }
  }
  remember(std::move(conversation), question, options, row);
  co_return row;
}

void interview::recall(const question& question, const response& row) {
  const auto options = options_for(question);
  remember(with_question(question, options), question, options, row);
}

// One person sees a question's options in the same order for every concept, and the concepts in one order.
interview::option_list interview::options_for(const question& question) const {
  const auto names = options_of(question, *stimuli_);
  std::vector<std::size_t> order(names.size() - (question.none.empty() ? 0 : 1));
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > 1 && question.shuffles && question.type != question_type::scale) {
    seeded_rng{state_.setup.seed, {"options", name_, question.across_concepts ? "" : question.id}}.shuffle(
        order);
  }
  option_list shown;
  for (const auto index : order) {
    shown.names.push_back(names[index]);
    shown.texts.push_back(question.across_concepts ? stimuli_->at(index).text : names[index]);
  }
  if (!question.none.empty()) {
    shown.names.push_back(question.none);
    shown.texts.push_back(question.none);
  }
  shown.labels = labels_for(question, shown.texts);
  return shown;
}

chat_request interview::with_question(const question& question, const option_list& options) const {
  json values;
  values["text"] = question.text;
  const bool is_first = !has_begun_;
  const bool lists_options = !question.is_free_text() || (is_first && question.across_concepts);
  if (is_first && !question.across_concepts) {
    values["concept"] = stimuli_->front().text;
  }
  values[fmt::format("wants_{}", question.is_free_text() ? "words" : question_type_names[question.type])] =
      true;
  for (const auto& [name, limit] :
       {std::pair{"min", question.min}, {"max", question.max}, {"max_choices", question.choices_max}}) {
    values[name] = limit ? fmt::format("{}", *limit) : "";
  }
  for (std::size_t index = 0; lists_options && index < options.texts.size(); ++index) {
    values["options"].push_back({{"number", options.labels[index]}, {"option", options.texts[index]}});
  }
  values["label"] = label_kind(options.labels);
  values["json_form"] = form_for(question, options.labels).outline;
  auto text = state_.setup.prompts.render("question", std::move(values));
  auto request = conversation_;
  if (auto& last = request.messages.back(); last.speaker == role::user) {
    last.text += "\n\n" + text;
  } else {
    request.messages.push_back({role::user, std::move(text)});
  }
  if (is_first && !question.across_concepts) {
    show_picture(request, stimuli_->front());
  }
  for (std::size_t index = 0; question.across_concepts && lists_options && index < stimuli_->size();
       ++index) {
    show_picture(request, *std::ranges::find(*stimuli_, options.names[index], &stimulus::id),
                 options.labels[index]);
  }
  return request;
}

// The answer is recorded as plain text, because a model that sees its own JSON keeps writing JSON.
void interview::remember(chat_request request, const question& question, const option_list& options,
                         const response& row) {
  if (!row.has_answer()) {
    return;
  }
  conversation_ = std::move(request);
  has_begun_ = true;
  std::vector<std::string> lines;
  if (question.has_options()) {
    for (const std::string name : row.answer) {
      const auto index = std::ranges::find(options.names, name) - options.names.begin();
      lines.push_back(fmt::format("{}. {}", options.labels[index],
                                  abbreviate(options.texts[index], recalled_option_bytes_max)));
    }
  } else if (!question.is_free_text()) {
    lines.push_back(to_text(row.value_as_json()) + (question.type == question_type::review ? "/5" : ""));
  }
  if (question.is_open()) {
    lines.push_back(row.text.value());
  }
  conversation_.messages.push_back({role::assistant, lines.empty() ? "none" : join(lines, "\n")});
}

}  // namespace understudy::survey
