#pragma once

#include "simulation/study.hpp"
#include "studies/recommend/settings.hpp"

namespace understudy::recommend {

/// Stores the sorted ids of the "targets" and the "pool", and the records of inputs.hpp. Returns a schema
/// with only notes and data, in which `users.scored` counts the targets that have a held-out item. Throws
/// `input_error`.
report::result_schema import_users(const simulation::data_files& files, const study_settings& settings,
                                   const simulation::study_setup& setup, const simulation::input_sink& store);

}  // namespace understudy::recommend
