#pragma once

#include <string>
#include <vector>

#include "core/json.hpp"

// Tells scales from other lists of options, and asks the questionnaire's own checks what they accept.

namespace understudy::panel::qsf {

/// Why a question with these settings would be refused, or "".
std::string refusal_of(json settings);

/// Whether the label means "Don't know" or "No answer".
bool means_no_opinion(const std::string& label);

/// The settings of a scale with these labels, or null unless their numbers or words show its direction.
json scale_of(const std::vector<std::string>& labels);

}  // namespace understudy::panel::qsf
