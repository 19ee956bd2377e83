#pragma once

#include "studies/persona/report/blind_test.hpp"
#include "studies/persona/report/personality.hpp"

namespace understudy::persona {

/// summary.json's `claim`. The paper claims that `thinking` comes closer to a speaker's personality than
/// `plain`, and speaks about as much like them. Each test is absent unless some speaker has a score in both
/// arms.
struct claim_results {
  /// On the first metric.
  std::optional<report::paired_test> utterances;
  std::optional<personality_test> personality;
  /// By people's ratings.
  std::optional<match_test> blind_test;

  /// `point` has the swept fields, if there are any.
  static claim_results of(const report::run_summary& summary, const json& point,
                          const std::optional<personality_results>& personality,
                          const std::optional<blind_test_results>& blind_test);
  /// A sentence for each test.
  std::vector<std::string> sentences(const report::run_summary& summary) const;
};

void to_json(json& out, const claim_results& claim);

}  // namespace understudy::persona
