#pragma once

#include <optional>
#include <string>
#include <vector>

#include "studies/panel/report/stored_panel.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {

/// All that one person was asked and answered, and who they are.
struct respondent_rows {
  std::string id;
  /// The person as the import stored them.
  json record;
  /// See `quota_cells::find_or_add_cell`.
  std::size_t cell = 0;
  double weight = 1;
  /// By question. A row with no usable answer has a null `answer`.
  std::vector<std::vector<answer_row>> rows;

  // These are set by `classify`.
  /// By segment, the index of their group. Absent if they did not answer the segment's question.
  std::vector<std::optional<std::size_t>> groups;
  bool has_answers = false;
  bool is_screened_out = false;
  /// How many screening questions, from the first, they passed or were skipped past.
  std::size_t screeners_passed = 0;
  /// By concept, whether it was dropped before their turn. It may be empty.
  std::vector<bool> is_dropped;

  /// Call it once all the rows are there.
  void classify(const stored_panel& panel);

  /// Their value in a column of the people's file, shown to the model or not. Null if they have none.
  const json& column(std::string_view name) const;
  /// Whether the concept is among theirs, which all are unless the test is monadic or some were dropped.
  bool is_assigned(std::size_t concept_index) const;
  /// Their row for that question and concept if it has an answer, or else null.
  const answer_row* find_answer(std::size_t question, const std::optional<std::string>& concept_id) const;
};

}  // namespace understudy::panel
