#pragma once

#include "studies/character/settings.hpp"

namespace understudy::character {

/// Visits the file, or each table in the folder. Throws `input_error` if there is none.
void for_each_table(const datasets::data_file& source,
                    const std::function<void(const datasets::data_file&)>& visit);

/// Reads the character's dialogues and documents, and joins them to its `card`, if that is not null, without
/// duplicates. Adds notes and counts to `schema`. Throws `input_error`.
simulation::character_file read_character(const simulation::data_files& files, const json& card,
                                          const study_settings& settings, const datasets::column_map& columns,
                                          report::result_schema& schema);

}  // namespace understudy::character
