#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Reads a model's replies to the examples' questions.
namespace understudy::evolve {

/// The options that the reply selects, by number or by text, as numbers from 1, in order and without repeats.
/// Numbers out of range are left out. The list is empty for "none" or -1, and absent if the reply is
/// unreadable.
std::optional<std::vector<int>> selected_options(std::string_view reply,
                                                 std::span<const std::string> options);

/// Whether the two are equal by `exact_form`. A number may have a unit, and "(B) and its text" matches "B".
bool is_exact(std::string_view answer, std::string_view truth);

/// Divides a reply to several questions at its labels, Q1 and so on, or if it has none into as many lines.
/// A part that is not there is empty.
std::vector<std::string> parts_by_question(std::string_view reply, std::size_t questions);

}  // namespace understudy::evolve
