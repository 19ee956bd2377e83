#include "studies/panel/report/banner.hpp"

#include <algorithm>

#include "metrics/significance.hpp"

namespace understudy::panel {
namespace {

/// A to Z, then AA, as a spreadsheet names its columns.
std::string letter_of(std::size_t index) {
  constexpr std::size_t letters = 26;
  return (index < letters ? "" : letter_of(index / letters - 1)) + static_cast<char>('A' + index % letters);
}

/// `cells` and `columns` are the group's.
void add_letters(std::span<banner_table::cell> cells, std::span<const banner_table::column> columns,
                 const column_group& group, const measure& row, std::size_t index, double significance) {
  constexpr double rounding = 1e-9;
  const auto is_tested = [&](std::size_t column) {
    return !columns[column].letter.empty() && cells[column].value &&
           columns[column].effective_n > banner_table::tested_base_min - rounding;
  };
  std::vector<std::pair<std::size_t, std::size_t>> winners_and_losers;
  std::vector<double> p_values;
  for (std::size_t first = 0; first < cells.size(); ++first) {
    for (auto second = first + 1; is_tested(first) && second < cells.size(); ++second) {
      if (!is_tested(second)) {
        continue;
      }
      const bool first_wins =
          (cells[first].value > cells[second].value) != (row.kind == measure_kind::mean_rank);
      winners_and_losers.push_back(first_wins ? std::pair{first, second} : std::pair{second, first});
      p_values.push_back(group.p_value(first, second, index));
    }
  }
  const auto corrected = metrics::holm_correction(p_values);
  for (std::size_t pair = 0; pair < corrected.size(); ++pair) {
    if (const auto [winner, loser] = winners_and_losers[pair]; corrected[pair] < significance) {
      cells[winner].beats.push_back(columns[loser].letter);
    }
  }
}

/// An estimate whose intervals are cut to the range that its values can have.
report::estimate bounded_estimate(const metrics::weighted_mean& mean, double lowest, double highest,
                                  double level) {
  auto estimate = report::estimate::of(mean.estimate(level));
  for (auto* ends : {&estimate.bounds.ci95, &estimate.bounds.ci}) {
    if (*ends) {
      *ends = {std::max((*ends)->first, lowest), std::min((*ends)->second, highest)};
    }
  }
  return estimate;
}

}  // namespace

column_entry column_entry::of(numeric_answer answer, std::span<const measure> measures, double weight) {
  std::vector<std::optional<double>> values(measures.size() + 1);
  std::ranges::transform(measures, values.begin(),
                         [&](const measure& each) { return each.value_in(answer); });
  values.back() = measure{}.value_in(answer);
  return {std::move(answer), std::move(values), weight};
}

void column_tally::add(const column_entry& entry) {
  ++count_;
  answers_.add(entry.answer, entry.weight);
  means_.resize(entry.values.size());
  for (std::size_t index = 0; index < means_.size(); ++index) {
    if (const auto& value = entry.values[index]) {
      means_[index].add(*value, entry.weight);
    }
  }
}

const metrics::weighted_mean& column_tally::mean_at(std::size_t index) const {
  static const metrics::weighted_mean none;
  return means_.empty() ? none : means_[index];
}

answer_summary column_tally::summarise(const stored_question& question, std::span<const measure> measures,
                                       double level) const {
  auto summary = answers_.summarise(question, level);
  for (std::size_t index = 0; index < measures.size(); ++index) {
    const auto& [kind, label, keys, scale] = measures[index];
    const auto& mean = mean_at(index);
    if (kind == measure_kind::net || kind == measure_kind::outside) {
      (kind == measure_kind::net ? summary.nets : summary.outside)
          .push_back({report::share_estimate::of(mean.mean(), mean.effective_count(), level), label});
    } else if (kind == measure_kind::nps) {
      summary.nps = bounded_estimate(mean, -100, 100, level);
    } else if (kind == measure_kind::amount) {
      summary.distribution.at(index).amount = bounded_estimate(mean, 0, scale, level);
    }
  }
  return summary;
}

void column_overlaps::add(std::span<const std::optional<column_entry>> entries) {
  for (std::size_t first = 0; first < entries.size(); ++first) {
    for (auto second = first + 1; entries[first] && second < entries.size(); ++second) {
      if (!entries[second]) {
        continue;
      }
      const auto& one = entries[first].value();
      const auto& other = entries[second].value();
      auto& overlaps = by_pair_.try_emplace({first, second}, one.values.size()).first->second;
      for (std::size_t index = 0; index < overlaps.size(); ++index) {
        if (one.values[index] && other.values[index]) {
          overlaps[index].add(one.values[index].value(), one.weight, other.values[index].value(),
                              other.weight);
        }
      }
    }
  }
}

const metrics::sample_overlap& column_overlaps::at(std::size_t first, std::size_t second,
                                                   std::size_t index) const {
  static const metrics::sample_overlap none;
  const auto overlaps = by_pair_.find({first, second});
  return overlaps == by_pair_.end() ? none : overlaps->second[index];
}

column_group tally_columns(const std::string& heading,
                           std::vector<std::pair<std::string, const column_tally*>> tallies,
                           const column_overlaps* overlaps, std::span<const measure> measures) {
  column_group group{.has_letters = overlaps == nullptr || tallies.size() <= overlapping_columns_max};
  group.columns.reserve(tallies.size());
  for (const auto& [label, tally] : tallies) {
    const auto& base = tally->answers().mean();
    group.columns.push_back({heading, label, "", base.count(), base.effective_count(), tally->count()});
  }
  group.value_at = [tallies](std::size_t column, std::size_t index) {
    const auto& mean = tallies[column].second->mean_at(index);
    return mean.count() == 0 ? std::nullopt : std::optional{mean.mean()};
  };
  group.p_value = [tallies = std::move(tallies), overlaps, measures](std::size_t first, std::size_t second,
                                                                     std::size_t index) {
    return metrics::compare_means(
               tallies[first].second->mean_at(index), tallies[second].second->mean_at(index),
               overlaps == nullptr ? metrics::sample_overlap{} : overlaps->at(first, second, index),
               measures[index].is_share())
        .p_value;
  };
  return group;
}

banner_table make_banner_table(banner_table::layout columns_are, std::optional<std::string> concept_id,
                               std::span<const measure> measures, std::span<const column_group> groups,
                               double significance) {
  banner_table table{columns_are, std::move(concept_id)};
  std::ranges::transform(measures, std::back_inserter(table.rows),
                         [](const measure& each) { return banner_table::row{each}; });
  for (std::size_t letters = 0; const auto& group : groups) {
    const auto count = group.columns.size();
    for (const auto& column : group.columns) {
      table.columns.emplace_back(column).letter = count > 1 && group.has_letters ? letter_of(letters++) : "";
    }
    for (std::size_t index = 0; index < measures.size(); ++index) {
      auto& cells = table.rows[index].cells;
      for (std::size_t column = 0; column < count; ++column) {
        cells.push_back({group.value_at(column, index)});
      }
      add_letters(std::span{cells}.last(count), std::span{table.columns}.last(count), group, measures[index],
                  index, significance);
    }
  }
  return table;
}

}  // namespace understudy::panel
