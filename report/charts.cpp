#include "report/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "core/text.hpp"
#include "report/canvas.hpp"

namespace understudy::report {
namespace {

constexpr double row_pitch = 22;
constexpr double right_edge = canvas::width - 20;
constexpr std::size_t label_bytes_max = 32;

std::vector<double> extent_of(const std::vector<chart_point>& values) {
  std::vector<double> extent;
  for (const auto& point : values) {
    const auto [low, high] = point.interval.value_or(std::pair{point.value, point.value});
    extent.insert(extent.end(), {low, point.value, high});
  }
  return extent;
}

std::string tip_for(const chart_point& value) {
  return fmt::format("{}{}{}: {:.4f}", value.label, value.group.empty() ? "" : ", ", value.group,
                     value.value);
}

/// Where a chart's rows stand, with their labels to the left and a heading above each group.
struct row_layout {
  template <class Row>
  row_layout(const std::vector<Row>& rows, double top) : bottom{top} {
    for (const auto& row : rows) {
      left = std::max(
          left, 14 + canvas::letter_width * static_cast<double>(std::min(row.label.size(), label_bytes_max)));
      if (row.group != (headings.empty() ? "" : headings.back().second)) {
        headings.emplace_back(bottom + row_pitch * 0.6, row.group);
        bottom += row_pitch;
      }
      labels.emplace_back(bottom + row_pitch / 2, row.label);
      bottom += row_pitch;
    }
  }

  void draw(canvas& picture) const {
    for (const auto& [y, heading] : headings) {
      picture.text(0, y, "start", heading, "heading");
    }
    for (const auto& [y, label] : labels) {
      picture.text(left - 10, y, "end", abbreviate(label, label_bytes_max));
    }
  }

  double left = 0;
  double bottom;
  std::vector<std::pair<double, std::string>> headings;
  std::vector<std::pair<double, std::string>> labels;
};

/// Sentiments get their conventional colours.
std::string style_of_kind(const std::string& kind, std::size_t index) {
  static const std::map<std::string, std::string> sentiments{
      {"negative", "s1"}, {"neutral", "s7"}, {"positive", "s0"}};
  return sentiments.contains(kind) ? sentiments.at(kind) : series_style(index + 2);
}

/// Shortens a label from its start, since model names differ at their ends.
std::string ending_of(const std::string& label) {
  constexpr std::size_t bytes_max = 18;
  return label.size() <= bytes_max ? label : "…" + valid_utf8(label.substr(label.size() - bytes_max + 1));
}

void draw_series(canvas& picture, const plot& chart, const axis& x_axis, const axis& y_axis) {
  std::map<std::size_t, std::pair<double, double>> last_of_series;
  const auto series_count = static_cast<double>(chart.series_names.size());
  for (const auto& point : chart.points) {
    // Series stand a little apart, so that their error bars can be told from each other.
    const auto shift =
        chart.joined && point.interval
            ? (static_cast<double>(point.series) - (series_count - 1) / 2) * std::min(4.0, 28 / series_count)
            : 0;
    const std::pair place{x_axis(point.x) + shift, y_axis(point.value)};
    const auto style = series_style(point.series);
    if (point.interval) {
      picture.line(place.first, y_axis(point.interval->first), place.first, y_axis(point.interval->second),
                   style + " faint");
    }
    if (const auto last = last_of_series.find(point.series); chart.joined && last != last_of_series.end()) {
      picture.line(last->second.first, last->second.second, place.first, place.second, style);
    }
    picture.dot(place.first, place.second, style, tip_for(point));
    last_of_series[point.series] = place;
  }
}

}  // namespace

std::string interval_chart(const std::string& measure, const std::vector<chart_point>& values,
                           const std::optional<chart_point>& reference) {
  if (values.empty()) {
    return "";
  }
  auto extent = extent_of(values);
  extent.push_back(reference.value_or(values.front()).value);
  const double top = reference ? 18 : 2;
  const row_layout rows{values, top};
  const auto bottom = rows.bottom;
  const axis x_axis{extent, rows.left, right_edge};

  canvas picture;
  for (const auto& [value, label] : x_axis.ticks()) {
    picture.line(x_axis(value), top, x_axis(value), bottom, "grid");
    picture.text(x_axis(value), bottom + 10, "middle", label, "quiet");
  }
  if (reference) {
    const auto x = x_axis(reference->value);
    picture.line(x, top - 4, x, bottom, "yardstick");
    picture.text(x, 6, x > right_edge - 50 ? "end" : "middle", reference->label, "quiet");
  }
  rows.draw(picture);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& point = values[i];
    const auto y = rows.labels[i].first;
    if (point.interval) {
      picture.line(x_axis(point.interval->first), y, x_axis(point.interval->second), y,
                   series_style(point.series));
    }
    picture.dot(x_axis(point.value), y, series_style(point.series), tip_for(point));
  }
  return picture.finish(bottom + 20, measure + " for each condition, with intervals");
}

std::string plot_chart(const plot& chart) {
  if (chart.points.empty()) {
    return "";
  }
  constexpr double top = 24;
  constexpr double bottom = 210;
  constexpr double left = 48;
  std::vector<double> places(chart.points.size());
  std::ranges::transform(chart.points, places.begin(), &chart_point::x);
  places.push_back(chart.joined ? places.front() : 0);
  const double margin = chart.joined ? 36 : 0;
  const axis x_axis{places, left + margin, right_edge - margin};
  const axis y_axis{extent_of(chart.points), bottom, top};

  canvas picture;
  picture.text(0, 6, "start", chart.measure, "quiet");
  for (const auto& [value, label] : y_axis.ticks()) {
    picture.line(left, y_axis(value), right_edge, y_axis(value), "grid");
    picture.text(left - 6, y_axis(value), "end", label, "quiet");
  }
  const auto ticks = chart.x_ticks.empty() ? x_axis.ticks() : chart.x_ticks;
  const bool staggers = std::ranges::any_of(ticks, [](const auto& tick) { return tick.second.size() > 9; });
  for (bool is_low = false; const auto& [value, label] : ticks) {
    picture.text(x_axis(value), bottom + (is_low ? 26 : 12), "middle", ending_of(label), "quiet");
    is_low = staggers && !is_low;
  }
  const auto title_y = bottom + (staggers ? 44 : 30);
  picture.text((left + right_edge) / 2, title_y, "middle", chart.x_title, "quiet");
  draw_series(picture, chart, x_axis, y_axis);

  std::vector<std::pair<std::string, std::string>> legend;
  legend.reserve(chart.series_names.size());
  for (const auto& name : chart.series_names) {
    legend.emplace_back(name, series_style(legend.size()));
  }
  return picture.finish(picture.legend(title_y + 22, legend),
                        fmt::format("{} against {}", chart.measure, chart.x_title));
}

std::string share_chart(const std::string& measure, const std::vector<std::string>& kinds,
                        const std::vector<stacked_bar>& rows) {
  if (kinds.empty()) {
    return "";
  }
  std::vector<std::pair<std::string, std::string>> legend;
  legend.reserve(kinds.size());
  for (const auto& kind : kinds) {
    legend.emplace_back(kind, style_of_kind(kind, legend.size()));
  }
  const row_layout layout{rows, 0};
  canvas picture;
  layout.draw(picture);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto& counts = rows[row].counts;
    const auto total = std::max(std::reduce(counts.begin(), counts.end()), 1.0);
    auto x = layout.left;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const auto length = counts[i] / total * (right_edge - layout.left);
      picture.box(x, layout.labels[row].first - 8, length, 16, legend[i].second,
                  fmt::format("{} {}", counts[i], kinds[i]));
      x += length;
    }
  }
  return picture.finish(picture.legend(layout.bottom + 14, legend), "The share of each " + measure);
}

}  // namespace understudy::report
