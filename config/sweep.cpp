#include "config/sweep.hpp"

#include "core/settings.hpp"
#include "core/text.hpp"

namespace understudy::config {

std::vector<json> sweep_points(const experiment& whole, const setting_declarations& study_settings) {
  std::vector<std::string> names;
  for (const auto& [prefix, declarations] :
       {std::pair{std::string{}, experiment::declarations()}, {whole.study + '.', study_settings}}) {
    for (const auto& row : declarations) {
      if (row.sweeps) {
        names.push_back(fmt::format("{}{}", prefix, row.name));
      }
    }
  }

  const settings_reader table{whole.sweep, "sweep"};
  std::vector<json> points(1, json::object());
  for (const auto& name : table.names()) {
    if (std::ranges::find(names, name) == names.end()) {
      table.refuse(name, fmt::format("cannot be swept. These can: {}.", join(names, ", ")));
    }
    for (auto& point : std::exchange(points, {})) {
      for (const auto& value : table.raw(name)) {
        point[name] = value;
        points.push_back(point);
      }
    }
    if (points.size() > sweep_points_max) {
      table.refuse(name,
                   fmt::format("makes more than {} combinations. Split the sweep: runs share their answers.",
                               sweep_points_max));
    }
  }
  return points;
}

experiment experiment_at(const experiment& whole, const json& point) {
  auto values = whole.to_values();
  values.erase("sweep");
  for (const auto& [name, value] : point.items()) {
    const auto dot = name.find('.');
    (dot == std::string::npos ? values[name] : values[whole.study][name.substr(dot + 1)]) = value;
  }
  return experiment::parse(values, {study_outline{whole.study}});
}

}  // namespace understudy::config
