#pragma once

#include <vector>

#include "simulation/study.hpp"
#include "simulation/survey/respondents.hpp"

namespace understudy::survey {

/// Reads the exported folder of an earlier panel, and stores what each of its respondents remembers under
/// `memory_name_of`. Returns those who answered and were not screened out, each with those of `concepts` that
/// they answered about. Throws `input_error` if the folder is no such export, or if its ids would stand for
/// other people in this run.
concepts_by_user import_earlier_wave(const datasets::data_file& folder, const std::vector<stimulus>& concepts,
                                     const simulation::study_setup& setup,
                                     const simulation::input_sink& store);

}  // namespace understudy::survey
