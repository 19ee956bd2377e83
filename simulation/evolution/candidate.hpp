#pragma once

#include <string>
#include <vector>

#include "core/json.hpp"
#include "core/names.hpp"

namespace understudy::evolution {

/// What became of a new candidate. Only the first two have been assessed.
enum class fate {
  kept,       ///< It joined the population.
  dropped,    ///< Selection passed it over.
  gated,      ///< It did no better than its parent on the examples that it was written from.
  unchanged,  ///< There was nothing to learn, or the population has that prompt already.
  rejected,   ///< The environment objected to every draw.
  failed,     ///< The teacher gave no usable prompt.
};
inline constexpr enum_names<fate, 6> fate_names{
    {"kept", "dropped", "gated", "unchanged", "rejected", "failed"}};

/// How a prompt did on the examples that selection goes by.
struct assessment {
  /// From 0 to 1, and higher is better.
  double fitness = 0;
  std::vector<double> by_example;
  /// By metric, as the user knows them.
  json scores;
  /// Further fields for its row of the lineage.
  json remarks = json::object();
};

struct candidate {
  /// Its generation and its place in it: "7.2".
  std::string id;
  std::size_t generation = 0;
  std::vector<std::string> parents;
  /// The operator that made it.
  std::string made_by;
  std::string prompt;
  /// Whatever the variation hands down besides the prompt.
  json traits = json::object();
  /// By metric, on the training examples that it was written from, if it was tried on them.
  json training_scores;
  assessment measured;

  double fitness() const { return measured.fitness; }
};

/// All that one generation hands to the next.
struct population {
  std::vector<candidate> members;
  /// The fittest so far, and the earliest of those.
  candidate best;
  std::string first_prompt;
  /// How many generations in a row the teacher has failed in.
  std::size_t barren = 0;
};

UNDERSTUDY_JSON_MEMBERS(assessment, fitness, by_example, scores, remarks)
UNDERSTUDY_JSON_MEMBERS(candidate, id, generation, parents, made_by, prompt, traits, training_scores,
                        measured)
UNDERSTUDY_JSON_MEMBERS(population, members, best, first_prompt, barren)

}  // namespace understudy::evolution
