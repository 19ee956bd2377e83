#pragma once

#include "simulation/survey/disclosure.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

struct recruits {
  std::size_t size = 0;
  bool are_weighted = false;
  /// How many are tested on their held-out review. The input "back-tested" lists them.
  std::size_t back_tested = 0;
};

/// Stores the roster and each respondent, from reviews, a table of people, or quotas alone. The design's data
/// gets their `columns`, `segments` and `strata`. Throws `input_error`.
recruits recruit(const simulation::data_files& files, const survey_settings& chosen,
                 const simulation::study_setup& given, disclosure& columns,
                 const simulation::input_sink& store, report::result_schema& found);

}  // namespace understudy::survey
