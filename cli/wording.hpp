#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "core/json_fwd.hpp"

// The control API's documents in words.
namespace understudy::cli {

/// "$0.12 of $1.00", for whatever has the three sums of a run's status.
std::string spending_in_words(const json& status);
/// It ends with `next_step`, or else with the usual way to go on.
std::string describe_status(const json& status, const std::string& next_step = "");
std::string describe_progress(const json& status, std::optional<std::chrono::duration<double>> time_left);
/// The result table, its failures, and how the run stands.
std::string describe_summary(const json& summary);
std::string describe_runs(const json& statuses);
std::string describe_units(const json& units);
std::string describe_unit(const json& unit);

}  // namespace understudy::cli
