#pragma once

#include <optional>

#include "store/reader.hpp"

namespace understudy::daemon {

/// Whether the run evolves a prompt on examples, so that `cost_left_in_search` applies.
bool is_prompt_search(const store::run_record& run);

/// What the rest of the run will cost in dollars, if its generations go on as its latest have. A plan cannot
/// tell: it does not know how long the prompts will be, or how many children will be scored in full. Unknown
/// until a generation has followed the first.
std::optional<double> cost_left_in_search(const store::reader& journal, const store::run_record& run);

}  // namespace understudy::daemon
