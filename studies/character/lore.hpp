#pragma once

#include "studies/character/settings.hpp"

namespace understudy::character {

/// Who the character is, and all that can be retrieved: from their card, dialogues and documents, without
/// repeats. Adds its notes to `found`, and sets its data. Throws `input_error`.
simulation::character_file read_lore(const simulation::data_files& files, const study_settings& chosen,
                                     const datasets::column_map& columns, report::result_schema& found);

}  // namespace understudy::character
