#include "studies/panel/report/files/respondent_csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace understudy::panel {
namespace {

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
  if (question.is(survey::question_type::sum)) {
    for (const auto& option : question.options) {
      line[fmt::format("{}.{}", heading, option)] = row == nullptr ? json() : member(row->answer, option);
    }
    return;
  }
  static const answer_row blank;
  const auto& source = row == nullptr ? blank : *row;
  line[heading] = source.value ? source.value_as_json() : source.answer;
  if (question.is(survey::question_type::review) || question.by_similarity) {
    line[heading + ".text"] = report::or_null(source.text);
  }
}

}  // namespace

respondent_csv::respondent_csv(const std::deque<point_counter>& points, const report::export_sink& files)
    : points_{points},
      panel_{points.front().panel()},
      has_own_weight_(panel_.questions.size()),
      file_{"respondents.csv", files} {
  std::set<std::string> taken{"user", "concept", "weight"};
  std::ranges::copy(names_in(points.front().point()), std::inserter(taken, taken.end()));
  if (panel_.count_screeners() > 0) {
    taken.insert("qualified");
  }
  // A name that is taken gets a prefix.
  const auto claim = [&](std::string name, std::string_view prefix) {
    while (!taken.insert(name).second) {
      name.insert(0, prefix);
    }
    return name;
  };
  for (const auto& question : panel_.questions) {
    headings_.push_back(claim(question.id, "question."));
  }
  for (const auto& column : panel_.columns) {
    columns_.emplace_back(column, claim(column, "person."));
  }
}

std::vector<std::optional<std::size_t>> respondent_csv::rows_of(std::size_t point,
                                                                const respondent_rows& person) const {
  std::vector<std::optional<std::size_t>> rows;
  for (std::size_t about = 0; about < panel_.concepts.size(); ++about) {
    bool has_answer = false;
    for (std::size_t index = 0; index < panel_.questions.size() && !has_answer; ++index) {
      has_answer = person.find_answer(index, panel_.concepts[about].id) != nullptr ||
                   person.find_answer(index, std::nullopt) != nullptr;
    }
    if (has_answer && person.is_assigned(about) && points_[point].fieldwork().has_qualified(person)) {
      rows.emplace_back(about);
    }
  }
  if (rows.empty() && person.has_answers) {
    rows.emplace_back();
  }
  return rows;
}

void respondent_csv::count_response(std::size_t point, const respondent_rows& person) {
  for (const auto about : rows_of(point, person)) {
    if (about && panel_.count_screeners() == 0) {
      respondents_[{point, *about}].add(person.cell, person.weight);
    }
  }
}

void respondent_csv::reweight(const quota_cells& cells) {
  for (auto& [key, respondents] : respondents_) {
    respondents.rake(panel_.asked_about(key.second), cells);
  }
  const bool are_rows_reweighted =
      std::ranges::any_of(respondents_, [](const auto& entry) { return entry.second.is_reweighted(); });
  for (std::size_t index = 0; index < has_own_weight_.size(); ++index) {
    has_own_weight_[index] = are_rows_reweighted || needs_own_weight(points_, index);
  }
}

double respondent_csv::weight_of(std::size_t point, const respondent_rows& person,
                                 std::optional<std::size_t> about) const {
  const auto respondents = about ? respondents_.find({point, *about}) : respondents_.end();
  return person.weight *
         (respondents == respondents_.end() ? points_[point].fieldwork().screened() : respondents->second)
             .factor(person.cell);
}

void respondent_csv::add(std::size_t point, const respondent_rows& person) {
  line_["user"] = person.id;
  line_.update(points_[point].point());
  if (panel_.count_screeners() > 0) {
    line_["qualified"] = points_[point].fieldwork().has_qualified(person) ? 1 : 0;
  }
  for (const auto& [column, heading] : columns_) {
    line_[heading] = person.column(column);
  }
  for (const auto about : rows_of(point, person)) {
    const auto concept_id = about ? std::optional{panel_.concepts[*about].id} : std::nullopt;
    line_["concept"] = report::or_null(concept_id);
    line_["weight"] = weight_of(point, person, about);
    for (std::size_t index = 0; index < panel_.questions.size(); ++index) {
      const auto& question = panel_.questions[index];
      const auto* row = person.find_answer(index, question.is_per_concept() ? concept_id : std::nullopt);
      add_cells(line_, question, headings_[index], row);
      if (has_own_weight_[index]) {
        const auto& counter = points_[point].questions()[index];
        line_[headings_[index] + ".weight"] =
            row == nullptr ? json()
                           : json(counter.weight_of(person, panel_.concept_index_of(row->concept_id)));
      }
    }
    file_.write(writer_.line(line_));
  }
}

bool needs_own_weight(const std::deque<point_counter>& points, std::size_t question) {
  return std::ranges::any_of(points, [&](const point_counter& point) {
    return point.questions()[question].is_reweighted() || point.fieldwork().screened().is_reweighted();
  });
}

}  // namespace understudy::panel
