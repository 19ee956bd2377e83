#pragma once

#include "simulation/survey/enrolment.hpp"

namespace understudy::survey {

/// Samples a table of people, by the quotas if there are any. Returns whether their weights differ. The file
/// is read twice, and 32 bytes are kept for each row.
bool enrol_people(const datasets::data_file& file, const survey_settings& chosen,
                  const simulation::study_setup& given, enrolment& panel, report::result_schema& found);

}  // namespace understudy::survey
