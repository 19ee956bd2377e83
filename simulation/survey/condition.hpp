#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/settings.hpp"

// The parts of a questionnaire's logic: what a question refers to, and tests of its value.

namespace understudy::survey {

/// Something that a question's `when` or its text refers to.
struct reference {
  enum class source { answer, person, stimulus };

  source from = source::answer;
  /// A question's id, or a column of the people or the concepts. Empty for the concept's id.
  std::string name;

  bool operator==(const reference&) const = default;
};

/// Passes the listed values, or the numbers in a range.
struct value_test {
  /// Options, points of a scale, cells, or ranges such as "18-34".
  std::vector<std::string> values;
  /// Every value passes but those listed.
  bool is_negated = false;
  std::optional<double> min;
  std::optional<double> max;

  /// Reads the table's member `name`: a value, a list, `{not = LIST}` or `{min = N, max = N}`. Throws
  /// `setting_error`.
  static value_test parse(const settings_reader& table, const std::string& name);

  /// `texts` are a cell, a number or the options that were chosen.
  bool passes(std::span<const std::string> texts) const;
  /// Such as "is Yes or Maybe", or "is 6 or less".
  std::string describe() const;
};

struct condition {
  reference subject;
  value_test test;
  /// The path of its setting, for messages.
  std::string key;
};

/// It holds if it is empty, or if all the conditions of any one of its lists hold.
using condition_lists = std::vector<std::vector<condition>>;

/// A text, divided at its tags such as `{{answers.score}}`.
struct piped_text {
  /// The text around the tags. There is one more of these than there are tags.
  std::vector<std::string> parts;
  std::vector<reference> tags;

  /// Refuses, as the table's setting `name`, a tag that refers to nothing that can be piped.
  static piped_text parse(std::string_view text, const settings_reader& table, std::string_view name);
};

}  // namespace understudy::survey
