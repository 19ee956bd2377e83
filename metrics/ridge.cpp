#include "metrics/ridge.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <algorithm>
#include <array>

#include "metrics/statistics.hpp"

namespace understudy::metrics {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The penalties that are tried, for each predictor. The last all but ignores the predictors.
constexpr std::array penalties_per_column{0.03, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 30'000.0};
/// A few predictors are penalised as this many would be.
constexpr std::size_t penalised_columns_min = 20;
/// It shrinks the best guess's coefficient by half among this many people.
constexpr double best_guess_penalty = 60;

Eigen::Map<const VectorXd> as_vector(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

/// The table's cells for those people and columns.
MatrixXd cells_of(const predictor_table& table, std::span<const std::size_t> people,
                  std::span<const std::size_t> columns) {
  MatrixXd cells(people.size(), columns.size());
  for (Index column = 0; column < cells.cols(); ++column) {
    const auto values = table[columns[column]];
    for (Index row = 0; row < cells.rows(); ++row) {
      cells(row, column) = values[people[row]];
    }
  }
  return cells;
}

/// For each person, the columns' values times the coefficients.
std::vector<double> linear_predictions(const predictor_table& table, std::span<const std::size_t> columns,
                                       const VectorXd& coefficients) {
  std::vector<double> predictions(table.people());
  Eigen::Map<VectorXd> sums{predictions.data(), std::ssize(predictions)};
  for (Index column = 0; column < coefficients.size(); ++column) {
    sums += coefficients[column] * as_vector(table[columns[column]]);
  }
  return predictions;
}

}  // namespace

std::vector<double> standardised(std::span<const double> values) {
  constexpr double rounding = 1e-12;
  running_mean moments;
  for (const auto value : values) {
    if (is_present(value)) {
      moments.add(value);
    }
  }
  const auto mean = moments.estimate().mean;
  const auto deviation = moments.deviation();
  std::vector<double> scores(values.size());
  if (deviation > rounding * std::abs(mean)) {
    std::ranges::transform(values, scores.begin(),
                           [&](double value) { return is_present(value) ? (value - mean) / deviation : 0; });
  }
  return scores;
}

void predictor_table::add(std::span<const double> values) {
  std::ranges::copy(standardised(values), std::back_inserter(values_));
  std::ranges::transform(values, std::back_inserter(is_present_), is_present);
}

double predictor_table::presence(std::size_t column, std::span<const std::size_t> people) const {
  const auto count = std::ranges::count_if(
      people, [&](std::size_t person) { return is_present_[column * people_ + person]; });
  return static_cast<double>(count) / static_cast<double>(people.size());
}

// With the labelled people's centred predictors X = U S V', the fitted values are U diag(shrinkage) U' y for
// any penalty. So one decomposition serves every penalty and outcome.
struct ridge_regression::decomposition {
  VectorXd means;
  MatrixXd centred;
  /// U.
  MatrixXd basis;
  VectorXd penalties;
  /// These two have a column for each penalty: s² / (s² + penalty) for each singular value, and 1 minus each
  /// person's leverage.
  MatrixXd shrinkage;
  MatrixXd residual_shares;

  explicit decomposition(const MatrixXd& cells)
      : means{cells.colwise().mean()},
        centred{cells.rowwise() - means.transpose()},
        penalties{as_vector(penalties_per_column) *
                  static_cast<double>(std::max<std::size_t>(cells.cols(), penalised_columns_min))} {
    constexpr double negligible = 1e-8;
    VectorXd squares;
    basis.resize(cells.rows(), 0);
    if (const bool is_wide = cells.cols() >= cells.rows(); cells.cols() > 0) {
      const Eigen::SelfAdjointEigenSolver<MatrixXd> solver{is_wide ? MatrixXd{centred * centred.transpose()}
                                                                   : MatrixXd{centred.transpose() * centred}};
      const auto rank = (solver.eigenvalues().array() > negligible).count();
      squares = solver.eigenvalues().tail(rank);
      basis = solver.eigenvectors().rightCols(rank);
      if (!is_wide) {
        basis = centred * basis * squares.cwiseSqrt().cwiseInverse().asDiagonal();
      }
    }
    shrinkage.resize(squares.size(), penalties.size());
    for (Index column = 0; column < penalties.size(); ++column) {
      shrinkage.col(column) = squares.array() / (squares.array() + penalties[column]);
    }
    residual_shares = -MatrixXd{basis.cwiseAbs2()} * shrinkage;
    residual_shares.array() += 1 - 1 / static_cast<double>(cells.rows());
  }

  /// What is left of a centred variable after the fit, in a column for each penalty.
  MatrixXd residuals_of(const VectorXd& values) const {
    const VectorXd projected = basis.transpose() * values;
    const MatrixXd fitted = basis * MatrixXd{projected.asDiagonal() * shrinkage};
    return (-fitted).colwise() + values;
  }
};

ridge_regression::ridge_regression(const predictor_table& table, std::vector<std::size_t> columns,
                                   std::vector<std::size_t> labelled)
    : table_{table},
      columns_{std::move(columns)},
      labelled_{std::move(labelled)},
      fit_{std::make_unique<decomposition>(cells_of(table, labelled_, columns_))} {}

ridge_regression::~ridge_regression() = default;

// The best guess is added to each fit as a rank-one update, by the Sherman-Morrison formula.
std::vector<double> ridge_regression::predict(std::span<const double> outcomes,
                                              std::span<const double> best_guess) const {
  const auto count = std::ssize(labelled_);
  const VectorXd centred = as_vector(outcomes).array() - as_vector(outcomes).mean();
  VectorXd guesses = VectorXd::Zero(count);
  for (Index row = 0; !best_guess.empty() && row < count; ++row) {
    guesses[row] = best_guess[labelled_[row]];
  }
  const auto mean_guess = guesses.mean();
  guesses.array() -= mean_guess;

  MatrixXd residuals = fit_->residuals_of(centred);
  const MatrixXd guess_residuals = fit_->residuals_of(guesses);
  VectorXd slopes(residuals.cols());
  MatrixXd left_out_errors(count, residuals.cols());
  for (Index column = 0; column < residuals.cols(); ++column) {
    const auto unexplained = guess_residuals.col(column);
    const auto scale = best_guess_penalty + guesses.dot(unexplained);
    slopes[column] = guesses.dot(residuals.col(column)) / scale;
    residuals.col(column) -= slopes[column] * unexplained;
    left_out_errors.col(column) =
        residuals.col(column).array() /
        (fit_->residual_shares.col(column) - unexplained.cwiseAbs2() / scale).array();
  }
  Index best = 0;
  left_out_errors.colwise().squaredNorm().minCoeff(&best);

  const VectorXd coefficients = fit_->centred.transpose() * residuals.col(best) / fit_->penalties[best];
  auto predictions = linear_predictions(table_, columns_, coefficients);
  const auto offset = fit_->means.dot(coefficients) + slopes[best] * mean_guess;
  for (std::size_t person = 0; person < predictions.size(); ++person) {
    predictions[person] += (best_guess.empty() ? 0 : slopes[best] * best_guess[person]) - offset;
  }
  // The others' mean is taken off, or it would make each prediction fall as that person's outcome rises.
  for (Index row = 0; row < count; ++row) {
    const auto others_mean = -centred[row] / static_cast<double>(count - 1);
    predictions[labelled_[row]] = centred[row] - left_out_errors(row, best) - others_mean;
  }
  return predictions;
}

std::vector<double> transfer(const predictor_table& simulated, const predictor_table& real,
                             std::span<const std::size_t> columns, std::span<const double> new_answers) {
  const auto scores = standardised(new_answers);
  std::vector<std::size_t> people;
  std::vector<double> targets;
  for (std::size_t person = 0; person < scores.size(); ++person) {
    if (is_present(new_answers[person])) {
      people.push_back(person);
      targets.push_back(scores[person]);
    }
  }
  const auto cells = cells_of(simulated, people, columns);
  MatrixXd products = cells.transpose() * cells;
  products.diagonal().array() += std::max(1.0, static_cast<double>(people.size()) / 2);
  const VectorXd coefficients = products.llt().solve(VectorXd{cells.transpose() * as_vector(targets)});
  return linear_predictions(real, columns, coefficients);
}

}  // namespace understudy::metrics
