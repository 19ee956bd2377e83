#pragma once

#include "config/experiment.hpp"

namespace understudy::config {

inline constexpr std::size_t sweep_points_max = 200;

/// Every combination of a sweep's values, each an object from dotted names to values. The first name varies
/// slowest. Without a sweep there is one empty point. Throws `setting_error` for a setting that is not
/// declared to sweep, and for too many points.
std::vector<json> sweep_points(const experiment& whole, const setting_declarations& study_settings);

/// The experiment with the point's values, and no sweep. Throws `setting_error`.
experiment experiment_at(const experiment& whole, const json& point);

}  // namespace understudy::config
