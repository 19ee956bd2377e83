#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/chat.hpp"
#include "core/json.hpp"
#include "simulation/survey/question.hpp"

namespace understudy::survey {

/// One respondent's answer to one question, as it is written to a row of results.
struct response {
  std::string question_id;
  /// By the question's type: a text, an option, a list of options, a number, `stars` and `text`, or
  /// an amount by option. Null if there is no answer.
  json answer;
  /// The number, point or stars. Absent for an option outside the scale.
  std::optional<double> value;
  /// The words of an open answer.
  std::optional<std::string> text;
  /// If the words were rated, or the model gave probabilities: that of each point or option. The answer is
  /// then their mean, or drawn from them.
  std::vector<double> distribution;
  /// Set only if the words were compared with the anchors by similarity.
  std::optional<bool> off_topic;
  bool cut_off = false;
  /// "similarity", "model" or "respondent", if the words were rated.
  std::optional<std::string> rated_by;
  /// Why there is no answer: "off_topic", or the name of a `reply_fault`.
  std::optional<std::string> missing;
  /// If their order varies between respondents: the options or points in the order shown. Otherwise null.
  json shown;
  /// If it shared a page: its place there, from 1.
  std::optional<std::size_t> position;
  /// If the question's text has tags: the text with those filled in.
  std::optional<std::string> asked_as;
  /// This answer ended the respondent's survey.
  bool screened_out = false;
  /// In a dry run, whether the answer is made up.
  placeholder placeholder_kind = placeholder::no;

  bool has_answer() const { return !answer.is_null(); }
  /// A whole `value` is an integer, unless it is a mean from rating by similarity.
  json value_as_json() const;
};

/// The question with its tags filled in, and its row if it is a grid's.
std::string text_as_asked(const question& question, const response& row);
/// The answer as a respondent would recall it. The row must have one.
std::string answer_as_text(const question& question, const response& row);

/// Adds its fields to any that `out` has.
void to_json(json& out, const response& row);
void from_json(const json& stored, response& row);

}  // namespace understudy::survey
