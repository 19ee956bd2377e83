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

std::vector<double> extent_of(const std::vector<measured>& values) {
  std::vector<double> extent;
  for (const auto& each : values) {
    const auto [low, high] = each.interval.value_or(std::pair{each.value, each.value});
    extent.insert(extent.end(), {low, each.value, high});
  }
  return extent;
}

std::string tip_for(const measured& value) {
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

/// Feelings have colours that everybody expects.
std::string style_of_kind(const std::string& kind, std::size_t index) {
  static const std::map<std::string, std::string> feelings{
      {"negative", "s1"}, {"neutral", "s7"}, {"positive", "s0"}};
  return feelings.contains(kind) ? feelings.at(kind) : series_style(index + 2);
}

/// The page has eleven grades.
std::string style_of_grade(std::size_t index, std::size_t count) {
  return fmt::format("g{}", (index * 10 + (count - 1) / 2) / std::max<std::size_t>(count - 1, 1));
}

/// Names of models differ towards their ends.
std::string ending_of(const std::string& label) {
  constexpr std::size_t bytes_max = 18;
  return label.size() <= bytes_max ? label : "…" + valid_utf8(label.substr(label.size() - bytes_max + 1));
}

void draw_series(canvas& picture, const plot& shown, const axis& across, const axis& up) {
  std::map<std::size_t, std::pair<double, double>> last_of_series;
  const auto series_count = static_cast<double>(shown.series_names.size());
  for (const auto& point : shown.points) {
    // Series stand a little apart, so that their error bars can be told from each other.
    const auto shift =
        shown.joined && point.interval
            ? (static_cast<double>(point.series) - (series_count - 1) / 2) * std::min(4.0, 28 / series_count)
            : 0;
    const std::pair place{across(point.x) + shift, up(point.value)};
    const auto style = series_style(point.series);
    if (point.interval) {
      picture.line(place.first, up(point.interval->first), place.first, up(point.interval->second),
                   style + " faint");
    }
    if (const auto last = last_of_series.find(point.series); shown.joined && last != last_of_series.end()) {
      picture.line(last->second.first, last->second.second, place.first, place.second, style);
    }
    picture.dot(place.first, place.second, style, tip_for(point));
    last_of_series[point.series] = place;
  }
}

}  // namespace

std::string interval_chart(const std::string& measure, const std::vector<measured>& values,
                           const std::optional<measured>& yardstick) {
  if (values.empty()) {
    return "";
  }
  auto extent = extent_of(values);
  extent.push_back(yardstick.value_or(values.front()).value);
  const double top = yardstick ? 18 : 2;
  const row_layout rows{values, top};
  const auto bottom = rows.bottom;
  const axis across{extent, rows.left, right_edge};

  canvas picture;
  for (const auto& [value, label] : across.ticks()) {
    picture.line(across(value), top, across(value), bottom, "grid");
    picture.text(across(value), bottom + 10, "middle", label, "quiet");
  }
  if (yardstick) {
    const auto x = across(yardstick->value);
    picture.line(x, top - 4, x, bottom, "yardstick");
    picture.text(x, 6, x > right_edge - 50 ? "end" : "middle", yardstick->label, "quiet");
  }
  rows.draw(picture);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& each = values[i];
    const auto y = rows.labels[i].first;
    if (each.interval) {
      picture.line(across(each.interval->first), y, across(each.interval->second), y,
                   series_style(each.series));
    }
    picture.dot(across(each.value), y, series_style(each.series), tip_for(each));
  }
  return picture.finish(bottom + 20, measure + " for each condition, with intervals");
}

std::string plot_chart(const plot& shown) {
  if (shown.points.empty()) {
    return "";
  }
  constexpr double top = 24;
  constexpr double bottom = 210;
  constexpr double left = 48;
  std::vector<double> places(shown.points.size());
  std::ranges::transform(shown.points, places.begin(), &measured::x);
  places.push_back(shown.joined ? places.front() : 0);
  const double margin = shown.joined ? 36 : 0;
  const axis across{places, left + margin, right_edge - margin};
  const axis up{extent_of(shown.points), bottom, top};

  canvas picture;
  picture.text(0, 6, "start", shown.measure, "quiet");
  for (const auto& [value, label] : up.ticks()) {
    picture.line(left, up(value), right_edge, up(value), "grid");
    picture.text(left - 6, up(value), "end", label, "quiet");
  }
  const auto ticks = shown.x_ticks.empty() ? across.ticks() : shown.x_ticks;
  const bool staggers = std::ranges::any_of(ticks, [](const auto& tick) { return tick.second.size() > 9; });
  for (bool is_low = false; const auto& [value, label] : ticks) {
    picture.text(across(value), bottom + (is_low ? 26 : 12), "middle", ending_of(label), "quiet");
    is_low = staggers && !is_low;
  }
  const auto title_y = bottom + (staggers ? 44 : 30);
  picture.text((left + right_edge) / 2, title_y, "middle", shown.x_title, "quiet");
  draw_series(picture, shown, across, up);

  std::vector<std::pair<std::string, std::string>> legend;
  legend.reserve(shown.series_names.size());
  for (const auto& name : shown.series_names) {
    legend.emplace_back(name, series_style(legend.size()));
  }
  return picture.finish(picture.legend(title_y + 22, legend),
                        fmt::format("{} against {}", shown.measure, shown.x_title));
}

std::string share_chart(const std::string& measure, const std::vector<std::string>& kinds,
                        const std::vector<counted_row>& rows, bool are_graded) {
  if (kinds.empty()) {
    return "";
  }
  std::vector<std::pair<std::string, std::string>> legend;
  legend.reserve(kinds.size());
  for (const auto& kind : kinds) {
    legend.emplace_back(
        kind, are_graded ? style_of_grade(legend.size(), kinds.size()) : style_of_kind(kind, legend.size()));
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
