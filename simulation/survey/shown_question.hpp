#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulation/survey/answers.hpp"
#include "simulation/survey/respondents.hpp"
#include "simulation/survey/response.hpp"

namespace understudy::survey {

/// A question that is to be asked, and its text with any tags filled in.
struct posed_question {
  const question* source = nullptr;
  std::string text;
};

/// What decides the order in which one respondent sees options, points and rows.
struct display_order {
  std::uint64_t seed = 0;
  std::string respondent;
  bool reverses_scales = false;
  /// The id of the concept that the questions are about, or "". It changes no order.
  std::string concept_id;
};

/// One question with its options in one respondent's order. It turns their answer into a row that does not
/// depend on that order.
class shown_question {
public:
  /// `concepts` are the options of a question that is across them.
  shown_question(posed_question posed, std::size_t place, const std::vector<stimulus>& concepts,
                 const display_order& order);

  bool lists_options(bool lists_concepts) const {
    return !source->is_free_text() || source->has_options() || (lists_concepts && source->across_concepts);
  }
  /// For the template `question`.
  json template_values(bool lists_concepts) const;

  /// Keeps the reply's answer and returns "". If it has none, returns what is wrong, as a sentence for the
  /// model.
  std::string read(const chat_reply& reply);
  /// Makes up an answer, for a dry run.
  void fill_in(const chat_reply& placeholder_reply);
  /// Its answer is null unless one has been read.
  response row() const;
  /// The row's answer as later calls repeat it.
  std::vector<std::string> recalled_lines(const response& row) const;

  const question* source;
  std::string text;
  /// Its place among the page's questions as they were given.
  std::size_t number;
  /// By option, in the order shown: what a row calls it, what it reads, and what a reply calls it.
  std::vector<std::string> names;
  std::vector<std::string> texts;
  std::vector<std::string> labels;
  std::optional<answer> parsed;

private:
  void arrange_options(const std::vector<stimulus>& concepts, const display_order& order);
  void arrange_points(const display_order& order);
  /// Sets the row's distribution, and returns the answer that is drawn from the probabilities.
  answer draw_answer(response& row) const;

  /// Each option's index among the question's options or points. The `missing` options have none.
  std::vector<std::size_t> indices_;
  /// See `response::shown`.
  json shown_;
  /// Seeds the answer that is drawn from probabilities.
  std::uint64_t draw_seed_ = 0;
};

}  // namespace understudy::survey
