#pragma once

#include "core/process.hpp"
#include "core/progress.hpp"

namespace understudy::models {

/// Runs a program, and reports `step` until it ends. False if it fails, or is killed for taking too long.
bool run_step(const std::string& step, const process_options& program, std::chrono::hours time_max,
              const progress_sink& report);

/// The last few lines of a log, for a message.
std::string end_of_log(const std::filesystem::path& log);

}  // namespace understudy::models
