#pragma once

#include "studies/panel/disclosure.hpp"
#include "studies/panel/settings.hpp"

namespace understudy::panel {

struct recruits {
  std::size_t size = 0;
  bool are_weighted = false;
  /// How many are tested on their held-out review. The input "back-tested" lists them.
  std::size_t back_tested = 0;
};

/// Stores the roster and each respondent, from reviews, a table of people, or quotas alone. The design's data
/// gets their `columns`, `segments` and `strata`. Throws `input_error`.
recruits recruit(const studies::data_files& files, const study_settings& chosen, const studies::setup& given,
                 disclosure& columns, const studies::input_sink& store, studies::design& found);

}  // namespace understudy::panel
