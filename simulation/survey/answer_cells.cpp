#include "simulation/survey/answer_cells.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/list_cell.hpp"
#include "simulation/survey/answers.hpp"

namespace understudy::survey {
namespace {

/// A spreadsheet curls an apostrophe as it is typed.
std::string comparable(std::string_view text) {
  static const RE2 curly{"[‘’]"};
  auto plain = datasets::folded(text);
  RE2::GlobalReplace(&plain, curly, "'");
  return plain;
}

const std::string* find_text(std::span<const std::string> texts, std::string_view text) {
  if (texts.empty()) {
    return nullptr;
  }
  auto match = std::ranges::find(texts, text);
  match = match != texts.end() ? match : std::ranges::find(texts, comparable(text), comparable);
  return match == texts.end() ? nullptr : &*match;
}

/// What the cell stands for under the question's own `codes`, or null.
json decoded(const question& question, std::string_view cell) {
  const auto code = datasets::parse_number(cell);
  return code && question.codes.contains(*code) ? question.codes.at(*code) : json();
}

/// A number is taken for a place only if no option is a number itself.
const std::string* find_option(const question& question, std::span<const std::string> options,
                               std::string_view name) {
  if (const auto coded = decoded(question, name); coded.is_string()) {
    return find_text(options, to_display_string(coded));
  }
  const auto place = datasets::parse_number(name).value_or(0);
  const auto is_number = [](const std::string& option) { return datasets::parse_number(option).has_value(); };
  if (question.codes.empty() && !question.across_concepts && place >= 1 && place == std::round(place) &&
      place <= static_cast<double>(options.size()) && std::ranges::none_of(options, is_number)) {
    return &options[static_cast<std::size_t>(place) - 1];
  }
  return find_text(options, name);
}

/// The answer that the names give. Null unless each is an option, and their number suits the question.
json options_named(const question& question, std::span<const std::string> options,
                   const std::vector<std::string>& names) {
  auto selected = json::array();
  for (const auto& name : names) {
    const auto* option = find_option(question, options, name);
    if (option == nullptr || std::ranges::count(selected, json(*option)) > 0) {
      return nullptr;
    }
    selected.push_back(*option);
  }
  if (question.is(question_type::choice)) {
    return selected.size() == 1 ? selected.front() : json();
  }
  const bool is_whole_ranking = question.is(question_type::rank) && selected.size() == options.size();
  return question.is(question_type::multi) || is_whole_ranking ? selected : json();
}

expected<json, std::string> options_in_cell(const question& question, std::span<const std::string> options,
                                            const datasets::list_cell& cell) {
  for (const auto& names : cell.readings()) {
    if (auto selected = options_named(question, options, names); !selected.is_null()) {
      return selected;
    }
  }
  if (question.is(question_type::multi) && datasets::folded(cell.text()) == "none") {
    return json::array();
  }
  if (datasets::is_missing(cell.text())) {
    return json();
  }
  return unexpected{fmt::format(
      "\"{}\" does not answer the {} question {}. Blank the cell, give the question its codes, or use: {}.",
      abbreviate(cell.text(), 60), question_type_names[question.type], question.id,
      abbreviate(join(options, ", "), 300))};
}

expected<json, std::string> number_answer_in_cell(const question& question, const std::string& text) {
  if (const auto coded = decoded(question, text); coded.is_number()) {
    return json(coded.get<double>());
  }
  const bool is_unknown_code = !question.codes.empty() && datasets::parse_number(text);
  const auto number = is_unknown_code ? std::nullopt : number_in_cell(question, text);
  if (!number && datasets::is_missing(text)) {
    return json();
  }
  if (is_unknown_code) {
    return unexpected{fmt::format("{} is not among the codes of {}. Correct those, or blank the cell.",
                                  abbreviate(text, 60), question.id)};
  }
  if (!number && question.is_reversed) {
    return unexpected{fmt::format(
        R"("{}" is no label of the scale {}, and with best = "first" a number could count from )"
        R"(either end. Give the labels, or give the question its codes, as in codes = [1, 2, 3, 4, 5].)",
        abbreviate(text, 60), question.id)};
  }
  if (const auto mistake = number_error(question, number, false)) {
    return unexpected{fmt::format("\"{}\" does not answer the question {}. {} Or blank the cell.",
                                  abbreviate(text, 60), question.id, *mistake)};
  }
  return json(number.value());
}

expected<json, std::string> ticked_options(const question& question, std::span<const std::string> options,
                                           std::span<const std::string> cells) {
  auto selected = json::array();
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const auto is_ticked = find_option(question, options, cells[index]) == &options[index]
                               ? std::optional{true}
                               : datasets::parse_flag(datasets::is_missing(cells[index]) ? "" : cells[index]);
    if (!is_ticked) {
      return unexpected{
          fmt::format(R"("{0}" does not say whether "{1}" was chosen at {2}. Write 1 or "{1}", )"
                      "and 0 or nothing.",
                      abbreviate(cells[index], 60), options[index], question.id)};
    }
    if (*is_ticked) {
      selected.push_back(options[index]);
    }
  }
  return selected;
}

}  // namespace

expected<json, std::string> answer_in_cell(const question& question, std::span<const std::string> options,
                                           std::string_view cell) {
  const datasets::list_cell list{cell};
  const auto text = list.text();
  if (cell.empty()) {
    return json();
  }
  if (question.is(question_type::text)) {
    return json(text);
  }
  const auto coded = question.missing.empty() ? json() : decoded(question, text);
  if (const auto* outside =
          find_text(question.missing, coded.is_string() ? to_display_string(coded) : text)) {
    return json(*outside);
  }
  return question.has_options() ? options_in_cell(question, options, list)
                                : number_answer_in_cell(question, text);
}

expected<json, std::string> answer_in_cells(const question& question, std::span<const std::string> options,
                                            std::span<const std::string> cells) {
  if (std::ranges::all_of(cells, &std::string::empty)) {
    return json();
  }
  if (question.is(question_type::multi)) {
    return ticked_options(question, options, cells);
  }
  const bool is_rank = question.is(question_type::rank);
  json answer;
  double sum = 0;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const auto number =
        datasets::is_missing(cells[index]) ? 0 : datasets::parse_amount(cells[index]).value_or(-1);
    if (number < 0 ||
        (is_rank && (number != std::round(number) || number > static_cast<double>(cells.size())))) {
      return unexpected{
          fmt::format("\"{}\" is no {} of an option of {}. Correct it, or blank the question's cells.",
                      abbreviate(cells[index], 60), is_rank ? "rank" : "amount", question.id)};
    }
    sum += number;
    if (!is_rank) {
      answer[options[index]] = number;
    } else if (number >= 1) {
      answer[static_cast<std::size_t>(number) - 1] = options[index];
    }
  }
  // A ranking with gaps, or amounts that miss the total, cannot be compared with a whole answer.
  const bool is_whole = is_rank
                            ? answer.size() == cells.size() && std::ranges::none_of(answer, &json::is_null)
                            : std::abs(sum - static_cast<double>(question.total)) < 1;
  return is_whole ? answer : json();
}

std::string code_of(const question& question, std::span<const std::string> options, std::size_t index) {
  for (const auto& [code, option] : question.codes) {
    if (to_display_string(option) == options[index]) {
      return fmt::format("{}", code);
    }
  }
  return std::to_string(index + 1);
}

std::string matching_id(std::string_view id) {
  const bool has_zero_decimal = id.ends_with(".0") && datasets::parse_number(id);
  return std::string{id.substr(0, id.size() - (has_zero_decimal ? 2 : 0))};
}

}  // namespace understudy::survey
