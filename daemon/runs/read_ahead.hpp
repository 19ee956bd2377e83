#pragma once

#include <functional>
#include <string_view>

#include "store/reader.hpp"

namespace understudy::daemon {

/// Gets a row as it is stored, and parsed.
using row_preview = std::function<void(std::string_view text, const json& row)>;

/// Visits the rows of one of a run's files in order, while another thread reads and parses the next few.
/// `preview`, if it is set, gets each row first, on that thread. What either throws ends both.
void for_each_row_read_ahead(const store::reader& journal, std::string_view run, std::string_view file,
                             const row_preview& preview, const std::function<void(const json&)>& visit);

}  // namespace understudy::daemon
