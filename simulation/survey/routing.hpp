#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "simulation/survey/questionnaire.hpp"
#include "simulation/survey/respondents.hpp"
#include "simulation/survey/shown_page.hpp"

namespace understudy::survey {

/// What a `value_test` sees of an answer: its number or point, its options, or the first of a ranking.
std::vector<std::string> tested_values(const question& question, const response& row);

/// Follows a questionnaire's logic for one respondent: which questions they are asked, in what words, and
/// whether they are screened out. A question is skipped if it depends on an answer that is missing.
class routing {
public:
  /// `columns` has the respondent's cells, or is null for a respondent with no persona, who passes every
  /// condition on a column. `concepts` must outlive it.
  routing(json columns, const std::vector<stimulus>& concepts)
      : columns_(std::move(columns)), concepts_{concepts} {}

  /// Forgets the answers about the concept before this one.
  void turn_to(const stimulus& about);
  /// Those of the page's questions that this respondent is asked.
  std::vector<posed_question> questions_on(const page& questions) const;
  /// Notes an answer, and sets its `screened_out`.
  void record(const question& question, response& row);
  /// Whether the respondent was screened out, or gave no answer to a screening question.
  bool has_ended() const { return has_ended_; }

private:
  struct given_answer {
    const question* source = nullptr;
    response row;
  };

  bool holds(const condition& condition) const;
  std::optional<std::string> text_of(const reference& tag) const;
  std::string piped_answer(const given_answer& answer) const;

  json columns_;
  const std::vector<stimulus>& concepts_;
  const stimulus* about_ = nullptr;
  /// By question id.
  std::map<std::string, given_answer> answers_;
  bool has_ended_ = false;
};

}  // namespace understudy::survey
