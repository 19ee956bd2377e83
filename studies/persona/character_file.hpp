#pragma once

#include "simulation/study.hpp"

namespace understudy::persona {

/// The character file of "SPEAKER" or "SPEAKER/ARM", with the model and the system prompt that the arm's
/// replies are tested with. The speaker may be left out if there is only one. Throws `input_error`.
json character_file_of(const simulation::stored_run& run, const std::string& who);

}  // namespace understudy::persona
