#pragma once

#include "core/seeded_rng.hpp"
#include "simulation/evolution/environment.hpp"

// An evolutionary algorithm is a `variation` and a `selection`. Both are immutable, and shared among threads.
namespace understudy::evolution {

/// The parents of one child, as indices into the population.
struct mating {
  std::size_t parent = 0;
  std::optional<std::size_t> mate;
  /// The member that the child will replace, if that is decided beforehand.
  std::optional<std::size_t> loser;
  /// The third and later parents.
  std::vector<std::size_t> more_mates;
};

struct offspring {
  mating parents;
  candidate child;
};

/// Decides which members have children, and which survive.
class selection {
public:
  virtual ~selection() = default;

  /// One for each child of this generation.
  virtual std::vector<mating> choose_parents(const std::vector<candidate>& members,
                                             seeded_rng& rng) const = 0;
  /// The next population. The children have all been assessed.
  virtual std::vector<candidate> survivors(std::vector<candidate> members,
                                           std::vector<offspring> children) const = 0;
  /// The member that a child has to beat to be worth keeping, or null if any child is kept.
  virtual const candidate* rival(const std::vector<candidate>& members, const mating& parents) const {
    return &members[parents.loser.value_or(parents.parent)];
  }
};

/// The inputs for making one child.
struct variation_input {
  simulation::context& ctx;
  const environment& env;
  const population& current;
  const candidate& parent;
  const candidate* mate = nullptr;
  /// The child's index among the children of all generations after 0.
  std::size_t number = 0;
  /// The label for the calls that write this child.
  draw label;
  seeded_rng rng;
  std::vector<const candidate*> more_mates;
  /// The child may be stopped early, so calls that only describe it should wait for `describe`.
  bool may_be_stopped = false;
};

/// Writes a child's prompt from its parents.
class variation {
public:
  virtual ~variation() = default;

  /// How many variants of the first prompt join it in generation 0.
  virtual std::size_t founders() const { return 0; }
  /// Gives the first prompt its traits.
  virtual task<> prepare(variation_input& input, candidate& first) const = 0;
  /// Changes `child`, which starts as a copy of its parent. False if it is not worth assessing. Throws
  /// `unit_failure` if the teacher fails.
  virtual task<bool> vary(variation_input& input, candidate& child) const = 0;
  /// Called for a child that `may_be_stopped`, once it has been assessed in full.
  virtual task<> describe(variation_input& /*input*/, candidate& /*child*/) const { co_return; }
};

}  // namespace understudy::evolution
