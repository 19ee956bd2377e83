#pragma once

#include "core/seeded_rng.hpp"
#include "simulation/evolution/environment.hpp"

// The two steps that make an algorithm. Both are shared among threads, and never changed.
namespace understudy::evolution {

/// The parents of one child, as places in the population.
struct mating {
  std::size_t parent = 0;
  std::optional<std::size_t> mate;
  /// Whom the child is to replace, if that is decided beforehand.
  std::optional<std::size_t> loser;
};

struct offspring {
  mating of;
  candidate child;
};

class selection {
public:
  virtual ~selection() = default;

  /// One for each child of this generation.
  virtual std::vector<mating> choose_parents(const std::vector<candidate>& members,
                                             seeded_rng& chance) const = 0;
  /// The next population. The children have all been assessed.
  virtual std::vector<candidate> survivors(std::vector<candidate> members,
                                           std::vector<offspring> children) const = 0;
};

/// All that goes into one child.
struct birth {
  simulation::context& ctx;
  const environment& world;
  const population& among;
  const candidate& parent;
  const candidate* mate = nullptr;
  /// Counts the children of all generations but the first.
  std::size_t number = 0;
  /// Its own.
  draw label;
  seeded_rng chance;
};

class variation {
public:
  virtual ~variation() = default;

  /// How many variants of the first prompt join it in generation 0.
  virtual std::size_t founders() const { return 0; }
  /// Gives the first prompt its traits.
  virtual task<> prepare(birth& of, candidate& first) const = 0;
  /// Changes `child`, which starts as a copy of its parent. False if it is not worth assessing. Throws
  /// `unit_failure` if the teacher fails.
  virtual task<bool> vary(birth& of, candidate& child) const = 0;
};

}  // namespace understudy::evolution
