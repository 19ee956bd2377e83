#include "studies/panel/report/validity/unchecked.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "metrics/correction.hpp"
#include "report/csv.hpp"

namespace understudy::panel {
namespace {

constexpr double plausible_level = 0.9;
constexpr std::size_t transfer_columns_min = 2;
constexpr std::size_t transfer_columns_max = 150;

/// The figure at one of a cell's `key_values`, from a result of the panel or a corrected one.
std::optional<double> figure_in(const answer_summary& result, const answer_cell& cell, std::size_t index) {
  if (result.n == 0) {
    return std::nullopt;
  }
  return index == cell.own_value() ? result.mean.mean : result.distribution.at(index).share;
}

/// The width of a scale or of a share. A number with no range has none.
std::optional<double> width_of(const answer_cell& cell) {
  const auto range = cell.range_of(cell.own_value());
  return range ? std::optional{range->second - range->first} : std::nullopt;
}

/// How far the panel's mean is from the best estimate of the real one, as a share of the range. With options,
/// it is the largest gap of any option's share.
std::optional<double> relative_gap(const answer_cell& cell, const question_summary& figures) {
  answer_list real(cell.real.size());
  std::ranges::transform(cell.real, real.begin(), [](const scored_answer& answer) { return &answer; });
  const auto width = width_of(cell);
  std::optional<double> largest;
  for (const auto index : cell.key_values()) {
    const auto simulated = figure_in(figures.results[cell.concept_index], cell, index);
    const auto plain = mean_at(real, index);
    if (!width || !simulated || plain.count() == 0) {
      return std::nullopt;
    }
    const auto corrected = figures.corrected
                               ? figure_in(figures.corrected->results[cell.concept_index], cell, index)
                               : std::nullopt;
    const auto scale = index == cell.own_value() ? 1 : cell.measures()[index].scale;
    largest = std::max(largest.value_or(0),
                       std::abs(*simulated - corrected.value_or(plain.mean() / scale)) / *width);
  }
  return largest;
}

bool are_siblings(const stored_question& one, const stored_question& other) {
  return one.id == other.id || (one.grid && other.grid && one.grid->id == other.grid->id);
}

}  // namespace

// A question's concepts share its bias. So they count as separate checks only for its own other concepts, and
// as one check, by their largest gap, for other questions.
void add_plausible_ranges(const answer_sample& sample, std::span<question_summary> figures) {
  std::map<std::size_t, std::vector<double>> gaps_by_question;
  for (const auto& cell : sample.cells()) {
    if (const auto gap = relative_gap(cell, figures[cell.question_index])) {
      gaps_by_question[cell.question_index].push_back(*gap);
    }
  }
  std::vector<double> largest_gaps(gaps_by_question.size());
  std::ranges::transform(gaps_by_question, largest_gaps.begin(),
                         [](const auto& entry) { return std::ranges::max(entry.second); });
  const auto across_questions = metrics::conformal_margin(largest_gaps, plausible_level);

  for (const auto& cell : sample.cells()) {
    auto& result = figures[cell.question_index].results[cell.concept_index];
    const auto own_margin = metrics::conformal_margin(gaps_by_question[cell.question_index], plausible_level);
    const auto margin = own_margin ? own_margin : across_questions;
    const auto centre = figure_in(result, cell, cell.key_values().front());
    if (const auto range = cell.range_of(cell.own_value()); cell.real.empty() && margin && centre && range) {
      const auto half_width = *margin * (range->second - range->first);
      result.plausible = {std::max(*centre - half_width, range->first),
                          std::min(*centre + half_width, range->second), plausible_level, half_width};
    }
  }
}

answer_transfer::answer_transfer(const answer_sample& sample)
    : sample_{sample}, simulated_{sample.people().size()}, real_{sample.people().size()} {
  for (const auto& cell : sample.cells()) {
    const bool is_checked = !cell.real.empty() && cell.real.front().person;
    for (const auto index : is_checked ? cell.key_values() : std::vector<std::size_t>{}) {
      if (cells_.size() < transfer_columns_max) {
        cells_.push_back(&cell);
        simulated_.add(sample.by_person(cell.simulated, index));
        real_.add(sample.by_person(cell.real, index));
      }
    }
  }
}

std::vector<double> answer_transfer::predict(const answer_cell& cell, bool uses_siblings) const {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < cells_.size(); ++column) {
    if (cells_[column] != &cell &&
        (uses_siblings || !are_siblings(cell.question(), cells_[column]->question()))) {
      columns.push_back(column);
    }
  }
  if (columns.size() < transfer_columns_min || cell.key_values().size() > 1 || cell.simulated.empty()) {
    return {};
  }
  return metrics::transfer(simulated_, real_, columns, sample_.by_person(cell.simulated, cell.own_value()));
}

void answer_transfer::score(const answer_cell& cell, cell_score& figures) const {
  const auto real = sample_.by_person(cell.real, cell.own_value());
  const auto correlation_of = [&](const std::vector<double>& predicted) {
    return predicted.empty() || !metrics::correlation(real, real)
               ? std::nullopt
               : std::optional{metrics::correlation(real, predicted).value_or(0)};
  };
  figures.transfer = correlation_of(predict(cell, true));
  const bool has_siblings = std::ranges::any_of(cells_, [&](const answer_cell* other) {
    return other != &cell && are_siblings(cell.question(), other->question());
  });
  figures.transfer_without_siblings = has_siblings ? correlation_of(predict(cell, false)) : figures.transfer;
}

void answer_transfer::write(const report::export_sink& files) const {
  std::vector<std::pair<std::string, std::vector<double>>> columns;
  for (const auto& cell : sample_.cells()) {
    auto predicted = cell.real.empty() ? predict(cell, true) : std::vector<double>{};
    if (predicted.empty()) {
      continue;
    }
    metrics::running_mean simulated;
    for (const auto& answer : cell.simulated) {
      if (const auto value = answer.values.back(); metrics::is_present(value)) {
        simulated.add(value);
      }
    }
    const auto [lowest, highest] = cell.range_of(cell.own_value()).value_or(std::pair{-HUGE_VAL, HUGE_VAL});
    for (auto& value : predicted) {
      value = std::clamp(simulated.estimate().mean + simulated.deviation() * value, lowest, highest);
    }
    const auto concept_id = cell.counter->concept_id(cell.concept_index);
    columns.emplace_back(
        concept_id ? fmt::format("{}_{}", cell.question().id, *concept_id) : cell.question().id,
        std::move(predicted));
  }
  if (columns.empty()) {
    return;
  }
  report::export_file file{"transferred.csv", files};
  report::csv_writer writer;
  for (std::size_t index = 0; index < sample_.people().size(); ++index) {
    if (const auto& person = sample_.people()[index]; person.has_real_answers) {
      json line{{"user", person.id}};
      for (const auto& [name, predicted] : columns) {
        line["predicted." + name] = predicted[index];
      }
      file.write(writer.line(line));
    }
  }
  file.flush();
}

}  // namespace understudy::panel
