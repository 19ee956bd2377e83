#include "studies/evolve/twins/nearness.hpp"

#include <map>

namespace understudy::evolve::twins {
namespace {

/// The real answer's probability of that point or option, less the simulated one.
double shortfall(const compared_answer& answer, std::size_t index) {
  return (index == answer.real ? 1 : 0) - answer.simulated[index];
}

}  // namespace

void compared_answer::predict(std::vector<double> probabilities) {
  simulated = std::move(probabilities);
  double gap = 0;
  double squares = 0;
  for (std::size_t index = 0; index < simulated.size(); ++index) {
    gap = (is_ordered ? gap : 0) + shortfall(*this, index);
    squares += gap * gap;
  }
  closeness = 1 - squares / static_cast<double>(is_ordered ? simulated.size() - 1 : 2);
}

void compared_answer::predict(std::size_t index) {
  std::vector<double> probabilities(simulated.size());
  probabilities.at(index) = 1;
  predict(std::move(probabilities));
}

void compared_answer::guess(bool gives_probabilities) {
  const auto share = 1 / static_cast<double>(simulated.size());
  double expectation = 0;
  for (std::size_t index = 0; index < simulated.size(); ++index) {
    predict(index);
    expectation += share * closeness;
  }
  predict(std::vector(simulated.size(), share));
  closeness = gives_probabilities ? closeness : expectation;
}

std::vector<json> nearness_scores(std::span<const compared_person> people) {
  std::map<std::pair<std::string, std::string>, std::vector<double>> shortfalls;
  for (const auto& [weight, answers] : people) {
    for (const auto& answer : answers) {
      auto& totals = shortfalls.try_emplace(answer.item, answer.simulated.size()).first->second;
      for (std::size_t index = 0; index < totals.size(); ++index) {
        totals[index] += shortfall(answer, index) * weight / static_cast<double>(answers.size());
      }
    }
  }

  // The total variation is the sum of the shortfalls that are positive.
  constexpr double rounding_error = 1e-9;
  std::vector<json> scores;
  scores.reserve(people.size());
  for (const auto& person : people) {
    double closeness = 0;
    double variation = 0;
    for (const auto& answer : person.answers) {
      closeness += answer.closeness;
      const auto& totals = shortfalls.at(answer.item);
      for (std::size_t index = 0; index < totals.size(); ++index) {
        variation += totals[index] > rounding_error ? shortfall(answer, index) : 0;
      }
    }
    const auto count = static_cast<double>(person.answers.size());
    scores.push_back({{"nearness", (closeness + count - variation) / (2 * count)},
                      {"closeness", closeness / count},
                      {"distribution", 1 - variation / count}});
  }
  return scores;
}

}  // namespace understudy::evolve::twins
