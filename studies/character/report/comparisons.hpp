#pragma once

#include "report/study_report.hpp"
#include "studies/character/rows.hpp"

// The comparisons of arms that the general report does not make.
namespace understudy::character {

/// One score of the replies, by arm. The question is the unit, since the replies to one are alike.
class arm_scores {
public:
  void add(const test_row& row, double score);

  report::estimate mean(std::string_view method, const report::inference_settings& inference) const;
  /// `fields` name what the two conditions share. Nothing if they have no question in common.
  std::optional<report::paired_test> compare(std::string_view method, std::string_view against,
                                             const json& fields, const std::string& metric,
                                             const report::inference_settings& inference) const;

private:
  std::vector<report::person_score> scores_of(std::string_view method) const;

  std::map<std::string, std::uint32_t> questions_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> items_;
  /// By arm, and then by the numbers of the question and of its pair with the rule.
  std::map<std::string_view, std::map<std::pair<std::uint32_t, std::uint32_t>, metrics::running_mean>> means_;
};

/// The paper's claims, over the questions of all rules, at each point of a sweep: that `rules` beats `rag`
/// and `evolved` beats `rules` on `na`, and that `usage` grows.
std::vector<report::paired_test> test_claims(const report::summary_sources& sources);

/// For each rule and arm, the share of replies that follow the rule outside its situation, against that of
/// `rag`.
std::vector<report::paired_test> test_outside_use(const report::summary_sources& sources);

/// About the first point of a sweep.
std::string claim_sentences(const std::vector<report::paired_test>& claims);
std::string outside_use_sentence(const std::vector<report::paired_test>& tests);

report::result_table table_of_comparisons(const report::run_summary& summary, std::string subject,
                                          const std::vector<report::paired_test>& tests);

}  // namespace understudy::character
