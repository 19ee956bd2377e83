#include "simulation/survey/materials.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/list_cell.hpp"
#include "datasets/survey.hpp"
#include "report/result_schema.hpp"
#include "simulation/survey/answers.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t concepts_max = 100;
constexpr std::size_t human_answers_max = 500'000;

template <class Named, class Name>
auto find_folded(const std::vector<Named>& all, std::string_view name, Name name_of) {
  const auto exact = std::ranges::find(all, name, name_of);
  return exact != all.end() ? exact : std::ranges::find(all, datasets::folded(name), [&](const Named& each) {
    return datasets::folded(std::invoke(name_of, each));
  });
}

/// Null unless each is an option, and they are as many as the question takes.
json options_named(const std::vector<std::string>& names, const question& asked,
                   const std::vector<std::string>& options) {
  auto chosen = json::array();
  for (const auto& name : names) {
    const auto found = find_folded(options, name, std::identity{});
    if (found == options.end() || std::ranges::count(chosen, json(*found)) > 0) {
      return nullptr;
    }
    chosen.push_back(*found);
  }
  if (asked.type == question_type::choice) {
    return chosen.size() == 1 ? chosen.front() : json();
  }
  return asked.type == question_type::multi || chosen.size() == options.size() ? chosen : json();
}

json human_answer_in(const datasets::row& one, const question& asked, const std::vector<std::string>& options,
                     const datasets::decimal_commas& numbers) {
  const datasets::list_cell cell{one.cells[3]};
  if (asked.has_options()) {
    for (const auto& names : cell.readings()) {
      if (auto chosen = options_named(names, asked, options); !chosen.is_null()) {
        return chosen;
      }
    }
    if (asked.type == question_type::multi && datasets::folded(cell.text()) == "none") {
      return json::array();
    }
    refuse(one.file, one.line,
           fmt::format("\"{}\" does not answer the {} question {}. Blank the cell, or use: {}.",
                       abbreviate(cell.text(), 60), question_type_names[asked.type], asked.id,
                       abbreviate(join(options, ", "), 300)));
  }
  const auto text =
      asked.type == question_type::review && !one.cells[4].empty() ? std::string{one.cells[4]} : cell.text();
  const auto number = number_in_cell(asked, numbers.plain(asked.id, text));
  if (!number && asked.is_reversed) {
    refuse(one.file, one.line,
           fmt::format(
               R"("{}" is no label of the scale {}, and with best = "first" a number could count from )"
               R"(either end. Give the labels, or put each code in its option, as in "1 - Very likely".)",
               abbreviate(text, 60), asked.id));
  }
  if (const auto mistake = mistake_in_number(asked, number, false)) {
    refuse(one.file, one.line,
           fmt::format("\"{}\" does not answer the question {}. {} Or blank the cell.", abbreviate(text, 60),
                       asked.id, *mistake));
  }
  return number.value();
}

double weight_in(const datasets::row& one, const datasets::decimal_commas& numbers) {
  const auto weight =
      one.cells[5].empty() ? 1 : datasets::parse_amount(numbers.plain("", one.cells[5])).value_or(0);
  if (weight <= 0) {
    refuse(one.file, one.line,
           fmt::format("the weight is \"{}\". Make it a number above 0, or remove the row.",
                       abbreviate(one.cells[5], 40)));
  }
  return weight;
}

/// A survey's export may give each tick of a multi a row. `places` has those of the answers that have a user.
void add_answer(json& answers, std::map<std::string, std::size_t>& places, const datasets::row& one,
                const question& asked, json given) {
  const auto name = to_text(json::array({given[0], given[1], given[2]}));
  if (to_display_string(given[0]).empty() || places.try_emplace(name, answers.size()).second) {
    answers.push_back(std::move(given));
    return;
  }
  if (asked.type != question_type::multi) {
    refuse(one.file, one.line,
           fmt::format("this user has already answered {} about this concept. Remove one of the rows.",
                       asked.id));
  }
  auto& ticks = answers[places.at(name)][3];
  for (const auto& option : given[3]) {
    if (std::ranges::count(ticks, option) == 0) {
      ticks.push_back(option);
    }
  }
}

}  // namespace

std::vector<stimulus> read_concepts(const datasets::data_file& file, const datasets::column_map& columns) {
  std::vector<stimulus> concepts;
  read_table(file, datasets::concept_layout(), columns, [&](const datasets::row& one) {
    const std::string id{one.cells[0]};
    if (id.empty() || id == all_concepts || find_folded(concepts, id, &stimulus::id) != concepts.end()) {
      refuse(file, one.line,
             "the concept's id is missing, is *, or is that of an earlier row. Give each its own.");
    }
    if (one.cells[1].empty()) {
      refuse(file, one.line, "the concept has no text. Write what people are to be shown.");
    }
    if (concepts.size() == concepts_max) {
      refuse(file, one.line, fmt::format("a panel takes at most {} concepts. Split the file.", concepts_max));
    }
    concepts.push_back({id, std::string{one.cells[1]}, other_cells(one)});
  });
  return concepts;
}

json read_human_answers(const datasets::data_file& file, const datasets::column_map& columns,
                        const std::vector<question>& questions, const std::vector<stimulus>& concepts,
                        report::result_schema& found) {
  datasets::decimal_commas numbers;
  read_table(file, datasets::answer_layout(), columns, [&](const datasets::row& one) {
    numbers.observe("", one.cells[5]);  // No question has that id.
    if (const auto asked = find_folded(questions, one.cells[2], &question::id); asked != questions.end()) {
      numbers.observe(asked->id, one.cells[3]);
    }
  });
  auto answers = json::array();
  std::map<std::string, std::size_t> places;
  std::size_t rows = 0;
  report::filter_count unasked{"not_asked", "to a question or about a concept that this panel lacks"};
  report::filter_count open_ended{"in_words", "to a text question"};
  report::filter_count blank{"blank", "blank"};
  read_table(file, datasets::answer_layout(), columns, [&](const datasets::row& one) {
    ++rows;
    const auto asked = find_folded(questions, one.cells[2], &question::id);
    const auto about = one.cells[1].empty() && concepts.size() == 1
                           ? concepts.begin()
                           : find_folded(concepts, one.cells[1], &stimulus::id);
    if (asked == questions.end() || (!asked->across_concepts && about == concepts.end())) {
      ++unasked.count;
    } else if (asked->type == question_type::text) {
      ++open_ended.count;
    } else if (const auto options = options_of(*asked, concepts);
               datasets::is_missing(one.cells[3]) && one.cells[4].empty() &&
               find_folded(options, one.cells[3], std::identity{}) == options.end() &&
               datasets::folded(one.cells[3]) != "none") {
      ++blank.count;
    } else if (answers.size() == human_answers_max) {
      refuse(file, one.line,
             fmt::format("at most {} real answers are taken. Use a sample.", human_answers_max));
    } else {
      add_answer(answers, places, one, *asked,
                 json::array({id_at(one, 0), asked->across_concepts ? json() : json(about->id), asked->id,
                              human_answer_in(one, *asked, options, numbers), weight_in(one, numbers)}));
    }
  });
  report::account_for(found, "human_answer", rows, {unasked, open_ended, blank});
  std::ranges::replace(found.notes.back(), '_', ' ');
  if (answers.empty()) {
    throw input_error{
        "{} has no answer to hold the panel against. {} Use the ids of the experiment's questions and "
        "concepts.",
        file.name, found.notes.back()};
  }
  std::ranges::sort(answers.get_ref<json::array_t&>(), std::less{});
  return answers;
}

std::vector<std::string> options_of(const question& asked, const std::vector<stimulus>& concepts) {
  auto options = asked.options;
  if (asked.across_concepts) {
    std::ranges::transform(concepts, std::back_inserter(options), &stimulus::id);
  }
  if (!asked.none.empty()) {
    options.push_back(asked.none);
  }
  return options;
}

}  // namespace understudy::survey
