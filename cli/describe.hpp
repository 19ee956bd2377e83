#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "api/runs.hpp"

// Formats the control API's documents for the terminal.
namespace understudy::cli {

/// A message of a prompt: its role, a line for each picture, and its text.
std::string describe_message(const message& turn);

/// As in "$0.12 of $1.00".
std::string describe_spending(const api::spending& spending);
/// Ends with `next_step`, or else with the command that would continue the run.
std::string describe_status(const api::run_status& status, const std::string& next_step = "");
std::string describe_progress(const api::run_status& status,
                              std::optional<std::chrono::duration<double>> time_left);
/// The result tables, the failures, and the run's status.
std::string describe_report(const api::terminal_report& report);
std::string describe_runs(const std::vector<api::run_status>& statuses);
std::string describe_units(const std::vector<api::unit>& units);
std::string describe_unit(const api::unit& unit);

}  // namespace understudy::cli
