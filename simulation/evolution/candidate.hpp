#pragma once

#include <string>
#include <vector>

#include "core/chat.hpp"
#include "core/json.hpp"
#include "core/names.hpp"

namespace understudy::evolution {

/// The outcome of a new candidate. Only `kept` and `dropped` ones have been assessed.
enum class candidate_status {
  kept,       ///< It joined the population.
  dropped,    ///< Selection did not keep it.
  gated,      ///< It did no better than its parent on the examples that it was written from.
  unchanged,  ///< There was nothing to learn, or the population has that prompt already.
  rejected,   ///< The environment rejected every draft.
  failed,     ///< The teacher gave no usable prompt.
  stopped,    ///< It was so far behind on some validation examples that it was not tried on the rest.
};
inline constexpr enum_names<candidate_status, 7> status_names{
    {"kept", "dropped", "gated", "unchanged", "rejected", "failed", "stopped"}};

/// A prompt's scores on the validation examples, which selection uses.
struct assessment {
  /// From 0 to 1, and higher is better.
  double fitness = 0;
  std::vector<double> by_example;
  /// The mean score by metric, as reported to the user.
  json scores;
  /// Extra fields for the candidate's lineage row, such as `unscored` and `copied`.
  json remarks = json::object();
  /// Whether a dry run made up some of the replies that were scored. It is not stored.
  placeholder placeholder_kind = placeholder::no;
};

/// One prompt, with its origin and its scores.
struct candidate {
  /// Its generation and its number within that, as in "7.2", and then its island's letter if it has one.
  std::string id;
  std::size_t generation = 0;
  std::vector<std::string> parents;
  /// The operator that made it.
  std::string made_by;
  std::string prompt;
  /// What the variation passes on to children besides the prompt.
  json traits = json::object();
  /// By metric, on the training examples that it was written from, if it was tried on them.
  json training_scores;
  assessment measured;

  double fitness() const { return measured.fitness; }
};

/// The state that one generation passes to the next.
struct population {
  std::vector<candidate> members;
  /// The fittest so far, and the earliest of those.
  candidate best;
  std::string first_prompt;
  /// The number of consecutive generations in which every child failed.
  std::size_t failed_generations = 0;
};

UNDERSTUDY_JSON_MEMBERS(assessment, fitness, by_example, scores, remarks)
UNDERSTUDY_JSON_MEMBERS(candidate, id, generation, parents, made_by, prompt, traits, training_scores,
                        measured)

inline void to_json(json& out, const population& state) {
  out = {{"members", state.members},
         {"best", state.best},
         {"first_prompt", state.first_prompt},
         {"barren", state.failed_generations}};
}

inline void from_json(const json& in, population& state) {
  state = {in.at("members"), in.at("best"), in.at("first_prompt"), in.at("barren")};
}

}  // namespace understudy::evolution
