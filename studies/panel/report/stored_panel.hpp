#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "simulation/survey/question.hpp"
#include "simulation/survey/respondents.hpp"

namespace understudy::panel {

/// A question as it is stored with a run. It has no anchors and no logic. Its `options` include the concepts'
/// ids if it is across them, and the option for none.
struct stored_question : survey::question {
  /// It is answered in words, which are rated by similarity or by the model.
  bool by_similarity = false;
  /// Who is asked it, such as "eats is Yes", if it has conditions or tags.
  std::optional<std::string> asked_if;
  bool is_screener = false;
  /// How many screening questions a respondent must have passed to be asked it.
  std::size_t screeners_before = 0;

  /// The JSON that `stored_panel::read` reads it from.
  static json describe(const survey::question& question, const std::vector<survey::question>& all,
                       const std::vector<survey::stimulus>& concepts);
  /// A review's stars, from 1 to 5.
  static stored_question stars(std::string id);

  /// Its options; or its points, each with its label.
  std::vector<std::string> answer_names() const;
};

/// What the results are broken down by: a column of the people, or the answer to a question.
struct stored_segment {
  /// The column, or the question's id.
  std::string column;
  std::vector<std::string> groups;
  /// The question's text, if it is one.
  std::optional<std::string> question_text;
};

/// What the import stored about a panel, in its result schema's `data`.
struct stored_panel {
  survey::sample_profile everybody;
  /// In a monadic test, who is asked about each concept. Otherwise empty.
  std::vector<survey::sample_profile> cells;
  bool is_weighted = false;
  /// Its answers came from a file, so it is not known who was asked what.
  bool is_imported = false;
  std::vector<stored_question> questions;
  std::vector<survey::stimulus> concepts;
  /// Columns first, in the order of a stored respondent's `groups`.
  std::vector<stored_segment> segments;
  /// Those of the people's file.
  std::vector<std::string> columns;

  // These two are set only by a `stopping_reader`, which also takes those who were never asked out of
  // `everybody`.
  /// Who was to be asked about each concept.
  std::vector<survey::sample_profile> asked_by_concept;
  /// By concept, whether it was dropped before the respondent's turn. Null if none was dropped.
  std::function<std::vector<bool>(std::string_view user)> concepts_dropped_before;

  /// `wording` chooses among a question's texts. By default it has the text that was imported.
  static stored_panel read(const json& data, const json& wording = nullptr);

  std::size_t question_index_of(std::string_view id) const;
  /// 0 for no concept.
  std::size_t concept_index_of(const std::optional<std::string>& concept_id) const;
  std::size_t count_screeners() const;
  /// Who was to be asked about the concept, before any screening.
  const survey::sample_profile& asked_about(std::size_t concept_index) const;
};

}  // namespace understudy::panel
