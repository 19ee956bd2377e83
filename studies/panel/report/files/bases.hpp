#pragma once

#include <deque>
#include <string>

#include "studies/panel/report/point_counter.hpp"

// Whose answers a question's figures are of, for every exported file.

namespace understudy::panel {

/// Such as "Respondents who passed the screening, if eats is Yes".
std::string describe_who_is_asked(const stored_question& question, const stored_panel& panel);

/// Whether the answers to the question with that index may weigh differently from their respondents.
bool needs_own_weight(const std::deque<point_counter>& points, std::size_t question);

}  // namespace understudy::panel
