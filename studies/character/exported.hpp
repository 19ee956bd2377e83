#pragma once

#include "simulation/character_file.hpp"
#include "simulation/study.hpp"

namespace understudy::character {

/// The run's character, without its retrieval settings. `tested` is the summary's `rules`: each rule in it
/// has the wording that is `exported` at the first point of a sweep.
simulation::character_file exported_character(const json& experiment, const simulation::input_source& input,
                                              const json& tested);

/// For `study_definition::character_file_of`.
json character_file_of(const simulation::stored_run& run, const std::string& person);

}  // namespace understudy::character
