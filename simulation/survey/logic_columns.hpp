#pragma once

#include <set>
#include <string>
#include <vector>

#include "simulation/survey/question.hpp"

namespace understudy::survey {

/// Checks the people's columns that a questionnaire's conditions and tags refer to.
class logic_columns {
public:
  /// The questions must outlive it.
  explicit logic_columns(const std::vector<question>& questions);

  void observe(const json& attributes);
  /// Call it after the last `observe`. Returns the columns that the logic uses. Throws `setting_error` for an
  /// unknown column, a value that nobody has, or a tag that would tell a model one of the `hidden` columns.
  std::set<std::string> finalise(const std::vector<std::string>& columns,
                                 const std::set<std::string>& hidden) const;

private:
  const std::vector<question>& questions_;
  /// Each value and range that the conditions name, until somebody is seen to have it.
  std::vector<condition> unmatched_;
};

}  // namespace understudy::survey
