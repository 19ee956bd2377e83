#pragma once

#include "studies/persona/speaker_arm.hpp"

// The blind test: raters read a model's answers, and pick which of two Big Five charts is the imitated
// speaker's.
namespace understudy::persona {

const datasets::table_layout& rating_layout();

/// Reads a file that the rating sheet saved, or a folder of them. A rater's
/// later choice replaces an earlier one. Throws `input_error`.
std::vector<rating_row> read_ratings(const datasets::data_file& source, const datasets::column_map& columns);

/// The body of a unit that asks the model the ten items, with reasons, and emits one `interview_row`. A
/// case's id is a hash of all that a rater sees, so ratings of other answers never count for it.
task<> interview(simulation::context& ctx, speaker_arm subject, std::uint64_t seed);

}  // namespace understudy::persona
