#pragma once

#include <optional>
#include <string>
#include <vector>

// Charts as SVG. They know nothing of studies. Each gives "" if it has nothing to show.
namespace understudy::report {

/// One value on a chart, with its error bar.
struct chart_point {
  std::string label;
  double value = 0;
  std::optional<std::pair<double, double>> interval;
  /// Its position on a plot's horizontal axis.
  double x = 0;
  /// Which colour it has.
  std::size_t series = 0;
  /// A heading, which adjacent rows of an interval chart share.
  std::string group;
};

/// A row for each value with its error bar, and a dashed line at the `reference` value.
std::string interval_chart(const std::string& measure, const std::vector<chart_point>& values,
                           const std::optional<chart_point>& reference);

/// Points on two axes, in series.
struct plot {
  std::string measure;
  std::string x_title;
  /// If there are any, these are the horizontal axis's only ticks.
  std::vector<std::pair<double, std::string>> x_ticks;
  std::vector<std::string> series_names;
  std::vector<chart_point> points;
  /// Whether each series' points are joined, in their order.
  bool joined = false;
};

std::string plot_chart(const plot& chart);

struct stacked_bar {
  std::string label;
  std::string group;
  std::vector<double> counts;
};

/// A bar for each row, divided among the kinds by their counts.
std::string share_chart(const std::string& measure, const std::vector<std::string>& kinds,
                        const std::vector<stacked_bar>& rows);

}  // namespace understudy::report
