#include "report/canvas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/json.hpp"
#include "core/text_template.hpp"

namespace understudy::report {
namespace {

constexpr double target_ticks = 4;

std::string escaped(std::string_view content) {
  static const text_template as_html{"{{words}}", text_template::escaping::html};
  return as_html.render({{"words", content}});
}

double round_step(double span) {
  const auto power = std::pow(10, std::floor(std::log10(span / target_ticks)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power * target_ticks >= span) {
      return factor * power;
    }
  }
  return 10 * power;
}

}  // namespace

axis::axis(const std::vector<double>& values, double from, double to) : from_{from}, to_{to} {
  const auto [least, most] = std::ranges::minmax(values);
  const auto size = std::max(std::abs(least), std::abs(most));
  step_ = round_step(most - least > 1e-9 * size ? most - least : std::max(size / 10, 1e-6));
  low_ = std::floor(least / step_) * step_;
  high_ = std::max(std::ceil(most / step_) * step_, low_ + step_);
}

std::vector<std::pair<double, std::string>> axis::ticks() const {
  const auto decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step_) + 1e-9)));
  std::vector<std::pair<double, std::string>> marks;
  for (auto i = std::llround(low_ / step_); i <= std::llround(high_ / step_); ++i) {
    const auto value = static_cast<double>(i) * step_;
    marks.emplace_back(value, fmt::format("{:.{}f}", value, decimals));
  }
  return marks;
}

void canvas::line(double x1, double y1, double x2, double y2, std::string_view style) {
  shapes_ += fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

void canvas::dot(double x, double y, std::string_view style, std::string_view tip) {
  shapes_ += fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4"><title>{}</title></circle>)",
                         style, x, y, escaped(tip));
}

void canvas::box(double x, double y, double box_width, double height, std::string_view style,
                 std::string_view tip) {
  shapes_ += fmt::format(
      R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}</title></rect>)",
      style, x, y, box_width, height, escaped(tip));
}

void canvas::text(double x, double y, std::string_view anchor, std::string_view content,
                  std::string_view style) {
  shapes_ += fmt::format(R"(<text class="{}" x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", style, x,
                         y + 4, anchor, escaped(content));
}

double canvas::legend(double y, const std::vector<std::pair<std::string, std::string>>& names_and_styles) {
  constexpr double row_height = 18;
  double x = 0;
  for (const auto& [name, style] : names_and_styles) {
    const auto length = 34 + letter_width * static_cast<double>(name.size());
    if (x > 0 && x + length > width) {
      x = 0;
      y += row_height;
    }
    line(x, y, x + 18, y, style);
    dot(x + 9, y, style, name);
    text(x + 22, y, "start", name);
    x += length;
  }
  return y + row_height / 2;
}

std::string canvas::finish(double height, std::string_view description) const {
  return fmt::format(R"(<svg viewBox="0 0 {} {:.0f}" role="img" aria-label="{}">{}</svg>)", width, height,
                     escaped(description), shapes_);
}

std::string series_style(std::size_t index) {
  return fmt::format("s{}{}", index % 8, index / 8 % 2 == 1 ? " dashed" : "");
}

}  // namespace understudy::report
