#pragma once

#include <string>
#include <unordered_set>

#include "simulation/study.hpp"

namespace understudy::survey {

/// Reads the exported folder of an earlier panel, and stores what each of its respondents remembers under
/// `memory_name_of`. Returns those who answered and were not screened out. Throws `input_error` if the folder
/// is no such export, or if its ids would stand for other people in this run.
std::unordered_set<std::string> import_earlier_wave(const datasets::data_file& folder,
                                                    const simulation::study_setup& setup,
                                                    const simulation::input_sink& store);

}  // namespace understudy::survey
