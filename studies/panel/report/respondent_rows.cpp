#include "studies/panel/report/respondent_rows.hpp"

#include <algorithm>
#include <cmath>

#include "studies/panel/report/measures.hpp"

namespace understudy::panel {
namespace {

/// The index of the row's point or option.
std::optional<std::size_t> group_by_answer(const stored_question& question, const answer_row* row) {
  if (row == nullptr || (question.has_points() && !row->value)) {
    return std::nullopt;
  }
  if (question.has_points()) {
    return std::lround(row->value.value()) - question.lowest();
  }
  const auto option = std::ranges::find(question.options, to_display_string(row->answer));
  return option == question.options.end() ? std::nullopt
                                          : std::optional<std::size_t>{option - question.options.begin()};
}

}  // namespace

void respondent_rows::classify(const stored_panel& panel) {
  groups.reserve(panel.segments.size());
  for (const auto& [column, labels, question_text] : panel.segments) {
    if (question_text) {
      const auto index = panel.question_index_of(column);
      groups.push_back(group_by_answer(panel.questions[index], find_answer(index, std::nullopt)));
    } else {
      const auto& label = record.at("groups").at(groups.size()).get_ref<const std::string&>();
      groups.emplace_back(std::ranges::find(labels, label) - labels.begin());
    }
  }

  if (panel.concepts_dropped_before) {
    is_dropped = panel.concepts_dropped_before(id);
  }

  std::size_t screeners = 0;
  bool is_passing = true;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const auto& question = panel.questions[index];
    has_answers |= std::ranges::any_of(rows[index], &answer_row::has_answer);
    is_screened_out |= std::ranges::any_of(rows[index], &answer_row::screened_out);
    if (!rows[index].empty()) {
      screeners_passed = std::max(screeners_passed, question.screeners_before);
    }
    if (question.is_screener) {
      const auto* row = find_answer(index, std::nullopt);
      is_passing &= row != nullptr ? !row->screened_out : question.asked_if && rows[index].empty();
      screeners += is_passing ? 1 : 0;
    }
  }
  screeners_passed = std::max(screeners_passed, screeners);
}

const json& respondent_rows::column(std::string_view name) const {
  const auto& shown = member(member(record, "attributes"), name);
  return shown.is_null() ? member(member(record, "hidden"), name) : shown;
}

bool respondent_rows::is_assigned(std::size_t concept_index) const {
  if (!is_dropped.empty() && is_dropped[concept_index]) {
    return false;
  }
  const auto& concepts = member(record, "concepts");
  return concepts.is_null() || std::ranges::count(concepts, json(concept_index)) > 0;
}

const answer_row* respondent_rows::find_answer(std::size_t question,
                                               const std::optional<std::string>& concept_id) const {
  const auto row = std::ranges::find(rows[question], concept_id, &answer_row::concept_id);
  return row != rows[question].end() && row->has_answer() ? &*row : nullptr;
}

}  // namespace understudy::panel
