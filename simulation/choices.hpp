#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Reading which entries of a numbered list a model chose.
namespace understudy::simulation {

/// How a line must match an entry's text. With `closest` it may be shortened or slightly changed, and a
/// numbered line that matches no entry gives 0.
enum class matching { exact, closest };

/// The numbers that the reply lists, counting from 1, with any repeats and any that are not on the list. -1
/// stands for "none". The list is the marked answer or else the reply's only one: a line of numbers or texts,
/// which may follow a heading and its colon, or a line for each. Numbers in sentences are never taken, so the
/// result is empty if there is no list, or if there are several that differ.
std::vector<int> parse_choices(std::string_view reply, std::span<const std::string> texts, matching mode);

}  // namespace understudy::simulation
