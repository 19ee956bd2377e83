#include "config/sweep.hpp"

#include "core/settings.hpp"
#include "core/text.hpp"

namespace understudy::config {

std::vector<json> sweep_points(const experiment& whole, const std::vector<std::string>& sweepable) {
  std::vector<std::string> names{"model", "temperature", "top_p", "max_tokens", "reasoning_effort", "seed"};
  for (const auto& name : sweepable) {
    names.push_back(fmt::format("{}.{}", whole.study, name));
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
  return experiment::parse(values, {whole.study});
}

}  // namespace understudy::config
