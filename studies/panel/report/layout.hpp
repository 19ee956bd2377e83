#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/charts.hpp"
#include "studies/panel/report/results.hpp"

namespace understudy::panel {

/// An effective sample size below this is marked as a small base.
inline constexpr double small_base_threshold = 30;

/// Such as "63% (51% to 74%)".
std::string share_text(const report::share_estimate& value);

/// A bar for each row's shares of the question's points or options; or "" if that would not be readable.
std::string stacked_chart(const stored_question& question, std::vector<report::stacked_bar> bars);

/// Lays out one question's results as a table and a chart.
class result_layout {
public:
  /// The results are the whole panel's, or those of the groups of the segment `column`. They and the question
  /// must outlive it.
  result_layout(const stored_question& question, std::span<const answer_summary> results,
                std::optional<std::string> column = std::nullopt)
      : question_{question}, results_{results}, column_{std::move(column)} {}

  /// Headings first.
  std::vector<report::table_row> rows() const;
  std::string figure() const;

private:
  /// The cells that say whose result it is.
  report::table_row labels_of(const answer_summary& result) const;
  report::headed_cells cells_of(const answer_summary& result) const;
  void add_row_for_each_option(std::vector<report::table_row>& table) const;

  const stored_question& question_;
  std::span<const answer_summary> results_;
  std::optional<std::string> column_;
};

}  // namespace understudy::panel
