#pragma once

#include <optional>

#include "core/process.hpp"
#include "core/progress.hpp"

namespace understudy::models {

/// The program that an environment variable names, if it is set. Throws `input_error` if that cannot be run.
std::optional<std::filesystem::path> program_named_by(const std::string& variable);

/// Runs a program, and reports `step` until it ends. False if it fails, or is killed for taking too long.
bool run_step(const std::string& step, const process_options& program, std::chrono::hours time_max,
              const progress_sink& report);

std::string log_tail(const std::filesystem::path& log);

}  // namespace understudy::models
