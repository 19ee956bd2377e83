#pragma once

#include "simulation/study.hpp"

namespace understudy::panel {

/// The variables of the template "interview".
json character_template_shape();

/// The character file of one respondent, who remembers what they have answered. Throws `input_error`.
json character_file_of(const simulation::stored_run& run, const std::string& user);

}  // namespace understudy::panel
