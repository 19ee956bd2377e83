#include "report/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>

#include "report/charts.hpp"
#include "report/conditions.hpp"

namespace understudy::report {
namespace {

/// A chart with more is unreadable, and is left out.
constexpr std::size_t series_max = 16;
constexpr std::size_t chart_rows_max = 48;

/// The value's index in the list, to which it is appended if it is new.
template <class T>
std::size_t index_or_append(std::vector<T>& list, const T& value) {
  const auto index = static_cast<std::size_t>(std::ranges::find(list, value) - list.begin());
  if (index == list.size()) {
    list.push_back(value);
  }
  return index;
}

/// A condition's label without the `settings`, and the label of those alone.
std::pair<std::string, std::string> split_label(json fields, const std::vector<std::string>& settings) {
  auto values = json::object();
  for (const auto& setting : settings) {
    values[setting] = fields.at(setting);
    fields.erase(setting);
  }
  return {label_of(fields), label_of(values)};
}

/// Adds a point for each condition that has a score. Conditions that differ only in `settings` share a
/// series.
void add_points(plot& chart, const run_summary& summary, const std::vector<std::string>& settings,
                const std::function<double(const condition_summary&)>& x_of) {
  for (const auto& condition : summary.conditions) {
    const auto [label, group] = split_label(condition.fields, settings);
    const auto series = index_or_append(chart.series_names, label);
    if (const auto& score = condition.score(chart.measure); score.mean) {
      chart.points.push_back({label, *score.mean, score.bounds.shown(), x_of(condition), series, group});
    }
  }
}

std::string conditions_figure(const run_summary& summary, const std::string& metric) {
  plot chart{metric};
  add_points(chart, summary, summary.swept, [](const condition_summary&) { return 0; });
  const auto figures = summary.yardstick_for(metric);
  std::optional<chart_point> reference;
  if (figures.chance) {
    reference = {"chance", *figures.chance};
  } else if (figures.mean) {
    reference = {"other people", *figures.mean};
  }
  return chart.points.size() <= chart_rows_max ? interval_chart(metric, chart.points, reference) : "";
}

std::string sweep_figure(const run_summary& summary, const std::string& metric, const std::string& setting) {
  plot chart{.measure = metric, .x_title = setting, .joined = true};
  std::vector<json> values;
  add_points(chart, summary, {setting}, [&](const condition_summary& condition) {
    const auto& value = condition.fields.at(setting);
    const auto index = static_cast<double>(index_or_append(values, value));
    const auto x = value.is_number() ? value.get<double>() : index;
    index_or_append(chart.x_ticks, {x, to_display_string(value)});
    return x;
  });
  std::ranges::sort(chart.points, {},
                    [](const chart_point& point) { return std::pair{point.series, point.x}; });
  return values.size() > 1 && chart.series_names.size() <= series_max ? plot_chart(chart) : "";
}

std::string labels_figure(const run_summary& summary, const std::string& field) {
  std::vector<std::string> names;
  std::vector<stacked_bar> bars{{"real"}};
  for (const auto& condition : summary.conditions) {
    const auto& labels = condition.labels.at(field);
    const auto [label, group] = split_label(condition.fields, summary.swept);
    bars.push_back({label, group});
    for (const auto& [name, count] : labels.simulated) {
      const auto index = index_or_append(names, name);
      auto& real = bars.front().counts;
      real.resize(names.size());
      real[index] = std::max(real[index], static_cast<double>(labels.real.at(name)));
      bars.back().counts.push_back(static_cast<double>(count));
    }
  }
  return bars.size() <= chart_rows_max ? share_chart(field, names, bars) : "";
}

}  // namespace

std::vector<std::string> figures_for(const run_summary& summary, const std::string& subject) {
  if (summary.conditions.at(0).find_score(subject) == nullptr) {
    return {labels_figure(summary, subject)};
  }
  std::vector figures{conditions_figure(summary, subject)};
  std::ranges::transform(summary.swept, std::back_inserter(figures),
                         [&](const std::string& setting) { return sweep_figure(summary, subject, setting); });
  return figures;
}

std::string breakdown_figure(const run_summary& summary) {
  constexpr double bins = 5;
  plot chart{.joined = true};
  double last = 1;
  for (const auto& condition : summary.conditions) {
    if (!condition.breakdown.empty()) {
      chart.measure = condition.scores.at(0).first;
      chart.x_title = condition.breakdown_field;
      last = std::max(last, static_cast<double>(condition.breakdown.back().value));
    }
  }

  const auto width = std::ceil(last / bins);
  for (const auto& condition : summary.conditions) {
    // The sum of the scores, and their number.
    std::map<double, std::pair<double, double>> by_bin;
    for (const auto& point : condition.breakdown) {
      auto& [sum, count] = by_bin[std::floor((static_cast<double>(point.value) - 1) / width)];
      sum += point.mean * static_cast<double>(point.n);
      count += static_cast<double>(point.n);
    }
    const auto name = label_of(condition.fields);
    for (const auto& [bin, scores] : by_bin) {
      const auto label = width == 1
                             ? fmt::format("{}", bin + 1)
                             : fmt::format("{}–{}", bin * width + 1, std::min((bin + 1) * width, last));
      index_or_append(chart.x_ticks, {bin, label});
      chart.points.push_back({name, scores.first / scores.second, std::nullopt, bin,
                              index_or_append(chart.series_names, name),
                              fmt::format("{} {}", chart.x_title, label)});
    }
  }
  return chart.series_names.size() <= series_max ? plot_chart(chart) : "";
}

std::string cost_figure(const run_summary& summary) {
  if (summary.tests.empty()) {
    return "";
  }
  const bool is_paid =
      std::ranges::any_of(summary.conditions, [](const auto& condition) { return condition.cost_usd > 0; });
  plot chart{summary.conditions.at(0).scores.at(0).first,
             is_paid ? "US dollars for 1,000 results" : "tokens for one result"};
  add_points(chart, summary, summary.swept, [&](const condition_summary& condition) {
    return (is_paid ? 1000 * condition.cost_usd : static_cast<double>(condition.tokens)) /
           static_cast<double>(condition.rows);
  });
  return chart.points.size() > 1 && chart.points.size() <= chart_rows_max ? plot_chart(chart) : "";
}

}  // namespace understudy::report
