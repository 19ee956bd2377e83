#pragma once

#include "simulation/survey/sample_builder.hpp"

namespace understudy::survey {

/// Samples a table of people, by the quotas if there are any. Returns whether their weights differ. The file
/// is streamed, and only 32 bytes are kept for each row.
bool sample_from_table(const datasets::data_file& file, const survey_settings& settings,
                       const simulation::study_setup& setup, sample_builder& builder,
                       report::result_schema& schema);

}  // namespace understudy::survey
