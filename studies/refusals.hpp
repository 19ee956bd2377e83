#pragma once

#include <string_view>

namespace understudy::studies {

/// Whether a model that was to speak as a person declines in words, or speaks of being an AI. It knows
/// English and Japanese. A person's own "I can't recommend it" or "Sorry, not for me" is neither.
bool is_out_of_role(std::string_view reply);

}  // namespace understudy::studies
