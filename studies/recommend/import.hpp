#pragma once

#include "simulation/study.hpp"
#include "studies/recommend/settings.hpp"

namespace understudy::recommend {

/// Stores the sorted ids of the "targets" and the "pool", and what inputs.hpp describes. The design gets its
/// notes and data, in which `users.scored` counts the targets that have something held out. Throws
/// `input_error`.
report::result_schema import_people(const simulation::data_files& files, const study_settings& chosen,
                                    const simulation::study_setup& given,
                                    const simulation::input_sink& store);

}  // namespace understudy::recommend
