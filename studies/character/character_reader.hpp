#pragma once

#include "studies/character/settings.hpp"

namespace understudy::character {

/// Reads the character's card, dialogues and documents, without duplicates. Adds notes and counts to
/// `schema`. Throws `input_error`.
simulation::character_file read_character(const simulation::data_files& files, const study_settings& settings,
                                          const datasets::column_map& columns, report::result_schema& schema);

}  // namespace understudy::character
