#include "studies/persona/report/radar.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "report/canvas.hpp"

namespace understudy::persona {

std::string radar_chart(const std::string& title, const std::vector<std::string>& spokes,
                        const std::vector<radar_series>& series, int low, int high) {
  constexpr double radius = 88;
  constexpr double middle = 138;
  const auto point_at = [&](std::size_t spoke, double value) {
    const auto angle = 2 * std::numbers::pi * static_cast<double>(spoke) / static_cast<double>(spokes.size());
    const auto length = radius * (value - low) / (high - low);
    return std::pair{report::canvas::width / 2 + length * std::sin(angle), middle - length * std::cos(angle)};
  };
  report::canvas picture;
  const auto draw_polygon = [&](const std::vector<double>& values, const std::string& style) {
    for (std::size_t spoke = 0; spoke < spokes.size(); ++spoke) {
      const auto [x1, y1] = point_at(spoke, values[spoke]);
      const auto [x2, y2] = point_at(spoke + 1, values[(spoke + 1) % spokes.size()]);
      picture.line(x1, y1, x2, y2, style);
    }
  };

  picture.text(report::canvas::width / 2, 10, "middle", title, "heading");
  for (int ring = low + 1; ring <= high; ++ring) {
    draw_polygon(std::vector<double>(spokes.size(), ring), "grid");
  }
  for (std::size_t spoke = 0; spoke < spokes.size(); ++spoke) {
    const auto [x, y] = point_at(spoke, high);
    const auto [label_x, label_y] = point_at(spoke, high + 0.12 * (high - low));
    const auto* const anchor = label_x > x ? "start" : "end";
    picture.line(report::canvas::width / 2, middle, x, y, "grid");
    picture.text(label_x, label_y, spoke == 0 ? "middle" : anchor, spokes[spoke], "quiet");
  }
  std::vector<std::pair<std::string, std::string>> legend;
  for (std::size_t number = 0; const auto& [name, values] : series) {
    const auto style = report::series_style(number++);
    draw_polygon(values, style);
    for (std::size_t spoke = 0; spoke < spokes.size(); ++spoke) {
      const auto [x, y] = point_at(spoke, values[spoke]);
      picture.dot(x, y, style, fmt::format("{} {} {:.2f}", name, spokes[spoke], values[spoke]));
    }
    if (!name.empty()) {
      legend.emplace_back(name, style);
    }
  }
  return picture.finish(picture.legend(middle + radius + 14, legend), title);
}

}  // namespace understudy::persona
