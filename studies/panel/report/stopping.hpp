#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/study_report.hpp"
#include "studies/panel/report/question_counter.hpp"
#include "studies/panel/stopping/plan.hpp"

namespace understudy::panel {

/// Why and when a panel with `[panel.stopping]` stopped, as of its last look. docs/panel-stopping.md
/// describes it as a member of summary.json.
struct stopping_summary {
  /// One of the rule's candidates.
  struct figure {
    /// Absent unless the candidates are the concepts.
    std::optional<std::string> concept_id;
    /// Its row in the question's tables, and that row's index.
    measure row;
    std::size_t row_index = 0;
    report::estimate value;
    /// How many respondents there had been when it was ruled out.
    std::optional<std::size_t> ruled_out_at;
  };

  struct look {
    std::size_t people = 0;
    double margin = 0;
    /// How many candidates were not ruled out.
    std::size_t remaining = 0;
  };

  stop_plan plan;
  std::string question_id;
  /// Absent until it has stopped.
  std::optional<metrics::stop_reason> reason;
  /// The best first.
  std::vector<figure> figures;
  std::vector<look> looks;
  /// The units that the interviews have had.
  std::size_t units = 0;

  std::size_t people() const { return looks.empty() ? 0 : looks.back().people; }
  /// The share of the interviews' units that were never run. Absent until it has stopped.
  std::optional<double> saved() const;
};

void to_json(json& out, const stopping_summary& stopping);

/// Reads a run's looks, and makes its report true to them.
class stopping_reader {
public:
  /// Nothing unless the panel has `[panel.stopping]`.
  static std::optional<stopping_reader> read(const report::summary_sources& sources);

  /// Takes out of the panel those who were never to be asked, so that they do not count as missing.
  void restrict_to_interviewed(stored_panel& panel) const;
  /// Adds the `stopping_summary`, and gives the question that decided intervals and tests between concepts
  /// that allow for stopping.
  void revise(panel_figures& figures, const std::vector<question_counter>& counters,
              const stored_panel& panel) const;

private:
  stopping_reader(stop_plan plan, std::uint64_t seed)
      : plan_{std::move(plan)}, rule_{plan_.design}, seed_{seed} {}

  stopping_summary summarise(const question_counter& counter, const stored_panel& panel) const;
  void revise_intervals(answer_summary& answers, const question_counter& counter, std::size_t about) const;
  std::vector<concept_test> comparisons(const question_counter& counter, const stored_panel& panel) const;
  void revise_letters(banner_table& by_concept) const;

  stop_plan plan_;
  /// These two are as of the last look. The record is empty before the first.
  metrics::stopping_rule rule_;
  look_record record_;
  std::vector<stopping_summary::look> looks_;
  std::uint64_t seed_;
};

}  // namespace understudy::panel
