#include "studies/panel/report/validity/predictors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::panel {
namespace {

constexpr std::size_t attribute_columns_max = 300;
constexpr std::size_t predictor_columns_max = 700;
/// A value of an attribute is a predictor if this share of the people have it, and at least this many.
constexpr double category_share_min = 0.02;
constexpr std::size_t category_people_min = 5;

/// The chance of calling a random draw unbalanced, over all the predictors.
constexpr double imbalance_significance = 0.01;
/// A smaller difference, in standard deviations, does little harm even where it is no accident.
constexpr double imbalance_min = 0.2;

}  // namespace

sample_predictors::sample_predictors(const answer_sample& sample) : table{sample.people().size()} {
  for (const auto& column : sample.panel().columns) {
    add_attribute(sample, column);
  }
  attribute_count = table.size();
  for (const auto& cell : sample.cells()) {
    for (const auto index : cell.key_values()) {
      add(fmt::format("the simulated answers to “{}”", abbreviate(cell.question().full_text(), 80)),
          sample.by_person(cell.simulated, index), predictor_columns_max);
    }
  }
}

void sample_predictors::add(std::string name, const metrics::variable& values, std::size_t columns_max) {
  if (table.size() < columns_max) {
    table.add(values);
    names.push_back(std::move(name));
  }
}

void sample_predictors::add_attribute(const answer_sample& sample, const std::string& column) {
  const auto& people = sample.people();
  std::vector<std::string> cells(people.size());
  metrics::variable numbers(people.size());
  std::map<std::string, std::size_t> counts;
  bool is_numeric = true;
  for (std::size_t person = 0; person < people.size(); ++person) {
    const auto& cell = cells[person] = text_at(people[person].attributes, column);
    numbers[person] = datasets::parse_amount(cell).value_or(metrics::absent);
    is_numeric &= cell.empty() || metrics::is_present(numbers[person]);
    ++counts[cell];
  }
  counts.erase("");
  if (is_numeric && !counts.empty()) {
    add(column, numbers, attribute_columns_max);
    return;
  }
  for (const auto& [value, count] : counts) {
    if (count < category_people_min ||
        static_cast<double>(count) < category_share_min * static_cast<double>(people.size())) {
      continue;
    }
    std::ranges::transform(cells, numbers.begin(), [&](const std::string& cell) {
      return cell.empty() ? metrics::absent : static_cast<double>(cell == value);
    });
    add(fmt::format("{}: {}", column, abbreviate(value, 40)), numbers, attribute_columns_max);
  }
}

// The test is a permutation test's normal approximation, with a continuity correction for rare values.
std::vector<std::string> sample_predictors::imbalances(const answer_sample& sample) const {
  const auto& people = sample.people();
  const auto everybody = static_cast<double>(people.size());
  const auto real = static_cast<double>(std::ranges::count_if(people, &sampled_person::has_real_answers));
  std::vector<std::pair<double, std::string>> found;
  for (std::size_t column = 0; real > 0 && real < everybody && column < table.size(); ++column) {
    const auto values = table[column];
    double sum = 0;
    double squares = 0;
    double largest = 0;
    for (std::size_t person = 0; person < people.size(); ++person) {
      sum += people[person].has_real_answers ? values[person] : 0;
      squares += values[person] * values[person];
      largest = std::max(largest, std::abs(values[person]));
    }
    const auto error = std::sqrt(squares / (everybody - 1) * real * (1 - real / everybody));
    const auto z = error > 0 ? std::max(std::abs(sum) - largest / 2, 0.0) / error : 0;
    const auto difference = std::abs(sum) * everybody / (real * (everybody - real));
    if (difference >= imbalance_min &&
        std::erfc(z / std::numbers::sqrt2) * static_cast<double>(table.size()) < imbalance_significance) {
      found.emplace_back(-difference, names[column]);
    }
  }
  std::ranges::sort(found);
  std::vector<std::string> unbalanced;
  for (auto& [difference, name] : found) {
    if (std::ranges::count(unbalanced, name) == 0) {
      unbalanced.push_back(std::move(name));
    }
  }
  return unbalanced;
}

}  // namespace understudy::panel
