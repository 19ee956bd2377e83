#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "api/runs.hpp"

// The control API's documents in words.
namespace understudy::cli {

/// "$0.12 of $1.00", for whatever has the three sums of a run's status.
std::string spending_in_words(const api::spending& spending);
/// It ends with `next_step`, or else with the usual way to go on.
std::string describe_status(const api::run_status& status, const std::string& next_step = "");
std::string describe_progress(const api::run_status& status,
                              std::optional<std::chrono::duration<double>> time_left);
/// The result table, its failures, and how the run stands.
std::string describe_summary(const api::terminal_report& summary);
std::string describe_runs(const std::vector<api::run_status>& statuses);
std::string describe_units(const std::vector<api::unit>& units);
std::string describe_unit(const api::unit& unit);

}  // namespace understudy::cli
