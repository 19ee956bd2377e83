#include "simulation/survey/input_files.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/list_cell.hpp"
#include "datasets/survey.hpp"
#include "report/result_schema.hpp"
#include "simulation/survey/answers.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t human_answers_max = 500'000;

template <class Named, class Name>
auto find_folded(const std::vector<Named>& all, std::string_view name, Name name_of) {
  const auto exact = std::ranges::find(all, name, name_of);
  return exact != all.end() ? exact : std::ranges::find(all, datasets::folded(name), [&](const Named& each) {
    return datasets::folded(std::invoke(name_of, each));
  });
}

/// The answer that the names give. Null unless each is an option, and their number suits the question.
json options_named(const std::vector<std::string>& names, const question& question,
                   const std::vector<std::string>& options) {
  auto selected = json::array();
  for (const auto& name : names) {
    const auto match = find_folded(options, name, std::identity{});
    if (match == options.end() || std::ranges::count(selected, json(*match)) > 0) {
      return nullptr;
    }
    selected.push_back(*match);
  }
  if (question.type == question_type::choice) {
    return selected.size() == 1 ? selected.front() : json();
  }
  return question.type == question_type::multi || selected.size() == options.size() ? selected : json();
}

json human_answer_in(const datasets::row& row, const question& question,
                     const std::vector<std::string>& options, const datasets::decimal_commas& numbers) {
  const datasets::list_cell cell{row.cells[3]};
  if (const auto outside = find_folded(question.missing, cell.text(), std::identity{});
      outside != question.missing.end()) {
    return *outside;
  }
  if (question.has_options()) {
    for (const auto& names : cell.readings()) {
      if (auto selected = options_named(names, question, options); !selected.is_null()) {
        return selected;
      }
    }
    if (question.type == question_type::multi && datasets::folded(cell.text()) == "none") {
      return json::array();
    }
    refuse(row.file, row.line,
           fmt::format("\"{}\" does not answer the {} question {}. Blank the cell, or use: {}.",
                       abbreviate(cell.text(), 60), question_type_names[question.type], question.id,
                       abbreviate(join(options, ", "), 300)));
  }
  const auto text = question.type == question_type::review && !row.cells[4].empty()
                        ? std::string{row.cells[4]}
                        : cell.text();
  const auto number = number_in_cell(question, numbers.plain(question.id, text));
  if (!number && question.is_reversed) {
    refuse(row.file, row.line,
           fmt::format(
               R"("{}" is no label of the scale {}, and with best = "first" a number could count from )"
               R"(either end. Give the labels, or put each code in its option, as in "1 - Very likely".)",
               abbreviate(text, 60), question.id));
  }
  if (const auto mistake = number_error(question, number, false)) {
    refuse(row.file, row.line,
           fmt::format("\"{}\" does not answer the question {}. {} Or blank the cell.", abbreviate(text, 60),
                       question.id, *mistake));
  }
  return number.value();
}

double weight_in(const datasets::row& row, const datasets::decimal_commas& numbers) {
  const auto weight =
      row.cells[5].empty() ? 1 : datasets::parse_amount(numbers.plain("", row.cells[5])).value_or(0);
  if (weight <= 0) {
    refuse(row.file, row.line,
           fmt::format("the weight is \"{}\". Make it a number above 0, or remove the row.",
                       abbreviate(row.cells[5], 40)));
  }
  return weight;
}

/// A survey export may have a row for each ticked option of a multi, and these are merged. `indices` finds an
/// earlier answer by user, concept and question.
void add_answer(json& answers, std::map<std::string, std::size_t>& indices, const datasets::row& row,
                const question& question, json entry) {
  const auto name = to_text(json::array({entry[0], entry[1], entry[2]}));
  if (to_display_string(entry[0]).empty() || indices.try_emplace(name, answers.size()).second) {
    answers.push_back(std::move(entry));
    return;
  }
  if (question.type != question_type::multi) {
    refuse(row.file, row.line,
           fmt::format("this user has already answered {} about this concept. Remove one of the rows.",
                       question.id));
  }
  auto& ticks = answers[indices.at(name)][3];
  for (const auto& option : entry[3]) {
    if (std::ranges::count(ticks, option) == 0) {
      ticks.push_back(option);
    }
  }
}

}  // namespace

json read_human_answers(const datasets::data_file& file, const datasets::column_map& columns,
                        const std::vector<question>& questions, const std::vector<stimulus>& concepts,
                        report::result_schema& schema) {
  datasets::decimal_commas numbers;
  read_table(file, datasets::answer_layout(), columns, [&](const datasets::row& row) {
    numbers.observe("", row.cells[5]);  // The weights are filed under an id that no question has.
    if (const auto question = find_folded(questions, row.cells[2], &question::id);
        question != questions.end()) {
      numbers.observe(question->id, row.cells[3]);
    }
  });
  auto answers = json::array();
  std::map<std::string, std::size_t> indices;
  std::size_t rows = 0;
  report::filter_count unasked{"not_asked", "to a question or about a concept that this panel lacks"};
  report::filter_count open_ended{"in_words", "to a text question"};
  report::filter_count blank{"blank", "blank"};
  read_table(file, datasets::answer_layout(), columns, [&](const datasets::row& row) {
    ++rows;
    const auto question = find_folded(questions, row.cells[2], &question::id);
    const auto subject = row.cells[1].empty() && concepts.size() == 1
                             ? concepts.begin()
                             : find_folded(concepts, row.cells[1], &stimulus::id);
    if (question == questions.end() || (question->is_per_concept() && subject == concepts.end())) {
      ++unasked.count;
    } else if (question->is(question_type::text) || question->is(question_type::sum)) {
      ++open_ended.count;
    } else if (const auto options = options_of(*question, concepts);
               datasets::is_missing(row.cells[3]) && row.cells[4].empty() &&
               find_folded(options, row.cells[3], std::identity{}) == options.end() &&
               datasets::folded(row.cells[3]) != "none") {
      ++blank.count;
    } else if (answers.size() == human_answers_max) {
      refuse(file, row.line,
             fmt::format("at most {} real answers are taken. Use a sample.", human_answers_max));
    } else {
      add_answer(
          answers, indices, row, *question,
          json::array({id_at(row, 0), question->is_per_concept() ? json(subject->id) : json(), question->id,
                       human_answer_in(row, *question, options, numbers), weight_in(row, numbers)}));
    }
  });
  report::account_for(schema, "human_answer", rows, {unasked, open_ended, blank});
  std::ranges::replace(schema.notes.back(), '_', ' ');
  if (answers.empty()) {
    throw input_error{
        "{} has no answer to hold the panel against. {} Use the ids of the experiment's questions and "
        "concepts.",
        file.name, schema.notes.back()};
  }
  std::ranges::sort(answers.get_ref<json::array_t&>(), std::less{});
  return answers;
}

std::vector<std::string> options_of(const question& question, const std::vector<stimulus>& concepts) {
  auto options = question.options;
  if (question.across_concepts) {
    std::ranges::transform(concepts, std::back_inserter(options), &stimulus::id);
  }
  if (!question.none.empty()) {
    options.push_back(question.none);
  }
  return options;
}

}  // namespace understudy::survey
