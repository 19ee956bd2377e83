#include "simulation/survey/answers.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/reply_text.hpp"
#include "simulation/schema.hpp"

namespace understudy::survey {
namespace {

json properties_of(const question& question, const std::vector<std::string>& labels) {
  if (question.is(question_type::sum) || question.elicit == elicitation::probabilities) {
    json amounts;
    for (const auto& label : labels) {
      amounts[label] = {{"type", question.is(question_type::sum) ? "integer" : "number"}};
    }
    return {{"answer", simulation::closed_object(amounts)}};
  }
  // As texts, since not every provider takes a list of allowed numbers.
  const json one_label{{"type", "string"}, {"enum", labels}};
  switch (question.type) {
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

/// The index of `text` in `texts`, ignoring case and surrounding punctuation.
std::optional<std::size_t> index_among(std::span<const std::string> texts, std::string_view text) {
  auto match = std::ranges::find(texts, text);
  match = match != texts.end()
              ? match
              : std::ranges::find(texts, simulation::exact_form(text), simulation::exact_form);
  // A point of a scale may have no label.
  return match == texts.end() || match->empty() ? std::nullopt
                                                : std::optional<std::size_t>{match - texts.begin()};
}

/// The index of the option that `name` gives by its label, its text, or its label and the start of its text.
std::optional<std::size_t> option_named(const std::string& name, std::span<const std::string> labels,
                                        std::span<const std::string> options) {
  static const RE2 labelled{R"((?is)[-*•(\s]*(?:option\s+)?(-?\w{1,3})\**(?:$|[.):]|\s+[-–(=])(.*))"};
  for (const auto texts : {labels, options}) {
    if (const auto index = index_among(texts, name)) {
      return index;
    }
  }
  std::string label;
  std::string rest;
  const auto index =
      RE2::FullMatch(name, labelled, &label, &rest) ? index_among(labels, label) : std::nullopt;
  const auto words = simulation::exact_form(rest);
  return index && (words.empty() ||
                   (*index < options.size() && simulation::exact_form(options[*index]).starts_with(words)))
             ? index
             : std::nullopt;
}

/// Parses a lone number, which may have a currency or the scale's maximum, as in "4/5".
std::optional<double> bare_number(const question& question, std::string_view text) {
  static const RE2 amount{
      R"((?i)\p{Sc}? ?(-?[\d.,]*\d)\** ?(?:\p{Sc}|円|%|dollars?|pounds?|euros?|yen|usd|gbp|eur|jpy|stars?|(?:/|out of) ?(\d+)(?: stars)?)?)"};
  std::string digits;
  std::string top;
  if (!RE2::FullMatch(simulation::strip_decoration(simulation::plain_digits(text)), amount, &digits, &top) ||
      (!top.empty() && datasets::parse_number(top) != question.max)) {
    return std::nullopt;
  }
  return datasets::parse_amount(digits);
}

/// A model that has answered other questions in JSON may wrap these words in it too.
expected<answer, std::string> read_words(const std::string& reply) {
  const auto object = simulation::object_within(reply).value_or(json::object());
  auto words = object.size() == 1 && member(object, "answer").is_string() ? text_at(object, "answer") : reply;
  // That is what a prompt shows in the place of an answer.
  if (trim(words) == "..." || trim(words).empty()) {
    return unexpected<std::string>{"It must be your answer, in words."};
  }
  return answer{.words = std::move(words)};
}

expected<answer, std::string> read_review(const question& question, const std::string& reply) {
  static const RE2 opening_stars{
      R"((?is)[*#\[(\s]*(?:(?:stars?|rating|星)[*:：\s]*(\d(?:\.\d)?)(?:\s*(?:/|out of)\s*5)?(?:\s*stars?)?)"
      R"(|(\d(?:\.\d)?)(?:\s*(?:/|out of)\s*5(?:\s*stars?)?|[\s-]*stars?))[*\])]*(?:[.:!,。]\s|\s[-–—]|\n|。)(.*))"};
  answer parsed;
  if (const auto object = simulation::object_within(reply)) {
    parsed = {bare_number(question,
                          to_display_string(member(*object, object->contains("stars") ? "stars" : "rating"))),
              {},
              text_at(*object, object->contains("review") ? "review" : "text")};
  } else if (std::string after, before;
             RE2::FullMatch(reply, opening_stars, &after, &before, &parsed.words)) {
    parsed.number = datasets::parse_number(after + before);
  }
  parsed.words = trimmed(std::move(parsed.words));
  if (parsed.words.empty() || number_error(question, parsed.number, true)) {
    return unexpected<std::string>{
        "It must give a whole number of stars from 1 to 5, and the text of the review."};
  }
  return parsed;
}

/// Parses a bulleted or numbered list with one option's full text on each line.
std::optional<std::vector<std::size_t>> options_itemised(const std::string& text,
                                                         std::span<const std::string> options) {
  static const RE2 item{R"((?:[-*•]|(\d+)[.)])\s+(.+))"};
  std::vector<std::size_t> indices;
  for (const auto& line : split_trimmed(text, '\n')) {
    std::string number;
    std::string name;
    const auto index = RE2::FullMatch(line, item, &number, &name) ? index_among(options, name) : std::nullopt;
    if (!index || (!number.empty() && number != std::to_string(indices.size() + 1))) {
      return std::nullopt;
    }
    indices.push_back(*index);
  }
  return indices;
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
  std::vector<std::size_t> indices;
  for (const auto& name : split_trimmed(text, '\n')) {
    const auto index = option_named(name, labels, options);
    if (!index) {
      return std::nullopt;
    }
    indices.push_back(*index);
  }
  return indices.empty() ? std::nullopt : std::optional{indices};
}

expected<answer, std::string> read_choices(const question& question, std::span<const std::string> options,
                                           const std::string& text) {
  static const RE2 none{"none(?:of(?:these|them|theabove))?"};
  const auto labels = labels_for(question, options);
  const auto label = label_kind(labels);
  const auto listed = options_listed(text, labels, options);
  answer parsed{.selected = listed.value_or(std::vector<std::size_t>{})};
  const auto count = parsed.selected.size();
  const bool is_valid = listed && std::set(listed->begin(), listed->end()).size() == count;
  if (question.type == question_type::choice && count != 1) {
    return unexpected{fmt::format("It must give the {} of exactly one option.", label)};
  }
  if (question.type == question_type::rank && (!is_valid || count != options.size())) {
    return unexpected{fmt::format("It must give all the {}s from {} to {}, each once, best first.", label,
                                  labels.front(), labels.back())};
  }
  if (const auto most = question.choices_max.value_or(options.size());
      count > most || (!is_valid && !RE2::FullMatch(simulation::exact_form(text), none))) {
    return unexpected{
        fmt::format("It must give the {}s of up to {} options, each once, or none.", label, most)};
  }
  if (!question.none.empty() && count > 1 && std::ranges::count(parsed.selected, options.size() - 1) > 0) {
    return unexpected{fmt::format("It cannot give {} together with another option.", labels.back())};
  }
  if (!question.none.empty() && count == 0) {
    parsed.selected = {options.size() - 1};
  }
  return parsed;
}

/// Parses an object with a number under each option's label or text. An option that is left out gets 0.
std::optional<std::vector<double>> amounts_in(std::span<const std::string> labels,
                                              std::span<const std::string> options,
                                              const std::string& reply) {
  const auto object = simulation::object_within(reply).value_or(json::object());
  const auto& entries = member(object, "answer").is_object() ? object.at("answer") : object;
  std::vector<double> amounts(labels.size());
  for (const auto& [name, entry] : entries.items()) {
    const auto index = option_named(name, labels, options);
    const auto amount = entry.is_number() ? entry.get<double>() : bare_number({}, to_display_string(entry));
    if (!index || !amount || *amount < 0 || amounts[*index] > 0) {
      return std::nullopt;
    }
    amounts[*index] = *amount;
  }
  return amounts;
}

expected<answer, std::string> read_sum(const question& question, std::span<const std::string> options,
                                       const std::string& reply) {
  constexpr double rounding = 1e-6;
  auto amounts = amounts_in(labels_for(question, options), options, reply).value_or(std::vector<double>{});
  const auto sum = std::reduce(amounts.begin(), amounts.end());
  if (std::abs(sum - static_cast<double>(question.total)) > rounding) {
    return unexpected{
        fmt::format("It must give each option a number, 0 or more, so that they add up to {}{}.",
                    question.total, sum > 0 ? fmt::format(" and not {:g}", sum) : "")};
  }
  return answer{.amounts = std::move(amounts)};
}

std::string letter_label(std::size_t index) {
  constexpr std::size_t letters = 26;
  // NOLINTNEXTLINE(modernize-return-braced-init-list): braces would make a string of two characters.
  return std::string(1 + index / letters, static_cast<char>('A' + index % letters));
}

std::optional<double> number_in_reply(const question& question, const std::string& text) {
  if (const auto bare = bare_number(question, text); bare || !question.is_scale()) {
    return bare;
  }
  const auto index = option_named(text, labels_for(question, {}), question.options);
  return index ? std::optional{question.min.value() + static_cast<double>(*index)} : std::nullopt;
}

}  // namespace

std::vector<std::string> labels_for(const question& question, std::span<const std::string> options) {
  static const RE2 figure{R"(^[^\pL]*\pN)"};
  const bool has_points = question.has_points();
  const bool needs_letters = !has_points && std::ranges::any_of(options, [](const std::string& option) {
    return RE2::PartialMatch(option, figure);
  });
  std::vector<std::string> labels(has_points ? question.points() : options.size());
  for (int index = 0; auto& label : labels) {
    label =
        needs_letters ? letter_label(index) : std::to_string(index + (has_points ? question.lowest() : 1));
    ++index;
  }
  return labels;
}

std::vector<std::string> outside_labels(const question& question) {
  std::vector<std::string> labels(question.missing.size());
  for (std::size_t index = 0; index < labels.size(); ++index) {
    labels[index] = letter_label(index);
  }
  return labels;
}

json page_member_schema(const question& question, const std::vector<std::string>& labels) {
  if (question.is_free_text()) {
    return {{"type", "string"}};
  }
  auto properties = properties_of(question, labels);
  return question.is(question_type::review) ? simulation::closed_object(properties) : properties.at("answer");
}

std::string_view label_kind(const std::vector<std::string>& labels) {
  return !labels.empty() && labels.front() == "A" ? "letter" : "number";
}

const reply_form& form_for(const question& question, const std::vector<std::string>& labels) {
  static const reply_form free_text;
  if (question.is_free_text()) {
    return free_text;
  }
  // Cached, because building it would be 2.5% of a call's CPU time.
  thread_local std::map<std::tuple<question_type, elicitation, std::vector<std::string>>, reply_form> forms;
  auto& form = forms[{question.type, question.elicit, labels}];
  if (form.schema.empty()) {
    const auto schema = simulation::closed_object(properties_of(question, labels));
    form = {to_text(schema), simulation::outline_of(schema)};
  }
  return form;
}

bool needs_schema(const question& question) {
  return question.is_scale() && std::ranges::any_of(question.options, [](const std::string& label) {
           return datasets::parse_number(label).has_value();
         });
}

bool takes_json_back(std::string_view reply) {
  static const RE2 correction{R"((?i)\b(actually|wait|correction|make that|on second thoughts?)\b)"};
  const auto end = reply.rfind('}');
  return end != std::string_view::npos && RE2::PartialMatch(reply.substr(end), correction);
}

expected<answer, std::string> read_answer(const question& question, std::span<const std::string> options,
                                          const chat_reply& reply) {
  if (reply.end == ending::cut_off) {
    return unexpected<std::string>{"It is incomplete."};
  }
  if (question.is_free_text()) {
    return read_words(reply.text);
  }
  if (question.type == question_type::review) {
    return read_review(question, reply.text);
  }
  if (question.is(question_type::sum)) {
    return read_sum(question, options, reply.text);
  }
  const auto text = simulation::offered_answer(reply.text).value_or("");
  if (question.has_options()) {
    return read_choices(question, options, text);
  }
  if (!question.missing.empty()) {
    if (const auto outside = option_named(text, outside_labels(question), question.missing)) {
      return answer{.selected = {*outside}};
    }
  }
  const auto number = number_in_reply(question, text);
  // A bare number may mean a numeric label. JSON means the point, since such a scale always has its schema.
  const auto as_label = index_among(question.options, text);
  if (as_label && number != question.min.value() + static_cast<double>(*as_label) &&
      !contains(reply.text, "{")) {
    return unexpected<std::string>{"It must give the number that stands before the answer."};
  }
  if (auto mistake = number_error(question, number, true)) {
    return unexpected{*mistake +
                      (question.missing.empty() ? "" : " Or it may be the letter of another option.")};
  }
  return answer{number};
}

expected<answer, std::string> read_probabilities(std::span<const std::string> labels,
                                                 std::span<const std::string> texts,
                                                 const chat_reply& reply) {
  constexpr double tolerance = 0.1 + 1e-9;
  auto amounts = amounts_in(labels, texts, reply.text).value_or(std::vector<double>{});
  const auto sum = std::reduce(amounts.begin(), amounts.end());
  if (reply.end == ending::cut_off ||
      (std::abs(sum - 1) > tolerance && std::abs(sum / 100 - 1) > tolerance)) {
    return unexpected{fmt::format("It must give a probability for each of {}, so that they add up to 1{}.",
                                  join(labels, ", "), sum > 0 ? fmt::format(" and not {:g}", sum) : "")};
  }
  std::ranges::for_each(amounts, [&](double& amount) { amount /= sum; });
  return answer{.amounts = std::move(amounts)};
}

std::optional<double> number_in_cell(const question& question, std::string_view cell) {
  static const RE2 with_words{R"((\p{Sc}? ?-?[\d.,]*\d)(\D*))"};
  static const RE2 multiplier{R"((?i)^ ?((k|m|thousand|million)\b|千|万))"};
  if (const auto label = question.is_renumbered ? std::nullopt : index_among(question.options, cell)) {
    return question.min.value() + static_cast<double>(*label);
  }
  std::string figure;
  std::string words;
  const bool has_words = RE2::FullMatch(simulation::plain_digits(cell), with_words, &figure, &words) &&
                         !RE2::PartialMatch(words, multiplier);
  const auto number = bare_number(question, has_words ? figure : cell);
  if (!number || !question.is_reversed) {
    return number;
  }
  if (question.is_renumbered) {
    return question.min.value() + question.max.value() - *number;
  }
  // It could count from either end, unless the best label has the top number.
  const bool is_settled = !question.options.empty() &&
                          question.options.back().starts_with(fmt::format("{}", question.max.value()));
  return is_settled ? number : std::nullopt;
}

std::optional<std::string> number_error(const question& question, std::optional<double> number,
                                        bool is_whole) {
  is_whole = is_whole && question.type != question_type::number;
  if (number && *number >= question.min.value_or(-number_max) &&
      *number <= question.max.value_or(number_max) && (!is_whole || *number == std::round(*number))) {
    return std::nullopt;
  }
  return fmt::format("It must be one {}number{}{}.", is_whole ? "whole " : "",
                     question.min ? fmt::format(" from {}", *question.min) : "",
                     question.max ? fmt::format(" up to {}", *question.max) : "");
}

}  // namespace understudy::survey
