#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "studies/panel/report/stored_panel.hpp"
#include "studies/panel/rows.hpp"

// Turns answers into numbers, so that every figure of a table is a weighted mean.

namespace understudy::panel {

/// One answer, in numbers.
struct numeric_answer {
  /// What is averaged and compared: the number, or the share of the first option.
  double value = 0;
  /// How much of the answer lies at each point, rounded number or option index.
  std::vector<std::pair<double, double>> shares;
  /// Each option's place in a ranking, from 1.
  std::vector<double> ranks;
  /// If it is one of the question's `missing` options, that one's index. Nothing else is then set.
  std::optional<std::size_t> outside;

  /// `answer` is a number, an option, a list of options or amounts by option. `distribution` is a row's.
  static numeric_answer of(const stored_question& question, const json& answer,
                           std::span<const double> distribution = {});
  static numeric_answer of_row(const stored_question& question, const survey::response& row) {
    return of(question, row.value ? json(*row.value) : row.answer, row.distribution);
  }

  /// How much of it lies at that point or option index.
  double share_at(double key) const;
  /// The option's share, or in a ranking its rank negated, so that higher is better.
  double option_score(std::size_t option) const {
    return ranks.empty() ? share_at(static_cast<double>(option)) : -ranks[option];
  }
};

enum class measure_kind { option, net, top_two, bottom_two, outside, mean, nps, mean_rank, amount };
inline constexpr enum_names<measure_kind, 9> measure_kind_names{
    {"option", "net", "top_two", "bottom_two", "outside", "mean", "nps", "mean_rank", "amount"}};

/// One row of a question's table, such as an option's share or the mean.
struct measure {
  measure_kind kind = measure_kind::mean;
  std::string label;
  /// The points or option indices that it is about; for `outside`, an index of the `missing` options.
  std::vector<double> keys;
  /// What its share is multiplied by.
  double scale = 1;

  /// Whether its values run from 0 to 1.
  bool is_share() const { return kind <= measure_kind::outside; }
  /// The least and the greatest value that it can have, if it has such.
  std::optional<std::pair<double, double>> range_in(const stored_question& question) const;
  /// Nothing if the answer is not in its base.
  std::optional<double> value_in(const numeric_answer& answer) const;
};

/// In the order of a table's rows. A text has none.
std::vector<measure> measures_of(const stored_question& question);

}  // namespace understudy::panel
