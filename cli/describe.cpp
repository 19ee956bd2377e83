#include "cli/describe.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "core/calendar.hpp"
#include "core/json.hpp"
#include "core/money.hpp"
#include "core/run_state.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

std::string describe_state(const api::run_status& status) {
  return fmt::format("{}{}", run_state_names[status.state],
                     status.reason ? fmt::format(" ({})", pause_reason_names[*status.reason]) : "");
}

std::string describe_unit_counts(const api::run_status& status) {
  const auto failed = status.units.failed;
  return fmt::format("{}{}{}", status.units.done,
                     status.units.total > 0 ? fmt::format("/{}", status.units.total) : " done",
                     failed > 0 ? fmt::format(", {} failed", failed) : "");
}

std::string describe_call_counts(const api::call_counts& calls) {
  return fmt::format("{} sent, {} reused, {} retried{}", calls.sent, calls.reused, calls.retried,
                     calls.asked_again > 0
                         ? fmt::format(", {} asked again after an unusable reply", calls.asked_again)
                         : "");
}

/// What is still to come: ", about $1.20 in all, 400 calls in batches".
std::string describe_outlook(const api::run_status& status) {
  std::vector<std::string> parts;
  if (status.state != run_state::done && status.state != run_state::cancelled && status.projected_usd &&
      *status.projected_usd > 0) {
    parts.push_back(fmt::format("about {} in all", format_usd(*status.projected_usd)));
  }
  if (const auto waiting = status.calls.in_batches; waiting > 0) {
    parts.push_back(counted(waiting, "call") + " in batches");
  }
  return parts.empty() ? "" : ", " + join(parts, ", ");
}

std::string next_step_for(const api::run_status& status) {
  const auto resume = "understudy resume " + status.id;
  if (!status.reason) {
    const bool has_failures = status.state == run_state::done && status.units.failed > 0;
    return has_failures ? fmt::format("To try the failed units again: {} --retry-failed", resume) : "";
  }
  const auto message = status.message.value_or("");
  switch (*status.reason) {
    case pause_reason::budget:
      if (contains(message, "usd_per_day")) {
        return "Tomorrow, or with a higher usd_per_day in config.toml: " + resume;
      }
      return fmt::format("To go on: {} {}", resume,
                         contains(message, "max_calls") ? "--max-calls N" : "--budget USD");
    case pause_reason::credit:
      return "Add credit or wait for the provider's quota, then: " + resume;
    case pause_reason::credentials:
      return "Set a key that works, then: " + resume;
    case pause_reason::provider:
      return fmt::format("Check the provider and its settings, then: {}{}", resume,
                         status.units.failed > 0 ? " --retry-failed" : "");
    case pause_reason::disk:
      return "To restart it: understudy daemon stop; " + resume;
    case pause_reason::replies:
      return fmt::format("To read them: understudy show {}. To go on all the same: {}", status.id, resume);
    default:
      return "To go on: " + resume;
  }
}

std::string lines_of(std::vector<std::string> lines) {
  std::erase(lines, "");
  return join(lines, "\n");
}

std::string describe_call(const api::call& call, std::size_t number) {
  auto text = fmt::format("== call {}: {}, {}\n", number, call.step,
                          call.reused ? "reused" : format_usd(call.spent_usd));
  if (const auto& embedded = member(call.request, "embed"); !embedded.is_null()) {
    return text + fmt::format("\n{}\n", first_of(embedded).get<std::string>());
  }
  if (const auto& tuning = member(call.request, "tune"); !tuning.is_null()) {
    text += fmt::format("\n[tuning]\n{}\n", to_text(tuning));
  }
  for (const auto& turn : member(call.request, "messages")) {
    text += '\n';
    text += describe_message(turn);
  }
  const auto& reply = call.reply;
  return text + fmt::format("\n[reply, {}]\n{}\n", text_at(reply, "ending"), text_at(reply, "text"));
}

std::string describe_row(const json& row) {
  std::string text = "== result\n";
  for (const auto& field : row.items()) {
    text += fmt::format("{}: {}\n", field.key(), to_display_string(field.value()));
  }
  return text;
}

}  // namespace

std::string describe_message(const message& turn) {
  auto text = fmt::format("[{}]\n", name_of(turn.speaker));
  for (const auto& shown : turn.pictures) {
    text += fmt::format("{}{}[{}, {} by {} pixels, SHA-256 {:.12}]\n", shown.label,
                        shown.label.empty() ? "" : " ", shown.media_type, shown.width, shown.height,
                        shown.digest);
  }
  return text + turn.text + '\n';
}

std::string describe_spending(const api::spending& spending) {
  auto text = format_usd(spending.spent_usd);
  if (spending.unconfirmed_usd > 0) {
    text += fmt::format(" (+{} unconfirmed)", format_usd(spending.unconfirmed_usd));
  }
  return spending.budget_usd ? text + " of " + format_usd(*spending.budget_usd) : text;
}

std::string describe_status(const api::run_status& status, const std::string& next_step) {
  return lines_of({
      fmt::format("Run {} ({}, {}) is {}.", status.id, status.study,
                  status.model.empty() ? "no model" : status.model, describe_state(status)),
      fmt::format("Units {}. Calls {}. Spent {}.", describe_unit_counts(status),
                  describe_call_counts(status.calls), describe_spending(status) + describe_outlook(status)),
      status.pilot_usd > 0
          ? fmt::format("Its pilot spent {} more, from the same budget.", format_usd(status.pilot_usd))
          : "",
      status.message.value_or(""),
      status.warning.value_or(""),
      next_step.empty() ? next_step_for(status) : next_step,
  });
}

std::string describe_progress(const api::run_status& status,
                              std::optional<std::chrono::duration<double>> time_left) {
  const auto ended = status.units.done + status.units.failed;
  const auto total = status.units.total;
  return fmt::format(
      "{} {}  {}{}",
      total > 0 ? format_bar(static_cast<double>(ended) / static_cast<double>(total)) : "Units",
      describe_unit_counts(status), describe_spending(status) + describe_outlook(status),
      time_left ? fmt::format("  {} left", format_duration(*time_left)) : "");
}

std::string describe_report(const api::terminal_report& report) {
  std::vector<std::string> parts;
  parts.reserve(report.tables.size() + 2);
  for (const auto& table : report.tables) {
    parts.push_back(lines_of({table.title, format_table(table.rows), table.note}));
  }
  parts.push_back(lines_of({report.key_to_marks, report.finding, report.caveat.value_or("")}));
  auto ending = report.warnings;
  std::erase_if(
      ending, [&](const std::string& warning) { return contains(report.run.warning.value_or(""), warning); });
  for (const auto& failure : report.failures) {
    ending.push_back(fmt::format("{} failed, such as {}: {}", counted(failure.units, "unit"), failure.example,
                                 failure.error));
  }
  // Trying those units again would buy the same cut-off replies.
  const bool needs_higher_cap = report.run.state == run_state::done && !report.failures.empty() &&
                                std::ranges::all_of(report.failures, [](const api::failure_group& failure) {
                                  return contains(failure.error, "max_tokens");
                                });
  ending.push_back(describe_status(
      report.run,
      needs_higher_cap ? "A run keeps its settings, so change the experiment and run it again." : ""));
  parts.push_back(lines_of(ending));
  return join(parts, "\n\n");
}

std::string describe_runs(const std::vector<api::run_status>& statuses) {
  if (statuses.empty()) {
    return "There are no runs yet. `understudy init STUDY` writes an experiment to start from.";
  }
  text_table table{{"run", "started (UTC)", "study", "model", "state", "units", "spent"}};
  for (const auto& status : statuses) {
    table.push_back({status.id, status.created.substr(0, 16).replace(10, 1, " "), status.study, status.model,
                     describe_state(status), describe_unit_counts(status), describe_spending(status)});
  }
  return format_table(table);
}

std::string describe_units(const std::vector<api::unit>& units) {
  text_table table{{"unit", "state", "error"}};
  for (const auto& unit : units) {
    table.push_back({unit.id, unit.state, unit.error.value_or("")});
  }
  return units.empty() ? "No unit has begun." : format_table(table);
}

std::string describe_unit(const api::unit& unit) {
  std::vector<std::string> parts{
      fmt::format("Unit {} is {}. {}", unit.id, unit.state, unit.error.value_or(""))};
  parts.front() = std::string{trim(parts.front())} + '\n';
  for (const auto& call : unit.calls.value()) {
    parts.push_back(describe_call(call, parts.size()));
  }
  std::ranges::transform(unit.rows.value(), std::back_inserter(parts), describe_row);
  return std::string{trim(join(parts, "\n"))};
}

}  // namespace understudy::cli
