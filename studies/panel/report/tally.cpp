#include "studies/panel/report/tally.hpp"

#include <fmt/format.h>

#include <cmath>

#include "report/estimates.hpp"

namespace understudy::report::panel {
namespace {

/// So that a distribution of free numbers has a bounded size.
double to_three_digits(double number) {
  return std::strtod(fmt::format("{:.3g}", number).c_str(), nullptr);
}

/// No mean lies outside the range of the answers.
metrics::mean_estimate within_range(metrics::mean_estimate estimate, const question& asked) {
  for (auto* ends : {&estimate.ci95, &estimate.ci}) {
    if (*ends && !asked.min.is_null()) {
      (*ends)->first = std::max((*ends)->first, asked.min.get<double>());
    }
    if (*ends && !asked.max.is_null()) {
      (*ends)->second = std::min((*ends)->second, asked.max.get<double>());
    }
  }
  return estimate;
}

json quartiles_of(const metrics::distribution& weights, double total) {
  auto quartiles = json::array();
  for (double so_far = 0; const auto& [number, weight] : weights) {
    so_far += weight;
    while (quartiles.size() < 3 && so_far >= total * static_cast<double>(quartiles.size() + 1) / 4) {
      quartiles.push_back(number);
    }
  }
  return quartiles.empty() ? json() : quartiles;
}

}  // namespace

reading reading::of(const question& asked, const json& answer, const json& distribution) {
  reading made;
  if (asked.is_numeric()) {
    made.value = answer;
    for (const double share : distribution) {
      made.shares.emplace_back(asked.min.get<double>() + static_cast<double>(made.shares.size()), share);
    }
    if (made.shares.empty()) {
      made.shares = {{asked.has_points() ? std::round(made.value) : to_three_digits(made.value), 1}};
    }
  } else if (asked.has_options()) {
    made.ranks.resize(asked.type == "rank" ? asked.options.size() : 0);
    for (double rank = 1; const auto& name : answer) {
      const auto place =
          std::ranges::find(asked.options, name.get_ref<const std::string&>()) - asked.options.begin();
      if (made.ranks.empty() || rank == 1) {
        made.shares.emplace_back(place, 1);
        made.value += place == 0 ? 1 : 0;
      }
      if (!made.ranks.empty()) {
        made.ranks.at(place) = rank++;
      }
    }
  }
  return made;
}

double reading::standing_of(std::size_t option) const {
  return ranks.empty() ? static_cast<double>(std::ranges::count(shares, std::pair<double, double>{option, 1}))
                       : -ranks[option];
}

void tally::add(const reading& given, double weight) {
  mean_.add(given.value, weight);
  for (const auto& [place, share] : given.shares) {
    weights_[place] += share * weight;
  }
  rank_sums_.resize(given.ranks.size());
  for (std::size_t option = 0; option < rank_sums_.size(); ++option) {
    rank_sums_[option] += given.ranks[option] * weight;
  }
}

double tally::standing_of(std::size_t option) const {
  return rank_sums_.empty() ? share_at(static_cast<double>(option))
                            : -rank_sums_[option] / mean_.total_weight();
}

double tally::share_at(double place) const {
  return weights_.contains(place) ? std::min(weights_.at(place) / mean_.total_weight(), 1.0) : 0;
}

json tally::describe(const question& asked, double level) const {
  const auto describe_share = [&](double share) {
    return report::describe_share(share, mean_.effective_count(), level);
  };
  json described{{"n", mean_.count()}, {"effective_n", mean_.effective_count()}};
  if (asked.is_numeric()) {
    described.update(report::describe(within_range(mean_.estimate(level), asked)));
  }
  const auto add_share = [&](json answer, double place) -> json& {
    json entry{{"answer", std::move(answer)}};
    entry.update(describe_share(share_at(place)));
    return described["distribution"].emplace_back(std::move(entry));
  };
  if (asked.has_points()) {
    const int lowest = asked.min;
    const int highest = asked.max;
    // Of two or three points, the top two would be nearly all.
    described["top_two_box"] = highest - lowest >= 3
                                   ? describe_share(std::min(share_at(highest) + share_at(highest - 1), 1.0))
                                   : json();
    for (auto point = lowest; point <= highest; ++point) {
      add_share(point, point);
    }
  } else if (asked.type == "number") {
    described["quartiles"] = quartiles_of(weights_, mean_.total_weight());
  }
  for (std::size_t option = 0; asked.has_options() && option < asked.options.size(); ++option) {
    auto& entry = add_share(asked.options[option], static_cast<double>(option));
    if (asked.type == "rank") {
      entry["mean_rank"] = rank_sums_.empty() ? json() : json(-standing_of(option));
    }
  }
  return described;
}

}  // namespace understudy::report::panel
