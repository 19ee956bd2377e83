#include "report/figures.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/json.hpp"
#include "report/charts.hpp"
#include "report/conditions.hpp"
#include "report/estimates.hpp"

namespace understudy::report {
namespace {

/// More cannot be told apart. The table has them all.
constexpr std::size_t series_max = 16;
constexpr std::size_t chart_rows_max = 48;

/// The place of `wanted` in the list, at whose end it is put if need be.
template <class T>
std::size_t place_in(std::vector<T>& list, const T& wanted) {
  const auto place = static_cast<std::size_t>(std::ranges::find(list, wanted) - list.begin());
  if (place == list.size()) {
    list.push_back(wanted);
  }
  return place;
}

/// A condition in words: without the fields `apart`, and those alone.
std::pair<std::string, std::string> labels_of(const json& condition, const json& apart) {
  auto kind = fields_of(condition);
  auto rest = json::object();
  for (const std::string field : apart) {
    rest[field] = kind.at(field);
    kind.erase(field);
  }
  return {label_of(kind), label_of(rest)};
}

/// Adds each condition that has a score, in the series of those that differ from it only in the fields
/// `apart`.
void add_points(plot& shown, const json& summary, const json& apart,
                const std::function<double(const json&)>& x_of) {
  for (const auto& condition : summary.at("conditions")) {
    const auto [kind, group] = labels_of(condition, apart);
    const auto series = place_in(shown.series_names, kind);
    if (const auto& score = condition.at("scores").at(shown.measure); score.at("n") > 0) {
      shown.points.push_back({kind, score.at("mean"), interval_in(score), x_of(condition), series, group});
    }
  }
}

std::string conditions_figure(const json& summary, const std::string& metric) {
  plot shown{metric};
  add_points(shown, summary, summary.at("swept"), [](const json&) { return 0; });
  const auto& figures = member(summary.at("yardsticks"), metric);
  std::optional<measured> yardstick;
  if (!figures.is_null()) {
    yardstick = figures.contains("chance") ? measured{"chance", figures.at("chance")}
                                           : measured{"other people", figures.at("mean")};
  }
  return shown.points.size() <= chart_rows_max ? interval_chart(metric, shown.points, yardstick) : "";
}

std::string sweep_figure(const json& summary, const std::string& metric, const std::string& setting) {
  plot shown{.measure = metric, .x_title = setting, .joined = true};
  std::vector<json> values;
  add_points(shown, summary, json::array({setting}), [&](const json& condition) {
    const auto& value = condition.at(setting);
    const auto place = static_cast<double>(place_in(values, value));
    const auto x = value.is_number() ? value.get<double>() : place;
    place_in(shown.x_ticks, {x, to_display_string(value)});
    return x;
  });
  std::ranges::sort(shown.points, {}, [](const measured& point) { return std::pair{point.series, point.x}; });
  return values.size() > 1 && shown.series_names.size() <= series_max ? plot_chart(shown) : "";
}

std::string labels_figure(const json& summary, const std::string& field) {
  std::vector<std::string> kinds;
  std::vector<counted_row> rows{{"real"}};
  for (const auto& condition : summary.at("conditions")) {
    const auto& found = condition.at("labels").at(field);
    const auto [label, group] = labels_of(condition, summary.at("swept"));
    rows.push_back({label, group});
    for (const auto& [kind, count] : found.at("counts").items()) {
      const auto place = place_in(kinds, kind);
      auto& real = rows.front().counts;
      real.resize(kinds.size());
      real[place] = std::max(real[place], found.at("reference_counts").at(kind).get<double>());
      rows.back().counts.push_back(count);
    }
  }
  return rows.size() <= chart_rows_max ? share_chart(field, kinds, rows) : "";
}

}  // namespace

std::vector<std::string> figures_for(const json& summary, const std::string& subject) {
  std::vector<std::string> figures;
  if (summary.at("conditions").at(0).at("scores").contains(subject)) {
    figures.push_back(conditions_figure(summary, subject));
    for (const std::string setting : summary.at("swept")) {
      figures.push_back(sweep_figure(summary, subject, setting));
    }
  } else {
    figures.push_back(labels_figure(summary, subject));
  }
  std::erase(figures, "");
  return figures;
}

std::string breakdown_figure(const json& summary) {
  constexpr double bins = 5;
  const auto& conditions = summary.at("conditions");
  plot shown{.joined = true};
  double last = 1;
  for (const auto& condition : conditions) {
    for (const auto& point : member(condition, "breakdown")) {
      shown.measure = condition.at("scores").begin().key();
      shown.x_title = point.begin().key();
      last = std::max(last, point.front().get<double>());
    }
  }
  const auto width = std::ceil(last / bins);
  for (const auto& condition : conditions) {
    // The sum of the scores, and their number.
    std::map<double, std::pair<double, double>> by_bin;
    for (const auto& point : member(condition, "breakdown")) {
      auto& [sum, count] = by_bin[std::floor((point.front().get<double>() - 1) / width)];
      sum += point.at("mean").get<double>() * point.at("n").get<double>();
      count += point.at("n").get<double>();
    }
    for (const auto& [bin, scores] : by_bin) {
      const auto label = width == 1
                             ? fmt::format("{}", bin + 1)
                             : fmt::format("{}–{}", bin * width + 1, std::min((bin + 1) * width, last));
      place_in(shown.x_ticks, {bin, label});
      shown.points.push_back({label_of(condition), scores.first / scores.second, std::nullopt, bin,
                              place_in(shown.series_names, label_of(condition)),
                              shown.x_title + ' ' + label});
    }
  }
  return shown.series_names.size() <= series_max ? plot_chart(shown) : "";
}

std::string cost_figure(const json& summary) {
  const auto& conditions = summary.at("conditions");
  if (summary.at("tests").empty()) {
    return "";
  }
  const bool is_paid =
      std::ranges::any_of(conditions, [](const json& condition) { return condition.at("cost_usd") > 0; });
  plot shown{conditions.at(0).at("scores").begin().key(),
             is_paid ? "US dollars for 1,000 results" : "tokens for one result"};
  add_points(shown, summary, summary.at("swept"), [&](const json& condition) {
    const double total = condition.at(is_paid ? "cost_usd" : "tokens");
    return (is_paid ? 1000 * total : total) / condition.at("rows").get<double>();
  });
  return shown.points.size() > 1 && shown.points.size() <= chart_rows_max ? plot_chart(shown) : "";
}

}  // namespace understudy::report
