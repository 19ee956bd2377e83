#include "studies/panel/report/respondent_csv.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace understudy::panel {
namespace {

bool has_row(const respondent_rows& person, const std::string& concept_id) {
  return std::ranges::any_of(
      person.rows, [&](const answer_row& row) { return !row.concept_id || row.concept_id == concept_id; });
}

/// `row` is null if there is no answer, which leaves the cells empty.
void add_cells(json& line, const stored_question& question, const std::string& heading,
               const answer_row* row) {
  if (question.is(survey::question_type::multi) || question.is(survey::question_type::rank)) {
    const auto answer = row == nullptr ? numeric_answer{} : numeric_answer::of_row(question, *row);
    for (std::size_t option = 0; option < question.options.size(); ++option) {
      line[heading + '.' + question.options[option]] =
          row == nullptr ? json() : json(std::abs(std::lround(answer.option_score(option))));
    }
    return;
  }
  static const answer_row blank;
  const auto& source = row == nullptr ? blank : *row;
  line[heading] = question.is_numeric() ? source.value_as_json() : source.answer;
  if (question.is(survey::question_type::review) || question.by_similarity) {
    line[heading + ".text"] = report::or_null(source.text);
  }
}

}  // namespace

respondent_csv::respondent_csv(const stored_panel& panel, const std::vector<question_counter>& counters,
                               const report::export_sink& files)
    : counters_{counters},
      respondents_(panel.concepts.size()),
      panel_{panel},
      file_{"respondents.csv", files} {
  std::set<std::string> taken{"user", "concept", "weight"};
  // A name that is taken gets a prefix.
  const auto claim = [&](std::string name, std::string_view prefix) {
    while (!taken.insert(name).second) {
      name.insert(0, prefix);
    }
    return name;
  };
  for (const auto& counter : counters) {
    headings_.push_back(claim(counter.question().id, "question."));
  }
  for (const auto& column : panel.columns) {
    columns_.emplace_back(column, claim(column, "person."));
  }
}

void respondent_csv::count_response(const respondent_rows& person) {
  for (std::size_t concept_index = 0; concept_index < panel_.concepts.size(); ++concept_index) {
    if (has_row(person, panel_.concepts.at(concept_index))) {
      respondents_[concept_index].add(person.cell, person.weight());
    }
  }
}

void respondent_csv::reweight(const quota_cells& cells) {
  std::ranges::for_each(respondents_, [&](auto& respondents) { respondents.rake(panel_, cells); });
}

void respondent_csv::add(const respondent_rows& person) {
  json attributes{{"user", person.id}, {"concept", nullptr}, {"weight", person.record.at("weight")}};
  for (const auto& [column, heading] : columns_) {
    const auto& visible = member(person.record.at("attributes"), column);
    attributes[heading] = visible.is_null() ? member(person.record.at("hidden"), column) : visible;
  }
  for (std::size_t concept_index = 0; concept_index < panel_.concepts.size(); ++concept_index) {
    if (!has_row(person, panel_.concepts.at(concept_index))) {
      continue;
    }
    auto line = attributes;
    const auto& id = panel_.concepts.at(concept_index);
    line["concept"] = id;
    line["weight"] = person.weight() * respondents_[concept_index].factor(person.cell);
    for (std::size_t index = 0; const auto& counter : counters_) {
      const auto& question = counter.question();
      const auto& heading = headings_[index++];
      const auto match = std::ranges::find_if(person.rows, [&](const answer_row& row) {
        return row.question_id == question.id && (question.across_concepts || row.concept_id == id);
      });
      const auto* row = match == person.rows.end() ? nullptr : &*match;
      add_cells(line, question, heading, row);
      if (counter.is_reweighted()) {
        line[heading + ".weight"] =
            row == nullptr ? json()
                           : json(counter.weight_of(person, question.across_concepts ? 0 : concept_index));
      }
    }
    file_.write(writer_.line(line));
  }
}

}  // namespace understudy::panel
