#include "studies/panel/report/validity/verdicts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "metrics/correction.hpp"

namespace understudy::panel {
namespace {

/// A question needs this many real answers to count towards the verdict on levels, and a group towards that
/// on segments.
constexpr std::size_t level_answers_min = 20;
constexpr std::size_t group_answers_min = 10;
/// In standard deviations. The first is the error of 100 real people's mean.
constexpr double bias_max = 0.1;
constexpr double observed_gap_max = 0.2;
constexpr double pairs_in_order_min = 0.8;
/// The share of the real differences' sum of squares that the panel may get wrong.
constexpr double segment_error_max = 0.25;
/// How many standard errors make a difference clear.
constexpr double clear_z = 2;

/// Squared gaps, and how much of them sampling explains.
struct gap_pool {
  metrics::running_mean squares;
  metrics::running_mean noise;
  std::size_t cells = 0;

  void add(const cell_sides& sides, std::span<const std::size_t> indices) {
    const auto count_before = squares.estimate().n;
    for (const auto index : indices) {
      if (const auto gap = sides.gap_at(index); gap && std::isfinite(gap->second)) {
        squares.add(gap->first * gap->first);
        noise.add(gap->second);
      }
    }
    cells += squares.estimate().n > count_before ? 1 : 0;
  }

  fitness verdict() const {
    const auto observed = squares.estimate().mean;
    const auto expected = noise.estimate().mean;
    if (cells > 0 && observed - expected <= bias_max * bias_max) {
      return observed <= observed_gap_max * observed_gap_max ? fitness::fit : fitness::unknown;
    }
    const bool is_clear =
        cells > 0 && observed > expected * (1 + clear_z * std::sqrt(2 / static_cast<double>(cells)));
    return is_clear ? fitness::unfit : fitness::unknown;
  }
};

/// One of the things that can be put in order.
struct ranked_item {
  const cell_sides* sides = nullptr;
  std::size_t index = 0;
};

/// Items that are comparable: a question's concepts, or the questions that are asked once on the same scale.
std::map<std::string, std::vector<ranked_item>> families_of(std::span<const cell_sides> cells,
                                                            const stored_panel& panel) {
  std::map<std::string, std::vector<ranked_item>> families;
  for (const auto& sides : cells) {
    const auto& question = sides.cell->question();
    for (std::size_t index = 0; question.across_concepts && index < panel.concepts.size(); ++index) {
      families[question.id].push_back({&sides, index});
    }
    if (question.is_per_concept() && panel.concepts.size() > 1) {
      families[question.id].push_back({&sides, sides.cell->own_value()});
    } else if (!question.across_concepts && (question.has_options() || (question.min && question.max))) {
      const auto scale =
          to_text({report::or_null(question.min), report::or_null(question.max), question.options});
      families[scale].push_back({&sides, sides.cell->own_value()});
    }
  }
  return families;
}

template <class List>
std::vector<metrics::weighted_mean> means_of(std::span<const ranked_item> items, List list_in) {
  std::vector<metrics::weighted_mean> means(items.size());
  std::ranges::transform(items, means.begin(), [&](const ranked_item& item) {
    return mean_at(std::invoke(list_in, *item.sides), item.index);
  });
  return means;
}

void add_rank_correlation(std::span<const metrics::weighted_mean> first,
                          std::span<const metrics::weighted_mean> second, metrics::weighted_mean& overall) {
  std::array<std::vector<double>, 2> means;
  for (std::size_t item = 0; item < first.size(); ++item) {
    if (first[item].count() > 0 && second[item].count() > 0) {
      means[0].push_back(first[item].mean());
      means[1].push_back(second[item].mean());
    }
  }
  if (means[0].size() > 1 && metrics::rank_correlation(means[1], means[1])) {
    overall.add(metrics::rank_correlation(means[0], means[1]).value_or(0),
                static_cast<double>(means[0].size() - 1));
  }
}

/// How groups differ from the total, on every question, in the real answers' standard deviations.
struct segment_evidence {
  /// Sums of squares, each group weighted by its size. From both, what sampling explains has been taken off.
  double real_differences = 0;
  double errors = 0;
  /// What sampling explains of each.
  double real_noise = 0;
  double error_noise = 0;
  /// For each group: its real and its simulated difference, and that in each half of the real people.
  std::array<std::vector<double>, 4> differences;

  void add(const cell_sides& sides, const answer_sample& sample, std::size_t index) {
    const auto gap = sides.gap_at(index);
    if (!gap || !std::isfinite(gap->second)) {
      return;
    }
    const std::array lists{&sides.real, &sides.simulated, &sides.halves.front(), &sides.halves.back()};
    std::map<std::pair<std::size_t, std::size_t>, std::array<answer_list, 4>> groups;
    std::array<metrics::weighted_mean, 4> totals;
    for (std::size_t side = 0; side < lists.size(); ++side) {
      totals.at(side) = mean_at(*lists.at(side), index);
      for (const auto* answer : *lists.at(side)) {
        for (std::size_t segment = 0; const auto group : sample.people()[answer->person.value()].groups) {
          groups[{segment++, group}].at(side).push_back(answer);
        }
      }
    }
    const auto unit = sides.unit_at(index);
    const auto everybody = totals[0].effective_count();
    for (const auto& [key, members] : groups) {
      const auto size = mean_at(members[0], index).effective_count();
      if (size < group_answers_min || mean_at(members[1], index).count() == 0) {
        continue;
      }
      for (std::size_t side = 0; side < lists.size(); ++side) {
        const auto mean = mean_at(members.at(side), index);
        differences.at(side).push_back(mean.count() == 0 ? metrics::absent
                                                         : (mean.mean() - totals.at(side).mean()) / unit);
      }
      const auto freedom = std::max(1 - size / everybody, 0.0);
      const auto real_variance = squared_error_of(totals[0]) * everybody / (unit * unit);
      real_noise += freedom * real_variance;
      error_noise += freedom * gap->second * everybody;
      real_differences += size * std::pow(differences[0].back(), 2) - freedom * real_variance;
      errors += size * std::pow(differences[1].back() - differences[0].back(), 2) -
                freedom * gap->second * everybody;
    }
  }

  fitness verdict() const {
    if (real_noise <= 0) {
      return fitness::unknown;
    }
    // Each sum of squares is about chi-squared, on as many degrees of freedom as its noise.
    const auto real_margin = clear_z * std::sqrt(2 * real_noise);
    const auto error_margin = real_margin * error_noise / real_noise;
    const auto allowed = segment_error_max * std::max(real_differences, 0.0);
    if (errors > allowed) {
      return errors > error_margin ? fitness::unfit : fitness::unknown;
    }
    return real_differences > real_margin + error_margin ? fitness::fit : fitness::unknown;
  }
};

}  // namespace

std::optional<double> median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? std::nullopt
                        : std::optional{(values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2};
}

// A panel may get a mean right and the shares of its points wrong, so both must pass.
void judge_levels(std::span<const cell_sides> cells, validity_scorecard& card) {
  gap_pool means;
  gap_pool points;
  std::vector<double> worths;
  for (const auto& sides : cells) {
    const auto& cell = *sides.cell;
    const auto real_answers = mean_at(sides.real, cell.own_value()).count();
    if (real_answers < level_answers_min) {
      continue;
    }
    gap_pool own;
    own.add(sides, cell.key_values());
    if (own.cells > 0) {
      worths.push_back(
          std::min(1 / std::max(own.squares.estimate().mean, 1e-12), static_cast<double>(real_answers)));
    }
    means.add(sides, cell.key_values());
    std::vector<std::size_t> indices(cell.question().has_points() ? cell.question().points() : 0);
    std::iota(indices.begin(), indices.end(), 0);
    points.add(sides, indices);
  }
  card.worth = median_of(std::move(worths));
  const auto of_points = points.cells > 0 ? points.verdict() : means.verdict();
  card.levels = means.verdict() == fitness::unfit || of_points == fitness::unfit
                    ? fitness::unfit
                    : std::min(means.verdict(), of_points);
}

void judge_ranking(std::span<const cell_sides> cells, const stored_panel& panel, validity_scorecard& card) {
  std::map<contender, metrics::weighted_mean> correlations;
  for (const auto& [name, items] : families_of(cells, panel)) {
    const auto real = means_of(items, &cell_sides::real);
    const auto simulated = means_of(items, &cell_sides::simulated);
    add_rank_correlation(simulated, real, correlations[contender::panel]);
    add_rank_correlation(means_of(items, &cell_sides::baseline), real, correlations[contender::no_persona]);
    add_rank_correlation(means_of(items, [](const cell_sides& sides) { return sides.halves[0]; }),
                         means_of(items, [](const cell_sides& sides) { return sides.halves[1]; }),
                         correlations[contender::halves]);
    for (std::size_t high = 0; high < items.size(); ++high) {
      for (std::size_t low = 0; low < items.size(); ++low) {
        if (real[high].mean() - real[low].mean() >
            clear_z * std::sqrt(squared_error_of(real[high]) + squared_error_of(real[low]))) {
          ++card.clear_pairs;
          card.pairs_in_order += simulated[high].mean() > simulated[low].mean() ? 1 : 0;
        }
      }
    }
  }
  for (const auto& [who, correlation] : correlations) {
    card.contenders[who].ranking = correlation.count() > 0 ? std::optional{correlation.mean()} : std::nullopt;
  }
  if (card.clear_pairs == 0) {
    return;
  }
  const auto share = static_cast<double>(card.pairs_in_order) / static_cast<double>(card.clear_pairs);
  const auto [low, high] = metrics::share_interval(share, static_cast<double>(card.clear_pairs));
  if (share >= pairs_in_order_min && low > 0.5) {
    card.ranking = fitness::fit;
  } else if (high < pairs_in_order_min) {
    card.ranking = fitness::unfit;
  }
}

void judge_segments(std::span<const cell_sides> cells, const answer_sample& sample,
                    validity_scorecard& card) {
  segment_evidence evidence;
  for (const auto& sides : cells) {
    for (const auto index :
         sides.real.front()->person ? sides.cell->key_values() : std::vector<std::size_t>{}) {
      evidence.add(sides, sample, index);
    }
  }
  const auto& [real, simulated, one_half, other_half] = evidence.differences;
  if (metrics::correlation(real, real)) {
    card.contenders[contender::panel].segments = metrics::correlation(real, simulated).value_or(0);
    card.contenders[contender::halves].segments = metrics::correlation(one_half, other_half);
  }
  card.segments = evidence.verdict();
}

}  // namespace understudy::panel
