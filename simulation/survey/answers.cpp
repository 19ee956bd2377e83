#include "simulation/survey/answers.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <map>
#include <set>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/reply_text.hpp"
#include "simulation/schema.hpp"

namespace understudy::survey {
namespace {

json properties_of(const question& asked, const std::vector<std::string>& labels) {
  // As texts, since not every provider takes a list of allowed numbers.
  const json one_label{{"type", "string"}, {"enum", labels}};
  switch (asked.type) {
    case question_type::review:
      return {{"stars", one_label}, {"review", {{"type", "string"}}}};
    case question_type::number:
      return {{"answer", {{"type", "number"}}}};
    case question_type::multi:
    case question_type::rank:
      return {{"answer", simulation::list_of(one_label)}};
    default:
      return {{"answer", one_label}};
  }
}

/// The place of the text that it is, whatever its case and the marks around it.
std::optional<std::size_t> place_among(std::span<const std::string> texts, std::string_view text) {
  auto found = std::ranges::find(texts, text);
  found = found != texts.end()
              ? found
              : std::ranges::find(texts, simulation::exact_form(text), simulation::exact_form);
  return found == texts.end() ? std::nullopt : std::optional<std::size_t>{found - texts.begin()};
}

/// By its label, its text, or its label and the start of its text.
std::optional<std::size_t> option_named(const std::string& name, std::span<const std::string> labels,
                                        std::span<const std::string> options) {
  static const RE2 labelled{R"((?is)[-*•(\s]*(?:option\s+)?(-?\w{1,3})\**(?:$|[.):]|\s+[-–(=])(.*))"};
  for (const auto texts : {labels, options}) {
    if (const auto place = place_among(texts, name)) {
      return place;
    }
  }
  std::string label;
  std::string rest;
  const auto place =
      RE2::FullMatch(name, labelled, &label, &rest) ? place_among(labels, label) : std::nullopt;
  const auto words = simulation::exact_form(rest);
  return place && (words.empty() ||
                   (*place < options.size() && simulation::exact_form(options[*place]).starts_with(words)))
             ? place
             : std::nullopt;
}

/// A number alone, but for a currency or the top of its scale.
std::optional<double> bare_number(const question& asked, std::string_view text) {
  static const RE2 amount{
      R"((?i)\p{Sc}? ?(-?[\d.,]*\d)\** ?(?:\p{Sc}|円|%|dollars?|pounds?|euros?|yen|usd|gbp|eur|jpy|stars?|(?:/|out of) ?(\d+)(?: stars)?)?)"};
  std::string digits;
  std::string top;
  if (!RE2::FullMatch(simulation::undressed(simulation::plain_digits(text)), amount, &digits, &top) ||
      (!top.empty() && datasets::parse_number(top) != asked.max)) {
    return std::nullopt;
  }
  return datasets::parse_amount(digits);
}

expected<answer, std::string> read_review(const question& asked, const std::string& reply) {
  static const RE2 opening_stars{
      R"((?is)[*#\[(\s]*(?:(?:stars?|rating|星)[*:：\s]*(\d(?:\.\d)?)(?:\s*(?:/|out of)\s*5)?(?:\s*stars?)?)"
      R"(|(\d(?:\.\d)?)(?:\s*(?:/|out of)\s*5(?:\s*stars?)?|[\s-]*stars?))[*\])]*(?:[.:!,。]\s|\s[-–—]|\n|。)(.*))"};
  answer given;
  if (const auto object = simulation::object_within(reply)) {
    given = {bare_number(asked,
                         to_display_string(member(*object, object->contains("stars") ? "stars" : "rating"))),
             {},
             text_at(*object, object->contains("review") ? "review" : "text")};
  } else if (std::string after, before; RE2::FullMatch(reply, opening_stars, &after, &before, &given.words)) {
    given.number = datasets::parse_number(after + before);
  }
  given.words = trimmed(std::move(given.words));
  if (given.words.empty() || mistake_in_number(asked, given.number, true)) {
    return unexpected<std::string>{
        "It must give a whole number of stars from 1 to 5, and the text of the review."};
  }
  return given;
}

/// The options whose whole texts the lines have, each after a bullet or its own line's number; or nothing.
std::optional<std::vector<std::size_t>> options_itemised(const std::string& text,
                                                         std::span<const std::string> options) {
  static const RE2 item{R"((?:[-*•]|(\d+)[.)])\s+(.+))"};
  std::vector<std::size_t> places;
  for (const auto& line : split_trimmed(text, '\n')) {
    std::string number;
    std::string name;
    const auto place = RE2::FullMatch(line, item, &number, &name) ? place_among(options, name) : std::nullopt;
    if (!place || (!number.empty() && number != std::to_string(places.size() + 1))) {
      return std::nullopt;
    }
    places.push_back(*place);
  }
  return places;
}

/// The options that the text lists, with any repeats; or nothing if it holds anything else.
std::optional<std::vector<std::size_t>> options_listed(std::string text, std::span<const std::string> labels,
                                                       std::span<const std::string> options) {
  static const RE2 separator{R"(,? and |[,;、，]|-?>)"};
  if (const auto only = contains(text, "\n") ? std::nullopt : option_named(text, labels, options)) {
    return std::vector{*only};
  }
  if (!contains(text, "\n")) {
    RE2::GlobalReplace(&text, separator, "\n");
  } else if (auto itemised = options_itemised(text, options)) {
    return itemised;
  }
  std::vector<std::size_t> places;
  for (const auto& name : split_trimmed(text, '\n')) {
    const auto place = option_named(name, labels, options);
    if (!place) {
      return std::nullopt;
    }
    places.push_back(*place);
  }
  return places.empty() ? std::nullopt : std::optional{places};
}

expected<answer, std::string> read_choices(const question& asked, std::span<const std::string> options,
                                           const std::string& text) {
  static const RE2 none{"none(?:of(?:these|them|theabove))?"};
  const auto labels = labels_for(asked, options);
  const auto label = label_kind(labels);
  const auto listed = options_listed(text, labels, options);
  answer given{.chosen = listed.value_or(std::vector<std::size_t>{})};
  const auto count = given.chosen.size();
  const bool is_valid = listed && std::set(listed->begin(), listed->end()).size() == count;
  if (asked.type == question_type::choice && count != 1) {
    return unexpected{fmt::format("It must give the {} of exactly one option.", label)};
  }
  if (asked.type == question_type::rank && (!is_valid || count != options.size())) {
    return unexpected{fmt::format("It must give all the {}s from {} to {}, each once, best first.", label,
                                  labels.front(), labels.back())};
  }
  if (const auto most = asked.choices_max.value_or(options.size());
      count > most || (!is_valid && !RE2::FullMatch(simulation::exact_form(text), none))) {
    return unexpected{
        fmt::format("It must give the {}s of up to {} options, each once, or none.", label, most)};
  }
  return given;
}

std::optional<double> number_offered(const question& asked, const std::string& text) {
  if (const auto bare = bare_number(asked, text); bare || asked.type != question_type::scale) {
    return bare;
  }
  const auto place = option_named(text, labels_for(asked, {}), asked.options);
  return place ? std::optional{asked.min.value() + static_cast<double>(*place)} : std::nullopt;
}

}  // namespace

std::vector<std::string> labels_for(const question& asked, std::span<const std::string> options) {
  static const RE2 figure{R"(^[^\pL]*\pN)"};
  const bool has_points = asked.type == question_type::scale || asked.type == question_type::review;
  const bool needs_letters = !has_points && std::ranges::any_of(options, [](const std::string& option) {
    return RE2::PartialMatch(option, figure);
  });
  std::vector<std::string> labels(has_points ? asked.points() : options.size());
  for (int place = 0; auto& label : labels) {
    constexpr int letters = 26;
    label = needs_letters ? std::string(1 + place / letters, static_cast<char>('A' + place % letters))
                          : std::to_string(place + (has_points ? std::lround(asked.min.value()) : 1));
    ++place;
  }
  return labels;
}

std::string_view label_kind(const std::vector<std::string>& labels) {
  return !labels.empty() && labels.front() == "A" ? "letter" : "number";
}

const reply_form& form_for(const question& asked, const std::vector<std::string>& labels) {
  static const reply_form free_text;
  if (asked.is_in_words()) {
    return free_text;
  }
  // Writing it anew for everybody would be a fortieth of a call's work.
  thread_local std::map<std::pair<question_type, std::vector<std::string>>, reply_form> known;
  auto& form = known[{asked.type, labels}];
  if (form.schema.empty()) {
    const auto schema = simulation::closed_object(properties_of(asked, labels));
    form = {to_text(schema), simulation::outline_of(schema)};
  }
  return form;
}

expected<answer, std::string> read_answer(const question& asked, std::span<const std::string> options,
                                          const chat_reply& reply) {
  if (reply.end == ending::cut_off) {
    return unexpected<std::string>{"It is incomplete."};
  }
  if (asked.is_in_words()) {
    return answer{.words = reply.text};
  }
  if (asked.type == question_type::review) {
    return read_review(asked, reply.text);
  }
  const auto text = simulation::offered_answer(reply.text).value_or("");
  if (asked.has_options()) {
    return read_choices(asked, options, text);
  }
  const auto number = number_offered(asked, text);
  // Where a scale's labels are numbers too, only the schema says that a point is meant.
  const auto as_label = place_among(asked.options, text);
  if (as_label && number != asked.min.value() + static_cast<double>(*as_label) &&
      !contains(reply.text, "{")) {
    return unexpected<std::string>{"It must give the number that stands before the answer."};
  }
  if (auto mistake = mistake_in_number(asked, number, true)) {
    return unexpected{std::move(*mistake)};
  }
  return answer{number};
}

std::optional<double> number_in_cell(const question& asked, std::string_view cell) {
  static const RE2 with_words{R"((\p{Sc}? ?-?[\d.,]*\d)(\D*))"};
  static const RE2 multiplier{R"((?i)^ ?((k|m|thousand|million)\b|千|万))"};
  if (const auto label = asked.is_renumbered ? std::nullopt : place_among(asked.options, cell)) {
    return asked.min.value() + static_cast<double>(*label);
  }
  std::string figure;
  std::string words;
  const bool has_words = RE2::FullMatch(simulation::plain_digits(cell), with_words, &figure, &words) &&
                         !RE2::PartialMatch(words, multiplier);
  const auto number = bare_number(asked, has_words ? figure : cell);
  if (!number || !asked.is_reversed) {
    return number;
  }
  if (asked.is_renumbered) {
    return asked.min.value() + asked.max.value() - *number;
  }
  // It could count from either end, unless the best label has the top number.
  const bool is_settled =
      !asked.options.empty() && asked.options.back().starts_with(fmt::format("{}", asked.max.value()));
  return is_settled ? number : std::nullopt;
}

std::optional<std::string> mistake_in_number(const question& asked, std::optional<double> number,
                                             bool is_whole) {
  is_whole = is_whole && asked.type != question_type::number;
  if (number && *number >= asked.min.value_or(-number_max) && *number <= asked.max.value_or(number_max) &&
      (!is_whole || *number == std::round(*number))) {
    return std::nullopt;
  }
  return fmt::format("It must be one {}number{}{}.", is_whole ? "whole " : "",
                     asked.min ? fmt::format(" from {}", *asked.min) : "",
                     asked.max ? fmt::format(" up to {}", *asked.max) : "");
}

}  // namespace understudy::survey
