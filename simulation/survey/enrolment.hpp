#pragma once

#include "simulation/survey/disclosure.hpp"
#include "simulation/survey/roster.hpp"
#include "simulation/survey/segment.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

/// The cell under that column, whatever its case and punctuation; or "".
std::string cell_at(const json& attributes, std::string_view column);

/// Takes a panel in, wherever it comes from. Everybody is observed before anybody is added.
class enrolment {
public:
  enrolment(const survey_settings& chosen, disclosure& columns, const simulation::input_sink& store,
            report::result_schema& found);

  void observe(const json& attributes);
  /// The same for a row of the user's table, whose columns may be private.
  void observe_row(std::string_view id, const json& attributes, const std::string& file_name);
  /// For a column that may be empty in every row.
  void observe_column(std::string_view column);
  /// Throws `setting_error` if the settings name a column that nobody has.
  void settle();

  void add(std::string id, respondent who);
  /// Returns the ids in the roster's order.
  std::vector<std::string> finish(std::uint64_t seed);

private:
  /// A quota's value stands for the cell, so that its ranges are the groups.
  std::string value_for(const segment& by, const json& attributes) const;

  /// Chooses the columns by which those who answer are weighted to the whole panel.
  void choose_strata();

  const survey_settings& chosen_;
  disclosure& disclosure_;
  const simulation::input_sink& store_;
  report::result_schema& found_;
  std::vector<std::string> columns_;
  std::set<std::string> hidden_columns_;
  std::string weights_column_;
  /// A column whose groups' shares are kept when some people do not answer.
  struct stratum {
    std::string column;
    std::vector<std::string> groups;
    /// Of each group.
    std::vector<std::size_t> counts;
    std::vector<double> weights;
    /// Its place among the segments, unless it is a quota's.
    std::size_t segment = 0;
  };
  std::vector<stratum> strata_;
  std::vector<segment> segments_;
  std::size_t observed_ = 0;
  std::vector<std::string> ids_;
};

}  // namespace understudy::survey
