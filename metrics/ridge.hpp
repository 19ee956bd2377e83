#pragma once

#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <vector>

// Ridge regressions that predict people's answers.

namespace understudy::metrics {

/// A value for each person. It is `absent` for those who have none.
using variable = std::vector<double>;
inline constexpr double absent = std::numeric_limits<double>::quiet_NaN();

inline bool is_present(double value) {
  return !std::isnan(value);
}

/// With a mean of 0 and a standard deviation of 1 over those who have a value, and 0 for the others. It is
/// all 0 if the values do not vary.
std::vector<double> standardised(std::span<const double> values);

/// Standardised variables of the same people.
class predictor_table {
public:
  explicit predictor_table(std::size_t people) : people_{people} {}

  void add(std::span<const double> values);

  std::size_t people() const { return people_; }
  std::size_t size() const { return people_ == 0 ? 0 : values_.size() / people_; }
  std::span<const double> operator[](std::size_t column) const {
    return std::span{values_}.subspan(column * people_, people_);
  }
  /// The share of these people who have a value in that column.
  double presence(std::size_t column, std::span<const std::size_t> people) const;

private:
  std::size_t people_;
  /// One column after another.
  std::vector<double> values_;
  std::vector<char> is_present_;
};

/// Predicts any number of outcomes that are known for the same people. The penalty for each is the one with
/// the least leave-one-out error.
class ridge_regression {
public:
  /// It uses those `columns` of the table, which must outlive it. `labelled` are the people whose outcomes
  /// are known, at least three.
  ridge_regression(const predictor_table& table, std::vector<std::size_t> columns,
                   std::vector<std::size_t> labelled);
  ~ridge_regression();

  /// For each person, the predicted difference from the outcomes' mean. A labelled person's comes from a fit
  /// that leaves them out. `outcomes` are by labelled person. `best_guess` is empty, or one more standardised
  /// predictor, by person, which is hardly penalised.
  std::vector<double> predict(std::span<const double> outcomes, std::span<const double> best_guess) const;

private:
  struct decomposition;

  const predictor_table& table_;
  std::vector<std::size_t> columns_;
  std::vector<std::size_t> labelled_;
  std::unique_ptr<const decomposition> fit_;
};

/// Transfer (Fan et al., 2026): regresses the simulated answers to a new question on those to the `columns`,
/// with a penalty of half the number of people, and applies the coefficients to the real answers to the same
/// columns. Returns each person's predicted answer, in standard deviations from the mean.
std::vector<double> transfer(const predictor_table& simulated, const predictor_table& real,
                             std::span<const std::size_t> columns, std::span<const double> new_answers);

}  // namespace understudy::metrics
