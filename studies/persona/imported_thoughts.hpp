#pragma once

#include "simulation/study.hpp"
#include "studies/persona/speaker.hpp"

namespace understudy::persona {

/// Reads `[data] thoughts`, a table like the exported thoughts.jsonl, and stores each dialogue's thoughts
/// under `speaker::imported_thoughts_name`. `dialogues` are by `speaker::input_name`. Returns the number of
/// lines that it covers. Throws `input_error` for a row that is not about one of the speakers' own lines.
std::size_t import_thoughts(const datasets::data_file& file, const std::vector<speaker>& speakers,
                            const std::map<std::string, dialogue>& dialogues,
                            const simulation::input_sink& store);

}  // namespace understudy::persona
