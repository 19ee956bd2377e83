#include "studies/evolve/example_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::evolve {
namespace {

constexpr std::size_t locations_named_max = 5;
constexpr std::size_t columns_named_max = 30;

const std::map<std::string, std::string_view> issue_sentences{
    {"no_question", "Left out {} with no question"},
    {"no_answer", "Left out {} with no answer"},
    {"no_number", "Could not score {} with no number in the answer"},
    {"unlisted_option", "Could not score {} with an answer that is not among the options"},
    {"repeated_option", "Counted an option once in {} where the answer repeats it"},
    {"several_answers", "Took any one of the listed answers as right in {}"},
    {"empty_variable", "Left a variable empty in {}"},
    {"repeated_question", "Left out {} with the question of an earlier row"},
    {"set_aside", "Left out {} with a question that is in the validation or test file"},
};

/// The option that one element of an answer names, under each way of reading it: a number from 1, or 0.
struct option_name {
  int by_label = 0;
  int by_text = 0;
  int by_number = 0;
  int by_letter = 0;

  option_name(const std::string& element, const std::vector<std::string>& options,
              const std::vector<std::string>& labels) {
    const auto number_in = [&](const std::vector<std::string>& texts) {
      auto match = std::ranges::find(texts, element);
      match = match != texts.end() ? match
                                   : std::ranges::find(texts, datasets::folded(element), datasets::folded);
      return match == texts.end() ? 0 : static_cast<int>(match - texts.begin()) + 1;
    };
    const auto if_listed = [&](double number) {
      return number >= 1 && number <= static_cast<double>(options.size()) && number == std::floor(number)
                 ? static_cast<int>(number)
                 : 0;
    };
    const auto letter = simulation::strip_decoration(element);
    by_label = if_listed(number_in(labels));
    by_text = number_in(options);
    by_number = contains(element, ",") ? 0 : if_listed(datasets::parse_number(element).value_or(0));
    by_letter =
        letter.size() == 1 && letter[0] >= 'A' && letter[0] <= 'Z' ? if_listed(letter[0] - 'A' + 1) : 0;
  }

  int number() const {
    for (const auto reading : {by_label, by_text, by_number}) {
      if (reading > 0) {
        return reading;
      }
    }
    return by_letter;
  }
  bool is_only_a_position() const { return by_label == 0 && by_text == 0; }
  /// Whether the element is the text of one option and the position of another.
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
                           [&](const auto& element) { return option_name{element, options, labels}; });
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
                               std::string metric, std::set<std::string> variables)
    : columns_{std::move(columns)}, spec_{std::move(metric)}, variables_{std::move(variables)} {
  std::erase_if(variables_, is_built_in_variable);
  if (files.contains("options")) {
    for (auto& [text, description] : datasets::read_options(files.at("options"), columns_)) {
      spec_.options.push_back(std::move(text));
      spec_.descriptions.push_back(std::move(description));
    }
  }
}

void example_reader::read(const datasets::data_file& file, bool needs_answers,
                          const std::function<void(example)>& visit) {
  std::size_t rows = 0;
  std::size_t usable = 0;
  std::optional<std::string> first_mistake;
  forms_.clear();
  other_columns_.clear();
  datasets::read_tasks(file, columns_, [&](const datasets::task_row& row) {
    example item{++rows, std::string{row.id}, row.question.text()};
    location_ = row.line > 1 ? fmt::format("{} line {}", file.name, row.line)
                             : fmt::format("{} row {}", file.name, rows);
    if (item.question.empty()) {
      count_issue("no_question");
      return;
    }
    read_row_options(file, row, item);
    read_variables(row, item);
    if (row.answer.empty() && needs_answers) {
      count_issue("no_answer");
      return;
    }
    const bool is_usable = row.answer.empty() ||
                           (spec_.has_options ? read_choice_answer(row, item) : read_text_answer(row, item));
    usable += is_usable ? 1 : 0;
    if (!is_usable && !first_mistake) {
      first_mistake =
          fmt::format("{}, which has \"{}\"", location_, printable(abbreviate(row.answer.text(), 80)));
    }
    if (is_usable || !needs_answers) {
      visit(std::move(item));
    }
  });
  rows_read_ += rows;
  if (first_mistake && 2 * usable < rows) {
    const auto [fault, remedy] =
        spec_.has_options
            ? std::pair{"not among the options", "Give each option's text, or its number counting from 1."}
            : std::pair{"no number", "Choose another metric."};
    throw input_error{"Most rows of {} have an answer that is {}, as at {}. {}", file.name, fault,
                      *first_mistake, remedy};
  }
  if (usable == 0) {
    throw input_error{
        "{} has no row with {}. To name other columns, add to the experiment:\n  [data.columns]\n  "
        "question = \"COLUMN\"\n  answer = \"COLUMN\"",
        file.name, needs_answers ? "both a question and an answer" : "a question"};
  }
  require_variables(file);
}

void example_reader::read_variables(const datasets::task_row& row, example& item) {
  if (variables_.empty()) {
    return;
  }
  for (const auto& name : variables_) {
    item.columns[name] = "";
  }
  for (const auto& [column, text] : row.others) {
    const std::string name{column};
    if (variables_.contains(name)) {
      item.columns[name] = datasets::list_cell{text}.text();
    }
    if (variables_.contains(name) || other_columns_.size() < columns_named_max) {
      other_columns_.insert(name);
    }
  }
  if (std::ranges::any_of(item.columns, [](const auto& column) { return column.second.empty(); })) {
    count_issue("empty_variable");
  }
}

void example_reader::require_variables(const datasets::data_file& file) const {
  for (const auto& name : variables_) {
    if (!other_columns_.contains(name)) {
      std::vector<std::string> choices{"question", "options"};
      choices.insert(choices.end(), other_columns_.begin(), other_columns_.end());
      throw input_error{
          "The prompt takes {}, but {} has no such column besides its question, answer, options and id. {} "
          "If "
          "it is no variable, put a space between its braces.",
          tag_for(name), file.name, printable(suggest(name, choices))};
    }
  }
}

void example_reader::read_row_options(const datasets::data_file& file, const datasets::task_row& row,
                                      example& item) {
  item.options = row.options.empty() ? std::vector<std::string>{} : row.options.readings().front();
  (item.options.empty() ? spec_.some_lack_options : spec_.some_have_options) = true;
  const bool has_options = !spec_.options_of(item).empty();
  if (std::exchange(has_read_row_, true)) {
    if (has_options != spec_.has_options) {
      refuse(file, row.line,
             "some rows have options and others have none. Give every row a list of texts, or none.");
    }
    return;
  }
  spec_.has_options = has_options;
  auto& metric = spec_.metric;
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
  if (has_options && !is_for_lists && metric != "exact" && needs_true_answer(metric)) {
    throw setting_error{
        "evolve.metric",
        fmt::format("evolve.metric \"{}\" is not for a choice among options. Use lcs, kendall, f1 or exact.",
                    metric)};
  }
}

bool example_reader::read_text_answer(const datasets::task_row& row, example& item) {
  // A judge or a command is shown a list as it is.
  auto texts = needs_true_answer(spec_.metric) ? row.answer.texts() : std::vector{row.answer.text()};
  if (spec_.metric == "number") {
    std::erase_if(texts, [](const std::string& text) { return !simulation::stated_number(text); });
  }
  if (texts.empty()) {
    count_issue(spec_.metric == "number" ? "no_number" : "no_answer");
    return false;
  }
  if (texts.size() > 1) {
    count_issue("several_answers");
  }
  item.answer = texts.size() > 1 ? json(texts) : json(texts.front());
  return true;
}

bool example_reader::read_choice_answer(const datasets::task_row& row, example& item) {
  const auto numbers = names_in_answer(row, spec_.options_of(item));
  if (!numbers) {
    if (const auto readings = row.answer.readings(); std::ranges::count(readings.front(), "0") > 0) {
      throw input_error{
          "{}: the answer is 0, but options are counted from 1. Add 1 to every answer, or give the options' "
          "texts.",
          location_};
    }
    count_issue("unlisted_option");
    return false;
  }
  item.answer = json::array();
  auto& [by_position, ambiguous] = forms_[!item.options.empty()];
  for (const auto& name : *numbers) {
    by_position = !by_position && name.is_only_a_position() ? location_ : by_position;
    ambiguous = !ambiguous && name.is_ambiguous() ? location_ : ambiguous;
    if (by_position && ambiguous) {
      throw input_error{
          "{}: the answer is the text of one option and the place of another, and {} gives a place. Give "
          "every answer as its option's text.",
          *ambiguous, *by_position};
    }
    const auto number = name.number();
    if (std::count(item.answer.begin(), item.answer.end(), number) == 0) {
      item.answer.push_back(number);
    }
  }
  if (item.answer.size() < numbers->size()) {
    count_issue("repeated_option");
  }
  return true;
}

void example_reader::count_issue(const std::string& issue) {
  auto& tally = issues_[issue];
  if (++tally.count <= locations_named_max) {
    tally.locations.push_back(location_);
  }
}

void example_reader::add_counts_to(report::result_schema& schema) const {
  schema.data["rows"]["read"] = rows_read_;
  for (const auto& [issue, tally] : issues_) {
    schema.data["rows"][issue] = tally.count;
    schema.notes.push_back(fmt::format(
        "{}: {}{}.", fmt::format(fmt::runtime(issue_sentences.at(issue)), counted(tally.count, "row")),
        join(tally.locations, ", "), tally.count > tally.locations.size() ? " and others" : ""));
  }
}

}  // namespace understudy::evolve
