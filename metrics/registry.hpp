#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace understudy::metrics {

std::vector<std::string> metric_names();

/// How close `text` is to `reference`; higher is closer. An unknown metric is an `input_error`. Thread-safe.
double score(std::string_view metric, std::string_view text, std::string_view reference);

}  // namespace understudy::metrics
