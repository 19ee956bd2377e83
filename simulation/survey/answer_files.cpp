#include "simulation/survey/answer_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/cancellation.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/list_cell.hpp"
#include "datasets/survey.hpp"
#include "simulation/survey/answer_cells.hpp"
#include "simulation/survey/answer_columns.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/off_route.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t answers_max = 1'000'000;
/// If more of a question's simulated answers cannot be read, the fault is in the question or the file.
constexpr double unreadable_share_max = 0.1;

template <class Named, class Name>
auto find_folded(const std::vector<Named>& all, std::string_view name, Name name_of) {
  const auto exact = std::ranges::find(all, name, name_of);
  return exact != all.end() ? exact : std::ranges::find(all, datasets::folded(name), [&](const Named& each) {
    return datasets::folded(std::invoke(name_of, each));
  });
}

/// Whether the file's first row has a question and an answer.
bool has_long_layout(const datasets::data_file& file, const datasets::column_map& columns) {
  struct verdict {
    bool is_long = false;
  };
  auto layout = datasets::answer_layout();
  std::ranges::for_each(layout.fields, [](datasets::field& each) { each.required = false; });
  try {
    // Throwing is the only way to stop after one row.
    read_table(file, layout, columns, [](const datasets::row& row) { throw verdict{!row.cells[2].empty()}; });
  } catch (const verdict& first_row) {
    return first_row.is_long;
  } catch (const input_error&) {
    return columns.contains("question");
  }
  return false;
}

/// Collects the answers of one file, in either layout.
class answer_reader {
public:
  answer_reader(const datasets::data_file& file, bool is_simulated, const survey_settings& settings,
                const std::vector<stimulus>& concepts)
      : file_{file}, is_simulated_{is_simulated}, settings_{settings}, concepts_{concepts} {}

  void read_long(const datasets::column_map& columns) {
    const auto& questions = settings_.questions;
    read_table(file_, datasets::answer_layout(), columns, [&](const datasets::row& row) {
      numbers_.observe("", row.cells[5]);  // The weights are filed under an id that no question has.
      if (const auto question = find_folded(questions, row.cells[2], &question::id);
          question != questions.end()) {
        numbers_.observe(question->id, row.cells[3]);
      }
    });
    read_table(file_, datasets::answer_layout(), columns, [&](const datasets::row& row) {
      const auto question = find_folded(questions, row.cells[2], &question::id);
      const auto* subject = concept_named(row.cells[1]);
      if (question == questions.end() || question->is(question_type::sum) ||
          (question->is_per_concept() && subject == nullptr)) {
        ++read_;
        ++unasked_.count;
        return;
      }
      const auto cell = row.cells[question->is(question_type::review) && !row.cells[4].empty() ? 4 : 3];
      add(row, *question, question->is_per_concept() ? json(subject->id) : json(),
          answer_in_cell(*question, options_of(*question, concepts_), plain(*question, question->id, cell)),
          weight_in(row, "", row.cells[5]));
    });
  }

  /// Rows are numbered only if the file is that of the people, since only then do the numbers match theirs.
  void read_wide(datasets::column_map columns, bool is_peoples_file) {
    auto layout = datasets::person_layout();
    layout.numbers_rows = layout.fields.front().required = is_peoples_file;
    layout.list_separator = layout.empty_list = {datasets::list_cell::separator};
    if (columns.contains("respondent")) {
      columns["person"] = columns.at("respondent");
    }
    const auto headings = read_headings(layout, columns);
    const auto concept_column = std::ranges::find_if(headings.names, [](const std::string& name) {
      return datasets::column_key(name) == "concept" || datasets::column_key(name) == "conceptid";
    });
    const auto places =
        find_answer_columns(headings, settings_.questions, concepts_, concept_column != headings.names.end());
    for (const auto& place : places) {
      for (const auto& name : place.names) {
        table_.questions_by_column[name] = place.source->id;
      }
    }
    repeats_once_asked_ = concept_column != headings.names.end();
    read_table(file_, layout, columns, [&](const datasets::row& row) {
      cell_map cells;
      std::ranges::for_each(row.others, [&](const auto& cell) { cells[cell.column] = cell.text; });
      const auto* subject = repeats_once_asked_ ? concept_named(cells[*concept_column]) : nullptr;
      const auto weight =
          weight_in(row, settings_.weights, settings_.weights.empty() ? "" : cells[settings_.weights]);
      for (const auto& place : places) {
        add_wide(row, place, cells, subject, weight);
      }
    });
  }

  answer_table finish(report::result_schema& schema) {
    for (const auto& [id, faults] : unreadable_by_question_) {
      if (static_cast<double>(faults.count) >
          unreadable_share_max * static_cast<double>(counts_[id] + faults.count)) {
        refuse(file_, faults.first_line, faults.first_problem);
      }
    }
    std::ranges::sort(table_.entries.get_ref<json::array_t&>(), std::less{});
    const report::filter_count off_route{"off_route", "to a question that the person's other answers skip",
                                         remove_off_route_answers(table_.entries, settings_.questions)};
    report::account_for(schema, is_simulated_ ? "simulated_answer" : "human_answer", read_,
                        {unasked_, open_ended_, blank_, unreadable_, off_route});
    std::ranges::replace(schema.notes.back(), '_', ' ');
    if (table_.entries.empty()) {
      throw input_error{
          "{} has no answer to the panel's questions. {} Give it a row for each answer, with the ids of the "
          "question and the concept; or a column for each question, named by its id or its column.",
          file_.name, schema.notes.back()};
    }
    std::vector<std::string> lacking;
    for (const auto& question : settings_.questions) {
      if (counts_[question.id] == 0 && !question.is(question_type::text)) {
        lacking.push_back(question.id);
      }
    }
    if (!lacking.empty()) {
      schema.notes.push_back(
          fmt::format("{} has no answers to {}.", file_.name, abbreviate(join(lacking, ", "), 500)));
    }
    return std::move(table_);
  }

private:
  using cell_map = std::unordered_map<std::string_view, std::string_view>;

  struct unreadable_cells {
    std::size_t first_line = 0;
    std::string first_problem;
    std::size_t count = 0;
  };

  wide_headings read_headings(const datasets::table_layout& layout, const datasets::column_map& columns) {
    wide_headings headings{file_.name};
    std::set<std::string, std::less<>> seen;
    read_table(file_, layout, columns, [&](const datasets::row& row) {
      for (const auto& [column, label] : seen.empty() ? row.labels : decltype(row.labels){}) {
        headings.labels.emplace(column, label);
      }
      for (const auto& [column, text] : row.others) {
        numbers_.observe(column, text);
        if (!seen.contains(column)) {
          headings.names.push_back(*seen.emplace(column).first);
        }
      }
    });
    std::erase_if(headings.labels, [&](const auto& label) { return !seen.contains(label.first); });
    return headings;
  }

  /// Null if the panel has no such concept.
  const stimulus* concept_named(std::string_view name) const {
    const auto match = name.empty() && concepts_.size() == 1 ? concepts_.begin()
                                                             : find_folded(concepts_, name, &stimulus::id);
    return match == concepts_.end() ? nullptr : &*match;
  }

  /// In a list of options, a comma is no decimal comma.
  std::string plain(const question& question, std::string_view column, std::string_view cell) const {
    return question.is_numeric() || question.is(question_type::sum) ? numbers_.plain(column, cell)
                                                                    : std::string{cell};
  }

  double weight_in(const datasets::row& row, std::string_view column, std::string_view cell) const {
    const auto weight = cell.empty() ? 1 : datasets::parse_amount(numbers_.plain(column, cell)).value_or(-1);
    // In the people's own file, a weight of 0 leaves somebody out.
    if (weight < 0 || (weight == 0 && column.empty())) {
      refuse(file_, row.line,
             fmt::format("the weight is \"{}\". Make it a number above 0, or remove the row.",
                         abbreviate(cell, 40)));
    }
    return weight;
  }

  void add_wide(const datasets::row& row, const answer_columns& place, cell_map& cells,
                const stimulus* subject, double weight) {
    const auto& question = *place.source;
    std::vector<std::string> texts(place.names.size());
    std::ranges::transform(place.names, texts.begin(),
                           [&](const std::string& name) { return plain(question, name, cells[name]); });
    auto concept_id = place.concept_id;
    if (question.is_per_concept() && !concept_id && subject != nullptr) {
      concept_id = subject->id;
    }
    if (weight == 0 || (question.is_per_concept() && !concept_id)) {
      ++read_;
      ++unasked_.count;
      return;
    }
    add(row, question, concept_id ? json(*concept_id) : json(),
        texts.size() == 1 ? answer_in_cell(question, place.options, texts.front())
                          : answer_in_cells(question, place.options, texts),
        weight);
  }

  void add(const datasets::row& row, const question& question, json concept_id,
           expected<json, std::string> answer, double weight) {
    cancellation_point();
    ++read_;
    if (!answer && !is_simulated_) {
      refuse(file_, row.line, answer.error());
    }
    if (!answer) {
      ++unreadable_.count;
      ++unreadable_by_question_.try_emplace(question.id, unreadable_cells{row.line, answer.error()})
            .first->second.count;
    } else if (answer->is_null()) {
      ++blank_.count;
    } else if (question.is(question_type::text) && !is_simulated_) {
      ++open_ended_.count;
    } else {
      add_entry(row, question,
                json::array({matching_id(id_at(row, 0)), std::move(concept_id), question.id,
                             std::move(*answer), weight}));
    }
  }

  /// A survey export may have a row for each ticked option of a multi, and these are merged.
  void add_entry(const datasets::row& row, const question& question, json entry) {
    auto& entries = table_.entries;
    const auto user = to_display_string(entry[0]);
    if (user.empty() && is_simulated_) {
      refuse(file_, row.line, "the simulated answer has no respondent. Give the file a column id.");
    }
    if (entries.size() == answers_max) {
      refuse(file_, row.line, fmt::format("at most {} answers are taken. Use a sample.", answers_max));
    }
    const auto key = fmt::format("{}\n{}\n{}", user, to_display_string(entry[1]), question.id);
    if (user.empty() || indices_.try_emplace(key, entries.size()).second) {
      ++counts_[question.id];
      entries.push_back(std::move(entry));
      return;
    }
    auto& earlier = entries[indices_.at(key)][3];
    if (repeats_once_asked_ && earlier == entry[3]) {
      return;
    }
    if (!question.is(question_type::multi) || !table_.questions_by_column.empty()) {
      refuse(file_, row.line,
             fmt::format("this user has already answered {} about this concept. Remove one of the rows.",
                         question.id));
    }
    for (const auto& option : entry[3]) {
      if (std::ranges::count(earlier, option) == 0) {
        earlier.push_back(option);
      }
    }
  }

  const datasets::data_file& file_;
  bool is_simulated_;
  const survey_settings& settings_;
  const std::vector<stimulus>& concepts_;
  datasets::decimal_commas numbers_;
  /// A wide file with a row for each concept repeats the answers that were given once.
  bool repeats_once_asked_ = false;

  answer_table table_;
  /// Finds an entry by its user, concept and question.
  std::unordered_map<std::string, std::size_t> indices_;
  /// These two are by question id.
  std::map<std::string, std::size_t> counts_;
  std::map<std::string, unreadable_cells> unreadable_by_question_;
  std::size_t read_ = 0;
  report::filter_count unasked_{"not_asked", "to a question or about a concept that this panel lacks"};
  report::filter_count open_ended_{"in_words", "to a text question"};
  report::filter_count blank_{"blank", "blank"};
  report::filter_count unreadable_{"unreadable", "not an answer to their question"};
};

}  // namespace

answer_table read_answers(const simulation::data_files& files, const std::string& name,
                          const simulation::study_setup& setup, const survey_settings& settings,
                          const std::vector<stimulus>& concepts, report::result_schema& schema) {
  const auto& file = files.at(name);
  answer_reader reader{file, name == "simulated_answers", settings, concepts};
  if (has_long_layout(file, setup.columns)) {
    reader.read_long(setup.columns);
  } else {
    reader.read_wide(setup.columns, files.contains("people") && files.at("people").name == file.name);
  }
  return reader.finish(schema);
}

}  // namespace understudy::survey
