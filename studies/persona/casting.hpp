#pragma once

#include "studies/persona/settings.hpp"
#include "studies/persona/speaker.hpp"

namespace understudy::persona {

struct cast_of_speakers {
  /// In the order of their ids.
  std::vector<speaker> speakers;
  bool speaks_japanese = false;
};

/// Chooses the speakers, splits their dialogues and stores those. The corpus is read twice, so that only the
/// chosen ones' dialogues are held. Throws `input_error`.
cast_of_speakers import_speakers(const simulation::data_files& files, const study_settings& chosen,
                                 const simulation::study_setup& given, const simulation::input_sink& store,
                                 report::result_schema& found);

}  // namespace understudy::persona
