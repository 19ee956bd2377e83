#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/study_report.hpp"

namespace understudy::persona {

/// One Big Five trait of one speaker, as one arm answered the questionnaire.
struct trait_result {
  std::string name;
  double real = 0;
  /// The mean of the forms' means.
  std::optional<double> score;
  /// The standard deviation across the prompt forms.
  std::optional<double> spread;
  std::map<std::string, double> by_form;
};

/// One speaker's questionnaire in one arm.
struct speaker_personality {
  std::string speaker_id;
  std::string method;
  std::vector<trait_result> traits;
  /// The mean squared error. Absent unless every trait has a score.
  std::optional<double> mse;
  std::size_t answers = 0;
  std::size_t unreadable = 0;
};

/// One arm's questionnaires. Its errors are over the speakers who have one in every arm.
struct arm_personality {
  std::string method;
  report::estimate mse;
  std::vector<std::pair<std::string, std::optional<double>>> mse_by_trait;
  std::optional<double> spread;
  std::size_t answers = 0;
  std::size_t unreadable = 0;
};

/// Whether `method` has a lower error than `against`, on the speakers who have one in both.
struct personality_test {
  std::string method;
  std::string against;
  std::size_t n = 0;
  std::optional<double> difference;
  report::p_values p;
};

/// summary.json's `questionnaire`: the simulated speakers' trait scores, compared with the real ones.
struct personality_results {
  std::string scale;
  std::vector<arm_personality> arms;
  std::vector<personality_test> tests;
  /// The errors of giving everybody the scale's midpoint, and the corpus's mean.
  std::optional<double> midpoint_error;
  std::optional<double> corpus_mean_error;
  std::vector<speaker_personality> speakers;

  /// Nothing if the run has no answers to a questionnaire.
  static std::optional<personality_results> of(const report::summary_sources& sources);
  std::vector<report::section> sections() const;
  /// " Always answering 4 scores 1.32, and the corpus's mean 1.03.", or "".
  std::string guesses_sentence() const;
  std::string finding() const;
};

void to_json(json& out, const speaker_personality& result);
void to_json(json& out, const arm_personality& result);
void to_json(json& out, const personality_test& test);
void to_json(json& out, const personality_results& results);

}  // namespace understudy::persona
