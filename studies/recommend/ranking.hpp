#pragma once

#include "core/seeded_rng.hpp"
#include "simulation/context.hpp"

namespace understudy::recommend {

/// A model's order for a numbered list, made whole.
struct ordering {
  /// Every place on the list, counting from 0, once.
  std::vector<std::size_t> places;
  /// How many of them the model gave. The rest follow in a random order.
  std::size_t given = 0;
  std::size_t repeats = 0;
  std::size_t inventions = 0;
  bool cut_off = false;
  placeholder placeholder_kind = placeholder::no;
};

/// From numbers or texts. It is never told which entry is right.
ordering read_ordering(std::string_view reply, std::span<const std::string> texts, seeded_rng chance);

/// Asks again only if the reply names no entry at all, and then fails the unit.
task<ordering> ask_for_ordering(simulation::context& ctx, std::string request, draw label,
                                std::vector<std::string> texts, seeded_rng chance);

}  // namespace understudy::recommend
