#include "studies/evolve/example_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::evolve {
namespace {

constexpr std::size_t places_named_max = 5;

const std::map<std::string, std::string_view> quirk_sentences{
    {"no_question", "Left out {} with no question"},
    {"no_answer", "Left out {} with no answer"},
    {"no_number", "Could not score {} with no number in the answer"},
    {"unlisted_option", "Could not score {} with an answer that is not among the options"},
    {"repeated_option", "Counted an option once in {} where the answer repeats it"},
    {"several_answers", "Took any one of the listed answers as right in {}"},
    {"repeated_question", "Left out {} with the question of an earlier row"},
    {"set_aside", "Left out {} with a question that is in the validation or test file"},
};

/// The ways in which one element of an answer names an option. Each is a number from 1, or 0.
struct option_name {
  int by_label = 0;
  int by_text = 0;
  int by_number = 0;
  int by_letter = 0;

  option_name(const std::string& element, const std::vector<std::string>& options,
              const std::vector<std::string>& labels) {
    const auto number_in = [&](const std::vector<std::string>& texts) {
      auto found = std::ranges::find(texts, element);
      found = found != texts.end() ? found
                                   : std::ranges::find(texts, datasets::folded(element), datasets::folded);
      return found == texts.end() ? 0 : static_cast<int>(found - texts.begin()) + 1;
    };
    const auto if_listed = [&](double number) {
      return number >= 1 && number <= static_cast<double>(options.size()) && number == std::floor(number)
                 ? static_cast<int>(number)
                 : 0;
    };
    const auto letter = simulation::undressed(element);
    by_label = if_listed(number_in(labels));
    by_text = number_in(options);
    by_number = contains(element, ",") ? 0 : if_listed(datasets::parse_number(element).value_or(0));
    by_letter =
        letter.size() == 1 && letter[0] >= 'A' && letter[0] <= 'Z' ? if_listed(letter[0] - 'A' + 1) : 0;
  }

  int number() const {
    for (const auto each : {by_label, by_text, by_number}) {
      if (each > 0) {
        return each;
      }
    }
    return by_letter;
  }
  bool is_only_a_place() const { return by_label == 0 && by_text == 0; }
  /// It is the text of one option and the place of another.
  bool is_ambiguous() const {
    return by_label == 0 && by_text > 0 && by_number + by_letter > 0 && by_text != by_number + by_letter;
  }
};

std::optional<std::vector<option_name>> names_in_answer(const datasets::task_row& row,
                                                        const std::vector<std::string>& options) {
  const auto& answer = row.answer;
  const auto labels =
      row.option_labels.empty() ? std::vector<std::string>{} : row.option_labels.readings().front();
  auto readings = answer.readings();
  // An option may hold a comma, and numbers may have only spaces between them.
  std::ranges::rotate(readings, readings.end() - 1);
  const auto text = answer.text();
  auto& by_spaces = readings.emplace_back();
  std::ranges::transform(split(text, ' '), std::back_inserter(by_spaces),
                         [](auto word) { return std::string{word}; });
  for (const auto& elements : readings) {
    std::vector<option_name> names;
    std::ranges::transform(elements, std::back_inserter(names),
                           [&](const auto& each) { return option_name{each, options, labels}; });
    if (std::ranges::count(names, 0, &option_name::number) == 0) {
      return names;
    }
  }
  const auto form = simulation::exact_form(text);
  return form == "-1" || form == "−1" || form == "none" ? std::optional{std::vector<option_name>{}}
                                                        : std::nullopt;
}

}  // namespace

example_reader::example_reader(const simulation::data_files& files, datasets::column_map columns,
                               std::string metric)
    : columns_{std::move(columns)}, sheet_{std::move(metric)} {
  if (files.contains("options")) {
    for (auto& [text, description] : datasets::read_options(files.at("options"), columns_)) {
      sheet_.options.push_back(std::move(text));
      sheet_.descriptions.push_back(std::move(description));
    }
  }
}

void example_reader::read(const datasets::data_file& file, bool needs_answers,
                          const std::function<void(example)>& visit) {
  std::size_t rows = 0;
  std::size_t usable = 0;
  std::string first_mistake;
  forms_.clear();
  datasets::read_tasks(file, columns_, [&](const datasets::task_row& row) {
    example made{++rows, std::string{row.id}, row.question.text()};
    place_ = row.line > 1 ? fmt::format("{} line {}", file.name, row.line)
                          : fmt::format("{} row {}", file.name, rows);
    if (made.question.empty()) {
      note("no_question");
      return;
    }
    settle_options(file, row, made);
    if (row.answer.empty() && needs_answers) {
      note("no_answer");
      return;
    }
    const bool is_usable = row.answer.empty() || settle_answer(row, made);
    usable += is_usable ? 1 : 0;
    if (!is_usable && first_mistake.empty()) {
      first_mistake =
          fmt::format("{}, which has \"{}\"", place_, printable(abbreviate(row.answer.text(), 80)));
    }
    if (is_usable || !needs_answers) {
      visit(std::move(made));
    }
  });
  rows_read_ += rows;
  if (!first_mistake.empty() && 2 * usable < rows) {
    throw input_error{"Most rows of {} have an answer that is {}, as at {}. {}", file.name,
                      sheet_.has_options ? "not among the options" : "no number", first_mistake,
                      sheet_.has_options ? "Give each option's text, or its number counting from 1."
                                         : "Choose another metric."};
  }
  if (usable == 0) {
    throw input_error{
        "{} has no row with {}. To name other columns, add to the experiment:\n  [data.columns]\n  "
        "question = \"COLUMN\"\n  answer = \"COLUMN\"",
        file.name, needs_answers ? "both a question and an answer" : "a question"};
  }
}

void example_reader::settle_options(const datasets::data_file& file, const datasets::task_row& row,
                                    example& made) {
  made.options = row.options.empty() ? std::vector<std::string>{} : row.options.readings().front();
  const bool has_options = !sheet_.options_of(made).empty();
  if (std::exchange(is_settled_, true)) {
    if (has_options != sheet_.has_options) {
      refuse(file, row.line,
             "some rows have options and others have none. Give every row a list of texts, or none.");
    }
    return;
  }
  sheet_.has_options = has_options;
  auto& metric = sheet_.metric;
  if (metric.empty()) {
    metric = has_options ? "lcs" : "exact";
  }
  const bool is_for_lists = metric == "lcs" || metric == "kendall" || metric == "f1";
  if (is_for_lists && !has_options) {
    throw setting_error{
        "evolve.metric",
        fmt::format("evolve.metric \"{}\" needs options, and {} has none. Add a column with a list "
                    "of texts, or options = \"FILE\" under [data].",
                    metric, file.name)};
  }
  if (has_options && !is_for_lists && metric != "exact" && metric != "judge" && metric != "command") {
    throw setting_error{
        "evolve.metric",
        fmt::format("evolve.metric \"{}\" is not for a choice among options. Use lcs, kendall, f1 or exact.",
                    metric)};
  }
}

bool example_reader::settle_answer(const datasets::task_row& row, example& made) {
  return sheet_.has_options ? settle_choice(row, made) : settle_text(row, made);
}

bool example_reader::settle_text(const datasets::task_row& row, example& made) {
  // A judge or a command is shown a list as it is.
  auto texts = sheet_.metric == "judge" || sheet_.metric == "command" ? std::vector{row.answer.text()}
                                                                      : row.answer.texts();
  if (sheet_.metric == "number") {
    std::erase_if(texts, [](const std::string& text) { return !simulation::stated_number(text); });
  }
  if (texts.empty()) {
    note(sheet_.metric == "number" ? "no_number" : "no_answer");
    return false;
  }
  if (texts.size() > 1) {
    note("several_answers");
  }
  made.answer = texts.size() > 1 ? json(texts) : json(texts.front());
  return true;
}

bool example_reader::settle_choice(const datasets::task_row& row, example& made) {
  const auto numbers = names_in_answer(row, sheet_.options_of(made));
  if (!numbers) {
    if (const auto readings = row.answer.readings(); std::ranges::count(readings.front(), "0") > 0) {
      throw input_error{
          "{}: the answer is 0, but options are counted from 1. Add 1 to every answer, or give the options' "
          "texts.",
          place_};
    }
    note("unlisted_option");
    return false;
  }
  made.answer = json::array();
  auto& [by_place, ambiguous] = forms_[!made.options.empty()];
  for (const auto& name : *numbers) {
    by_place = by_place.empty() && name.is_only_a_place() ? place_ : by_place;
    ambiguous = ambiguous.empty() && name.is_ambiguous() ? place_ : ambiguous;
    if (!by_place.empty() && !ambiguous.empty()) {
      throw input_error{
          "{}: the answer is the text of one option and the place of another, and {} gives a place. Give "
          "every answer as its option's text.",
          ambiguous, by_place};
    }
    const auto number = name.number();
    if (std::count(made.answer.begin(), made.answer.end(), number) == 0) {
      made.answer.push_back(number);
    }
  }
  if (made.answer.size() < numbers->size()) {
    note("repeated_option");
  }
  return true;
}

void example_reader::note(const std::string& quirk) {
  auto& seen = quirks_[quirk];
  if (++seen.count <= places_named_max) {
    seen.places.push_back(place_);
  }
}

void example_reader::account_in(report::result_schema& found) const {
  found.data["rows"]["read"] = rows_read_;
  for (const auto& [quirk, seen] : quirks_) {
    found.data["rows"][quirk] = seen.count;
    found.notes.push_back(fmt::format(
        "{}: {}{}.", fmt::format(fmt::runtime(quirk_sentences.at(quirk)), counted(seen.count, "row")),
        join(seen.places, ", "), seen.count > seen.places.size() ? " and others" : ""));
  }
}

}  // namespace understudy::evolve
