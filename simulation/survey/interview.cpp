#include "simulation/survey/interview.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "simulation/ask.hpp"
#include "simulation/survey/answers.hpp"
#include "simulation/survey/materials.hpp"

namespace understudy::survey {
namespace {

/// An option as an earlier answer quotes it.
constexpr std::size_t recalled_option_bytes_max = 120;

/// Stands in for a reply that an estimate made up.
answer made_up_answer(const question& asked, std::string words) {
  return {asked.min.value_or(asked.max.value_or(0)), {0}, std::move(words)};
}

response row_of(const question& asked, const std::vector<std::string>& options, const answer& given) {
  response row{asked.id, given.words};
  if (asked.is_open()) {
    row.text = given.words;
  }
  if (asked.has_options()) {
    auto chosen = json::array();
    for (const auto place : given.chosen) {
      chosen.push_back(options[place]);
    }
    row.answer = asked.type == question_type::choice ? chosen.front() : chosen;
  } else if (!asked.is_in_words()) {
    row.value = given.number.value();
    const auto value = row.value_as_json();
    row.answer = asked.type == question_type::review ? json{{"stars", value}, {"text", given.words}} : value;
  }
  return row;
}

}  // namespace

stimulus present(const simulation::prompt_set& prompts, const stimulus& about) {
  try {
    return {about.id,
            prompts.render("concept", {{"text", about.text}, {"details", named_values(about.details)}})};
  } catch (const simulation::unit_failure& empty) {
    throw simulation::unit_failure{
        fmt::format("{} Make it show something of the concept \"{}\".", empty.what(), about.id)};
  }
}

exhibits exhibit(std::vector<stimulus> presented) {
  return std::make_shared<const std::vector<stimulus>>(std::move(presented));
}

task<response> interview::ask(simulation::context& ctx, const question& asked) {
  const auto options = ballot_for(asked);
  auto conversation = with_question(asked, options);
  auto request = conversation;
  request.schema = form_for(asked, options.labels).schema;
  std::optional<answer> given;
  const auto mistake_in = [&](const chat_reply& offered) {
    auto read = read_answer(asked, options.texts, offered);
    given = read ? std::optional{std::move(*read)} : std::nullopt;
    return read ? "" : read.error();
  };
  const auto step = name_ + '/' + asked.id;
  const auto reply = co_await simulation::ask(
      ctx, std::move(request), {step},
      {.mistake_in = mistake_in, .is_persons_words = true, .asks_for_shorter = true});
  made_up_ = reply.placeholder_kind;
  if (made_up_ != placeholder::no) {
    given = made_up_answer(asked, reply.text);
  }
  auto row = row_of(asked, options.names, given.value());
  if (!asked.anchors.empty()) {
    const auto& rater = host_.raters.at(asked.id);
    if (rater.can_rate()) {
      co_await rater.rate(ctx, row, {step + "/rating"});
    } else {
      auto aside = *this;
      const auto direct = co_await aside.ask(ctx, rater.plain_scale());
      rater.set_point(row, std::llround(direct.value.value()), "respondent");
    }
  }
  remember(std::move(conversation), asked, options, row);
  co_return row;
}

void interview::recall(const question& asked, const response& row) {
  const auto options = ballot_for(asked);
  remember(with_question(asked, options), asked, options, row);
}

// One person meets a question's options in one order, whatever the concept, and the concepts in one order.
interview::ballot interview::ballot_for(const question& asked) const {
  const auto names = options_of(asked, *about_);
  std::vector<std::size_t> order(names.size() - (asked.none.empty() ? 0 : 1));
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > 1 && asked.shuffles && asked.type != question_type::scale) {
    seeded_rng{host_.given.seed, {"options", name_, asked.across_concepts ? "" : asked.id}}.shuffle(order);
  }
  ballot shown;
  for (const auto place : order) {
    shown.names.push_back(names[place]);
    shown.texts.push_back(asked.across_concepts ? about_->at(place).text : names[place]);
  }
  if (!asked.none.empty()) {
    shown.names.push_back(asked.none);
    shown.texts.push_back(asked.none);
  }
  shown.labels = labels_for(asked, shown.texts);
  return shown;
}

chat_request interview::with_question(const question& asked, const ballot& options) const {
  json values;
  values["text"] = asked.text;
  const bool is_first = !has_begun_;
  const bool lists_options = !asked.is_in_words() || (is_first && asked.across_concepts);
  if (is_first && !asked.across_concepts) {
    values["concept"] = about_->front().text;
  }
  values[fmt::format("wants_{}", asked.is_in_words() ? "words" : question_type_names[asked.type])] = true;
  for (const auto& [name, limit] :
       {std::pair{"min", asked.min}, {"max", asked.max}, {"max_choices", asked.choices_max}}) {
    values[name] = limit ? fmt::format("{}", *limit) : "";
  }
  for (std::size_t place = 0; lists_options && place < options.texts.size(); ++place) {
    values["options"].push_back({{"number", options.labels[place]}, {"option", options.texts[place]}});
  }
  values["label"] = label_kind(options.labels);
  values["json_form"] = form_for(asked, options.labels).outline;
  auto text = host_.given.prompts.render("question", std::move(values));
  auto request = talk_;
  if (auto& last = request.messages.back(); last.speaker == role::user) {
    last.text += "\n\n" + text;
  } else {
    request.messages.push_back({role::user, std::move(text)});
  }
  return request;
}

// In plain words, since a model that had seen itself write JSON would go on with it.
void interview::remember(chat_request request, const question& asked, const ballot& options,
                         const response& row) {
  if (!row.has_answer()) {
    return;
  }
  talk_ = std::move(request);
  has_begun_ = true;
  std::vector<std::string> lines;
  if (asked.has_options()) {
    for (const std::string name : row.answer) {
      const auto place = std::ranges::find(options.names, name) - options.names.begin();
      lines.push_back(fmt::format("{}. {}", options.labels[place],
                                  abbreviate(options.texts[place], recalled_option_bytes_max)));
    }
  } else if (!asked.is_in_words()) {
    lines.push_back(to_text(row.value_as_json()) + (asked.type == question_type::review ? "/5" : ""));
  }
  if (asked.is_open()) {
    lines.push_back(row.text.value());
  }
  talk_.messages.push_back({role::assistant, lines.empty() ? "none" : join(lines, "\n")});
}

}  // namespace understudy::survey
