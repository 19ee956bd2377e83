#pragma once

#include "studies/persona/stand_in.hpp"

// The paper's test by people: from a model's answers, which of two charts is the person that it plays?
namespace understudy::persona {

inline constexpr std::string_view interviews_file = "interviews.jsonl";
inline constexpr std::string_view ratings_file = "ratings.jsonl";

const datasets::table_layout& rating_layout();

/// From the files that the sheet saves, or a folder of them: rows of `rater`, `case` and `choice`. A rater's
/// later choice replaces an earlier one. Throws `input_error`.
json read_ratings(const datasets::data_file& source, const datasets::column_map& columns);

/// The body of a unit that has the ten items answered with reasons, and adds one case for the sheet. A case's
/// id is made from all that a rater sees, so ratings of other answers never count for it.
task<> interview(simulation::context& ctx, stand_in prompt_builder, std::uint64_t seed);

}  // namespace understudy::persona
