// Reads a JSON job from each line of standard input, and prints a line with its results. It calls the panel's
// own statistics directly, since a check of coverage needs thousands of draws.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>

#include "core/json.hpp"
#include "core/seeded_rng.hpp"
#include "metrics/correction.hpp"

namespace understudy {
namespace {

using numbers = std::vector<double>;

/// Null stands for a missing value.
std::vector<metrics::variable> variables_in(const json& lists) {
  std::vector<metrics::variable> variables;
  for (const auto& list : lists) {
    std::ranges::transform(list, std::back_inserter(variables.emplace_back()), [](const json& value) {
      return value.is_null() ? metrics::absent : value.get<double>();
    });
  }
  return variables;
}

json run_ppi(const json& job) {
  const auto list = [&](const char* name) { return job.at(name).get<numbers>(); };
  const auto estimate = metrics::prediction_powered_mean(list("real"), list("predicted"), list("weights"),
                                                         list("others"), list("others_weights"));
  return {{"mean", estimate.mean}, {"standard_error", estimate.standard_error}};
}

/// Sums over the draws, for one question.
struct question_errors {
  double truth = 0;
  double draws = 0;
  double covered = 0;
  double plain_squares = 0;
  double corrected_squares = 0;
};
UNDERSTUDY_JSON_MEMBERS(question_errors, draws, covered, plain_squares, corrected_squares)

/// Each draw keeps the real answers of `n` of the people. The truth is the mean of everybody's.
json run_coverage(const json& job) {
  const auto real = variables_in(job.at("real"));
  const auto simulated = variables_in(job.at("simulated"));
  const auto people = real.front().size();
  metrics::predictor_table table{people};
  for (const auto& variable : variables_in(job.at("predictors"))) {
    table.add(variable);
  }
  const numbers weights(people, 1);
  std::vector<question_errors> errors(real.size());
  for (std::size_t question = 0; question < real.size(); ++question) {
    metrics::running_mean mean;
    for (const auto value : real[question]) {
      if (metrics::is_present(value)) {
        mean.add(value);
      }
    }
    errors[question].truth = mean.estimate().mean;
  }

  for (int draw = 0; draw < job.at("draws"); ++draw) {
    const auto places = seeded_rng(draw, {"draw"}).permutation(people);
    const std::size_t kept = job.at("n");
    metrics::answer_predictor predictor{table, table.size()};
    for (std::size_t question = 0; question < real.size(); ++question) {
      metrics::real_sample sample;
      for (std::size_t person = 0; person < people; ++person) {
        if (places[person] < kept && metrics::is_present(real[question][person])) {
          sample.labelled.push_back(person);
        } else if (metrics::is_present(simulated[question][person])) {
          sample.unlabelled.push_back(person);
        }
      }
      const auto predicted = predictor.predict(real[question], simulated[question], sample);
      const auto corrected = correct_mean(real[question], predicted, weights, sample).value();
      const auto estimate =
          corrected.estimate(job.at("ranges").at(question).get<std::pair<double, double>>());
      auto& sums = errors[question];
      ++sums.draws;
      sums.covered +=
          estimate.ci95.value().first <= sums.truth && sums.truth <= estimate.ci95.value().second ? 1 : 0;
      sums.plain_squares +=
          std::pow(correct_mean(real[question], {}, weights, sample).value().mean - sums.truth, 2);
      sums.corrected_squares += std::pow(estimate.mean - sums.truth, 2);
    }
  }
  return errors;
}

/// The share of the other questions' gaps that the margin from `checked` of them holds.
json run_plausible(const json& job) {
  auto gaps = job.at("gaps").get<numbers>();
  const std::ptrdiff_t checked = job.at("checked");
  seeded_rng rng{1, {"checked"}};
  metrics::running_mean coverage;
  metrics::running_mean margins;
  for (int draw = 0; draw < job.at("draws"); ++draw) {
    rng.shuffle(gaps);
    const auto margin = metrics::conformal_margin({gaps.begin(), gaps.begin() + checked}, 0.9).value();
    margins.add(margin);
    std::for_each(gaps.begin() + checked, gaps.end(),
                  [&](double gap) { coverage.add(gap <= margin ? 1 : 0); });
  }
  return {{"coverage", coverage.estimate().mean}, {"margin", margins.estimate().mean}};
}

}  // namespace
}  // namespace understudy

int main() try {
  using namespace understudy;
  const std::map<std::string, json (*)(const json&)> jobs{
      {"ppi", run_ppi}, {"coverage", run_coverage}, {"plausible", run_plausible}};
  for (std::string line; std::getline(std::cin, line);) {
    const auto job = json::parse(line);
    std::cout << to_text(jobs.at(text_at(job, "job"))(job)) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
