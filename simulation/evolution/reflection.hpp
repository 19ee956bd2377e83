#pragma once

#include <memory>

#include "simulation/evolution/operators.hpp"
#include "simulation/evolution/teacher.hpp"

namespace understudy::evolution {

/// Limits on a minibatch. `tokens` includes the task's description. A minibatch has at least one example.
struct minibatch_limits {
  std::size_t examples = SIZE_MAX;
  std::size_t tokens = SIZE_MAX;
};

/// The training examples of the minibatch with that number. Each pass over them has an order of its own, and
/// each minibatch is sorted, so that one of all the examples is always the same.
std::vector<std::size_t> minibatch(const environment& env, minibatch_limits limits, std::size_t number,
                                   std::uint64_t seed);

/// The teacher reads how the parent did on the next minibatch, and rewrites it by the template "rewrite". If
/// `gated`, the child is assessed only if it does better on that minibatch.
std::unique_ptr<variation> reflection(teacher writer, minibatch_limits limits, bool gated,
                                      std::uint64_t seed);

}  // namespace understudy::evolution
