#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/json.hpp"

// Scores simulated answers against real ones. docs/validity.md gives the definitions.
namespace understudy::evolve::twins {

/// A twin's answer beside the real person's.
struct compared_answer {
  /// The ids of the question and of the concept. Answers that share them form a distribution.
  std::pair<std::string, std::string> item;
  bool is_ordered = false;
  /// The index of the real point or option.
  std::size_t real = 0;
  /// The probability of each point or option. All are 0 if the answer is missing.
  std::vector<double> simulated;
  /// From 0 to 1.
  double closeness = 0;

  /// Sets `simulated`, which must add up to 1, and `closeness`: 1 minus the ranked probability score of
  /// ordered answers, or minus half of the Brier score of others. Both are strictly proper.
  void predict(std::vector<double> probabilities);
  void predict(std::size_t index);
  /// Predicts at random: equal probabilities, or else the expectation of one answer that is drawn from them.
  void guess(bool gives_probabilities);
};

struct compared_person {
  double weight = 1;
  /// It has at least one.
  std::vector<compared_answer> answers;
};

/// Each person's scores: "closeness", "distribution", and their mean, "nearness". "distribution" is the
/// person's linearised term of 1 minus the total variation distance, so the weighted mean over people is
/// exactly that figure, and a paired test of people covers it.
std::vector<json> nearness_scores(std::span<const compared_person> people);

}  // namespace understudy::evolve::twins
