#pragma once

#include <limits>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/json.hpp"

// Sets of respondents, in the form that `when` has: alternatives, each a list of tests that must all pass.
// An operation throws `unsupported` if its result would have too many alternatives.

namespace understudy::panel::qsf {

struct variable;

/// Passes for those who have one of `values`, or a number in the range. Those who were not asked fail.
struct variable_test {
  std::shared_ptr<const variable> subject;
  /// Indices of the subject's values.
  std::set<std::size_t> values;
  /// For a multi: none of the values was chosen.
  bool is_negated = false;
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

using alternative = std::vector<variable_test>;
/// Nobody, if it is empty.
using audience = std::vector<alternative>;

/// A question, a grid's row, or the arm that a randomiser assigns.
struct variable {
  enum class kind { arm, single, multi, number };

  std::string id;
  kind type = kind::arm;
  std::vector<std::string> values;
  audience asked;
  audience not_asked;
  /// The limits of a number.
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

audience everybody();
/// Those who were asked, and pass.
audience passing(const variable_test& test);
audience both(const audience& first, const audience& second);
audience either(audience first, const audience& second);
audience all_but(const audience& excluded);
bool is_within(const audience& inner, const audience& outer);

/// The test as `when` and `screen_out` write it.
json setting_of(const variable_test& test);
/// The value of `when`, or null for everybody. A table has one test of a question: if more are needed, the
/// rest are left out and `is_exact` is cleared.
json when_of(const audience& asked, bool& is_exact);
/// A whole number without its ".0".
json json_number(double number);

/// What separates "more than" from "at least".
inline constexpr double smallest_step = 1e-6;

}  // namespace understudy::panel::qsf
