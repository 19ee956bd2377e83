#include "report/estimates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "metrics/survey.hpp"

namespace understudy::report {
namespace {

/// As the reviews paper does.
constexpr std::size_t bootstrap_resamples = 1000;

}  // namespace

std::vector<scored> by_person(const std::vector<scored>& scores) {
  std::vector<scored> people;
  for (const auto& each : scores) {
    if (people.empty() || people.back().person != each.person) {
      people.push_back(each);
    } else {
      auto& own = people.back();
      own.rows += each.rows;
      own.value += (each.value - own.value) * each.rows / own.rows;
    }
  }
  return people;
}

bool are_weighted(const std::vector<scored>& scores) {
  return std::ranges::adjacent_find(scores, std::ranges::not_equal_to{}, &scored::weight) != scores.end();
}

metrics::mean_estimate estimate_of(const std::vector<scored>& scores, bool by_bootstrap,
                                   const inference& rules) {
  metrics::running_mean mean;
  metrics::weighted_mean weighted;
  std::vector<double> values;
  values.reserve(scores.size());
  for (const auto& each : scores) {
    mean.add(each.value);
    weighted.add(each.value, each.weight);
    values.push_back(each.value);
  }
  if (are_weighted(scores)) {
    return weighted.estimate(rules.level());
  }
  return by_bootstrap ? metrics::bootstrap_mean(values, rules.seed, bootstrap_resamples, rules.level())
                      : mean.estimate(rules.level());
}

// Each person stands for their pull on it, so that the interval counts people.
metrics::mean_estimate pooled_estimate_of(const std::vector<scored>& scores, const inference& rules) {
  double sum = 0;
  double rows = 0;
  for (const auto& each : scores) {
    sum += each.value * each.rows;
    rows += each.rows;
  }
  const auto mean = sum / std::max(rows, 1.0);
  std::vector<double> pulls(scores.size());
  std::ranges::transform(scores, pulls.begin(), [&](const scored& each) {
    return mean + (each.value - mean) * each.rows * static_cast<double>(scores.size()) / rows;
  });
  auto estimate = metrics::bootstrap_mean(pulls, rules.seed, bootstrap_resamples, rules.level());
  estimate.mean = mean;
  if (estimate.ci95) {
    const auto [least, most] = std::ranges::minmax(scores, {}, &scored::value);
    for (auto* ends : {&*estimate.ci95, &*estimate.ci}) {
      *ends = {std::max(ends->first, least.value), std::min(ends->second, most.value)};
    }
  }
  return estimate;
}

json describe_intervals(const metrics::mean_estimate& estimate) {
  json described;
  described["ci95"] = estimate.ci95 ? json(*estimate.ci95) : json();
  if (estimate.level != metrics::usual_level) {
    described["ci"] = estimate.ci ? json(*estimate.ci) : json();
    described["ci_level"] = estimate.level;
  }
  return described;
}

json describe(const metrics::mean_estimate& estimate) {
  json described;
  described["mean"] = estimate.n > 0 ? json(estimate.mean) : json();
  described.update(describe_intervals(estimate));
  described["n"] = estimate.n;
  return described;
}

json describe_share(double share, double effective_count, double level) {
  json described{{"share", nullptr}};
  metrics::mean_estimate estimate{.level = level};
  if (effective_count > 0) {
    described["share"] = share;
    estimate.ci95 = metrics::share_interval(share, effective_count);
    estimate.ci = metrics::share_interval(share, effective_count, level);
  }
  described.update(describe_intervals(estimate));
  return described;
}

json mean_or_null(const metrics::running_mean& values) {
  return values.estimate().n > 0 ? json(values.estimate().mean) : json();
}

const json& shown_interval(const json& described) {
  return member(described, described.contains("ci") ? "ci" : "ci95");
}

std::string interval_name(const json& summary) {
  return fmt::format("{:g}% interval", 100 * (1 - summary.value("significance", inference{}.significance)));
}

std::optional<std::pair<double, double>> interval_in(const json& described) {
  const auto& ends = shown_interval(described);
  return ends.is_null() ? std::nullopt : std::optional{ends.get<std::pair<double, double>>()};
}

}  // namespace understudy::report
