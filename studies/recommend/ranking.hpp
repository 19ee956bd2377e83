#pragma once

#include "core/seeded_rng.hpp"
#include "simulation/context.hpp"

namespace understudy::recommend {

/// A model's ranking of a numbered list, completed to a permutation.
struct ordering {
  /// Every place on the list, counting from 0, once.
  std::vector<std::size_t> places;
  /// How many of the places the model stated. The rest follow in a random order.
  std::size_t stated = 0;
  /// How many numbers in the reply were duplicates, and how many were not on the list.
  std::size_t repeats = 0;
  std::size_t inventions = 0;
  bool cut_off = false;
  placeholder placeholder_kind = placeholder::no;
};

/// Parses a reply that names entries by their numbers or by their `texts`.
ordering read_ordering(std::string_view reply, std::span<const std::string> texts, seeded_rng rng);

/// Asks for a ranking. A reply that names no entry, or mostly invented ones, is retried and then fails the
/// unit.
task<ordering> ask_for_ordering(simulation::context& ctx, std::string request, draw label,
                                std::vector<std::string> texts, seeded_rng rng);

}  // namespace understudy::recommend
