#pragma once

#include "studies/persona/settings.hpp"
#include "studies/persona/speaker.hpp"

namespace understudy::persona {

struct speaker_selection {
  /// In the order of their ids.
  std::vector<speaker> speakers;
  bool speaks_japanese = false;
};

/// Chooses the speakers, splits their dialogues and stores those. The corpus is read twice, so that only the
/// selected speakers' dialogues are held in memory. Throws `input_error`.
speaker_selection select_speakers(const simulation::data_files& files, const study_settings& settings,
                                  const simulation::study_setup& setup, const simulation::input_sink& store,
                                  report::result_schema& schema);

}  // namespace understudy::persona
