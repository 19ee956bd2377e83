#pragma once

#include <string>
#include <vector>

namespace understudy::report {

/// Maps values to coordinates, over a range that has round ends and holds them all.
class axis {
public:
  /// There is at least one value. `from` is the coordinate of the range's low end.
  axis(const std::vector<double>& values, double from, double to);

  double operator()(double value) const { return from_ + (value - low_) / (high_ - low_) * (to_ - from_); }
  /// Round values, and their labels.
  std::vector<std::pair<double, std::string>> ticks() const;

private:
  double step_;
  double low_;
  double high_;
  double from_;
  double to_;
};

/// An SVG picture that fits a phone. Styles are classes of the page, and all text is escaped.
class canvas {
public:
  static constexpr double width = 400;
  /// The approximate width of a letter in the page's chart font.
  static constexpr double letter_width = 6.4;

  void line(double x1, double y1, double x2, double y2, std::string_view style);
  /// `tip` shows when the pointer rests on it.
  void dot(double x, double y, std::string_view style, std::string_view tip);
  void box(double x, double y, double box_width, double height, std::string_view style, std::string_view tip);
  /// `y` is its middle, and `anchor` is start, middle or end.
  void text(double x, double y, std::string_view anchor, std::string_view content,
            std::string_view style = "");

  /// Lists the names with their colours, from `y` down, and returns where the list ends.
  double legend(double y, const std::vector<std::pair<std::string, std::string>>& names_and_styles);

  /// `description` is for screen readers.
  std::string finish(double height, std::string_view description) const;

private:
  std::string shapes_;
};

/// The style of a series. After eight, the colours come again with dashes.
std::string series_style(std::size_t index);

}  // namespace understudy::report
