#include "studies/panel/interview.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "core/dice.hpp"
#include "core/text.hpp"
#include "studies/ask.hpp"
#include "studies/panel/answers.hpp"
#include "studies/panel/materials.hpp"

namespace understudy::panel {
namespace {

/// An option as an earlier answer quotes it.
constexpr std::size_t recalled_option_bytes_max = 120;

/// A whole number is written without a point.
json plain_number(double number) {
  return number == std::round(number) ? json(std::llround(number)) : json(number);
}

/// Stands in for a reply that an estimate made up.
answer made_up_answer(const question& asked, std::string words) {
  return {asked.min.value_or(asked.max.value_or(0)), {0}, std::move(words)};
}

json row_of(const question& asked, const std::vector<std::string>& options, const answer& given) {
  json row;
  row["question"] = asked.id;
  row["answer"] = given.words;
  row["value"] = nullptr;
  row["text"] = asked.is_open() ? json(given.words) : json();
  row["distribution"] = nullptr;
  row["off_topic"] = nullptr;
  if (asked.has_options()) {
    auto chosen = json::array();
    for (const auto place : given.chosen) {
      chosen.push_back(options[place]);
    }
    row["answer"] = asked.type == question_type::choice ? chosen.front() : chosen;
  } else if (!asked.is_in_words()) {
    const auto value = row["value"] = plain_number(given.number.value());
    row["answer"] =
        asked.type == question_type::review ? json{{"stars", value}, {"text", given.words}} : value;
  }
  return row;
}

}  // namespace

stimulus present(const studies::prompt_set& prompts, const stimulus& about) {
  try {
    return {about.id,
            prompts.render("concept", {{"text", about.text}, {"details", named_values(about.details)}})};
  } catch (const studies::unit_failure& empty) {
    throw studies::unit_failure{
        fmt::format("{} Make it show something of the concept \"{}\".", empty.what(), about.id)};
  }
}

exhibits exhibit(std::vector<stimulus> presented) {
  return std::make_shared<const std::vector<stimulus>>(std::move(presented));
}

task<json> interview::ask(studies::context& ctx, const question& asked) {
  const auto options = ballot_for(asked);
  put(asked, options);
  auto request = talk_;
  request.schema = schema_for(asked, options.names.size());
  std::optional<answer> given;
  const auto reply = co_await studies::ask(ctx, std::move(request), {name_ + '/' + asked.id},
                                           [&](const chat_reply& offered) {
                                             auto read = read_answer(asked, options.texts, offered);
                                             given = read ? std::optional{std::move(*read)} : std::nullopt;
                                             return read ? "" : read.error();
                                           });
  made_up_ = reply.made_up;
  if (made_up_ != filler::no) {
    given = made_up_answer(asked, reply.text);
  }
  auto row = row_of(asked, options.names, given.value());
  if (!asked.anchors.empty()) {
    row.update(co_await host_.rate(ctx, asked, reply.text));
  }
  row["cut_off"] = reply.end == ending::cut_off;
  remember(asked, options, row);
  co_return row;
}

void interview::recall(const question& asked, const json& row) {
  const auto options = ballot_for(asked);
  put(asked, options);
  remember(asked, options, row);
}

// One person meets a question's options in one order, whatever the concept, and the concepts in one order.
interview::ballot interview::ballot_for(const question& asked) const {
  const auto names = options_of(asked, *about_);
  std::vector<std::size_t> order(names.size() - (asked.none.empty() ? 0 : 1));
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > 1 && asked.shuffles && asked.type != question_type::scale) {
    dice{host_.given.seed, {"options", name_, asked.across_concepts ? "" : asked.id}}.shuffle(order);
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
  return shown;
}

void interview::put(const question& asked, const ballot& options) {
  json values;
  values["text"] = asked.text;
  const bool is_first = !std::exchange(has_begun_, true);
  const bool lists_options = !asked.is_in_words() || (is_first && asked.across_concepts);
  if (is_first && !asked.across_concepts) {
    values["concept"] = about_->front().text;
  }
  values[fmt::format("wants_{}", asked.is_in_words() ? "words" : question_type_names[asked.type])] = true;
  for (const auto& [name, limit] :
       {std::pair{"min", asked.min}, {"max", asked.max}, {"max_choices", asked.choices_max}}) {
    values[name] = limit ? fmt::format("{}", *limit) : "";
  }
  for (auto number = std::lround(asked.min.value_or(1));
       const auto& text : lists_options ? options.texts : std::vector<std::string>{}) {
    values["options"].push_back({{"number", std::to_string(number++)}, {"option", text}});
  }
  auto text = host_.given.prompts.render("question", std::move(values));
  if (auto& last = talk_.messages.back(); last.speaker == role::user) {
    last.text += "\n\n" + text;
  } else {
    talk_.messages.push_back({role::user, std::move(text)});
  }
}

// In plain words, since a model that had seen itself write JSON would go on with it.
void interview::remember(const question& asked, const ballot& options, const json& row) {
  std::vector<std::string> lines;
  if (asked.has_options()) {
    for (const std::string name : row.at("answer")) {
      const auto place = std::ranges::find(options.names, name) - options.names.begin();
      lines.push_back(
          fmt::format("{}. {}", place + 1, abbreviate(options.texts[place], recalled_option_bytes_max)));
    }
  } else if (!asked.is_in_words()) {
    lines.push_back(to_text(row.at("value")) + (asked.type == question_type::review ? "/5" : ""));
  }
  if (asked.is_open()) {
    lines.push_back(row.at("text"));
  }
  talk_.messages.push_back({role::assistant, lines.empty() ? "none" : join(lines, "\n")});
}

}  // namespace understudy::panel
