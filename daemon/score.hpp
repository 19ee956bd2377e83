#pragma once

#include "actors/engine.hpp"
#include "core/progress.hpp"
#include "datasets/table.hpp"

namespace understudy::daemon {

/// Scores a user's own texts, passes on each row with its `line`, `id`, `text`, `reference` and `scores`, and
/// returns each metric's mean. `request` has the scoring settings of a study, `language` and `columns`. The
/// whole file is checked before any model is fetched.
json score_file(const actors::engine& engine, uid_t owner, const datasets::data_file& file,
                const json& request, const progress_sink& report,
                const std::function<void(const json&)>& take_row);

}  // namespace understudy::daemon
