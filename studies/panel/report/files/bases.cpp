#include "studies/panel/report/files/bases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/text.hpp"

namespace understudy::panel {

std::string describe_who_is_asked(const stored_question& question, const stored_panel& panel) {
  std::vector<std::string> clauses;
  if (question.screeners_before > 0) {
    clauses.push_back(
        question.screeners_before == panel.count_screeners()
            ? "passed the screening"
            : fmt::format("passed {}", counted(question.screeners_before, "screening question")));
  }
  if (question.is_per_concept() && !panel.cells.empty()) {
    clauses.emplace_back("were shown the concept");
  }
  const auto who = clauses.empty() ? "All respondents" : "Respondents who " + join(clauses, " and ");
  return question.asked_if ? fmt::format("{}, if {}", who, *question.asked_if) : who;
}

bool needs_own_weight(const std::deque<point_counter>& points, std::size_t question) {
  return std::ranges::any_of(points, [&](const point_counter& point) {
    return point.questions()[question].is_reweighted() || point.fieldwork().screened().is_reweighted();
  });
}

}  // namespace understudy::panel
