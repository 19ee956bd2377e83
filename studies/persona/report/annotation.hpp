#pragma once

#include "report/study_report.hpp"
#include "studies/persona/rows.hpp"

namespace understudy::persona {

/// summary.json's `annotation`: what became of the thoughts.
struct annotation_results {
  /// Lines that have a thought, and lines whose first thought took a call of its own.
  std::size_t thoughts = 0;
  std::size_t one_by_one = 0;
  /// By `thought_fate`, and by `verdict`.
  std::array<std::size_t, thought_fate_names.names.size()> fates{};
  std::array<std::size_t, verdict_names.names.size()> ratings{};
  /// Thoughts on which the judge gave no usable verdict.
  std::size_t unrated = 0;
  std::size_t decoys = 0;
  std::size_t decoys_passed = 0;
  std::size_t dialogues_without_thoughts = 0;
  /// Why the first missing thought is missing.
  std::string problem;

  static annotation_results of(const report::summary_sources& sources);
  report::section section() const;
  std::vector<std::string> warnings() const;
};

void to_json(json& out, const annotation_results& results);

}  // namespace understudy::persona
