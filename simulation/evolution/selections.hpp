#pragma once

#include <memory>

#include "simulation/evolution/operators.hpp"

namespace understudy::evolution {

struct truncation_settings {
  std::size_t population = 1;
  std::size_t children = 1;
  /// The chance that a child has more than one parent.
  double crossover = 0;
  /// Whether the youngest survive, rather than the fittest.
  bool takes_latest = false;
  /// How many such a child has, if there are that many members.
  std::size_t parents = 2;
};

/// A parent is the fitter of two drawn. Of equally fit candidates the older survives.
std::unique_ptr<selection> truncation(truncation_settings settings);

/// Pairs the members at random. In each pair, the child of the fitter member replaces the other member.
std::unique_ptr<selection> tournament();

/// GEPA's selection. Keeps the fewest candidates that hold the best score on every example, and draws a
/// parent in proportion to the number of examples that it is best on.
std::unique_ptr<selection> pareto_fronts(std::size_t children);

}  // namespace understudy::evolution
