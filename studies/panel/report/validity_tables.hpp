#pragma once

#include <optional>
#include <string>
#include <vector>

#include "studies/panel/report/results.hpp"
#include "studies/panel/report/wording.hpp"

// The tables of how near a panel came to real people, for the page and the workbook alike.

namespace understudy::panel {

struct listed_table {
  enum class format { count, decimal, percent };

  struct figure {
    std::optional<double> value;
    format shown_as = format::decimal;
    /// Its place on its scale, from 0 to 1, if it is charted.
    std::optional<double> bar;
  };

  struct row {
    std::vector<std::string> labels;
    std::vector<figure> figures;
  };

  std::string title;
  std::string note;
  std::vector<std::string> headings;
  std::vector<row> rows;
};

/// Each measure of nearness, for the panel and for what it is set against.
listed_table contenders_table(const validity_scorecard& card);
/// The real and the simulated figure of each question and concept.
listed_table real_figures_table(const validity_scorecard& card, const report_wording& words);
/// The same by segment.
listed_table real_segments_table(const validity_scorecard& card, const report_wording& words);
/// The panel's measures for each question and concept.
listed_table question_measures_table(const validity_scorecard& card, const report_wording& words);
/// It has no rows unless a sweep has real answers.
listed_table ranked_points_table(const panel_results& results);
listed_table fieldwork_table(const panel_results& results);

/// What transfer achieved, or "".
std::string transfer_sentence(const validity_scorecard& card);
/// The verdict, and what the panel's own means are worth in real people.
std::string verdict_sentences(const validity_scorecard& card);

}  // namespace understudy::panel
