#pragma once

#include <string_view>

namespace understudy::simulation {

/// Whether a model that was to speak as a person declines in words, or speaks of being an AI. It knows
/// English and Japanese. A person's own "I can't recommend it" or "Sorry, not for me" is neither.
bool is_out_of_role(std::string_view reply);

/// Whether a reply that was to be a text alone opens by presenting it, as in "Sure! Here is the review:".
bool has_preamble(std::string_view reply);

}  // namespace understudy::simulation
