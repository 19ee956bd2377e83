#pragma once

#include <string_view>
#include <vector>

#include "core/settings.hpp"
#include "simulation/survey/question.hpp"

namespace understudy::survey {

inline constexpr std::int64_t points_max = 11;

/// Sets a scale's points, labels and anchors. `labels` are its `options`, without any that are `missing`.
/// Throws `setting_error`.
void read_scale(const settings_reader& values, std::vector<std::string> labels, std::string_view language,
                question& parsed);

}  // namespace understudy::survey
