#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/json.hpp"

namespace understudy::survey {

/// One respondent's answer to one question, as it is written to a row of results.
struct response {
  std::string question_id;
  /// By the question's type: a text, an option, a list of options, a number, or `stars` and `text`. Null if
  /// there is no answer.
  json answer;
  /// The number, point or stars.
  std::optional<double> value;
  /// The words of an open answer.
  std::optional<std::string> text;
  /// If the words were rated: the probability of each point of the scale.
  std::vector<double> distribution;
  /// Set only if the words were compared with the anchors by similarity.
  std::optional<bool> off_topic;
  bool cut_off = false;
  /// "similarity", "model" or "respondent", if the words were rated.
  std::optional<std::string> rated_by;
  /// Why there is no answer: "off_topic", or the name of a `reply_fault`.
  std::optional<std::string> missing;

  bool has_answer() const { return !answer.is_null(); }
  /// A whole `value` is an integer, unless it is a mean from rating by similarity.
  json value_as_json() const;
};

/// Adds its fields to any that `out` has.
void to_json(json& out, const response& row);
void from_json(const json& stored, response& row);

}  // namespace understudy::survey
