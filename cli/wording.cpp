#include "cli/wording.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "core/calendar.hpp"
#include "core/json.hpp"
#include "core/money.hpp"
#include "core/run_state.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

std::size_t count_of(const json& status, std::string_view group, std::string_view name) {
  return count_at(member(status, group), name).value_or(0);
}

std::string state_in_words(const json& status) {
  const auto reason = text_at(status, "reason");
  return text_at(status, "state") + (reason.empty() ? "" : " (" + reason + ")");
}

std::string units_in_words(const json& status) {
  const auto failed = count_of(status, "units", "failed");
  return fmt::format("{}/{}{}", count_of(status, "units", "done"), count_of(status, "units", "total"),
                     failed > 0 ? fmt::format(", {} failed", failed) : "");
}

/// What is still to come: ", about $1.20 in all, 400 calls in batches".
std::string outlook_in_words(const json& status) {
  std::vector<std::string> parts;
  if (status.at("state") != "done" && status.at("state") != "cancelled" && status.at("projected_usd") > 0) {
    parts.push_back(fmt::format("about {} in all", format_usd(status.at("projected_usd"))));
  }
  if (const auto waiting = count_of(status, "calls", "in_batches"); waiting > 0) {
    parts.push_back(counted(waiting, "call") + " in batches");
  }
  return parts.empty() ? "" : ", " + join(parts, ", ");
}

std::string way_on(const json& status) {
  const auto resume = "understudy resume " + text_at(status, "id");
  const auto reason = pause_reason_names.find(text_at(status, "reason"));
  if (!reason) {
    const bool has_failures = status.at("state") == "done" && count_of(status, "units", "failed") > 0;
    return has_failures ? fmt::format("To try the failed units again: {} --retry-failed", resume) : "";
  }
  const auto message = text_at(status, "message");
  switch (*reason) {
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
                         count_of(status, "units", "failed") > 0 ? " --retry-failed" : "");
    case pause_reason::disk:
      return "To restart it: understudy daemon stop; " + resume;
    case pause_reason::replies:
      return fmt::format("To read them: understudy show {}. To go on all the same: {}", text_at(status, "id"),
                         resume);
    default:
      return "To go on: " + resume;
  }
}

std::string lines_of(std::vector<std::string> lines) {
  std::erase(lines, "");
  return join(lines, "\n");
}

std::string describe_call(const json& call, std::size_t number) {
  auto text = fmt::format("== call {}: {}, {}\n", number, text_at(call, "step"),
                          call.at("reused") == true ? "reused" : format_usd(call.at("spent_usd")));
  if (const auto& embedded = member(call.at("request"), "embed"); !embedded.is_null()) {
    return text + fmt::format("\n{}\n", first_of(embedded).get<std::string>());
  }
  if (const auto& tuning = member(call.at("request"), "tune"); !tuning.is_null()) {
    text += fmt::format("\n[tuning]\n{}\n", to_text(tuning));
  }
  for (const auto& turn : member(call.at("request"), "messages")) {
    text += fmt::format("\n[{}]\n{}\n", text_at(turn, "role"), text_at(turn, "content"));
  }
  const auto& reply = call.at("reply");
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

std::string spending_in_words(const json& status) {
  auto text = format_usd(status.at("spent_usd"));
  if (status.at("unconfirmed_usd") > 0) {
    text += fmt::format(" (+{} unconfirmed)", format_usd(status.at("unconfirmed_usd")));
  }
  return status.at("budget_usd").is_null() ? text : text + " of " + format_usd(status.at("budget_usd"));
}

std::string describe_status(const json& status, const std::string& next_step) {
  return lines_of({
      fmt::format("Run {} ({}, {}) is {}.", text_at(status, "id"), text_at(status, "study"),
                  text_at(status, "model"), state_in_words(status)),
      fmt::format("Units {}. Calls {} sent, {} reused, {} retried. Spent {}.", units_in_words(status),
                  count_of(status, "calls", "sent"), count_of(status, "calls", "reused"),
                  count_of(status, "calls", "retried"), spending_in_words(status) + outlook_in_words(status)),
      text_at(status, "message"),
      text_at(status, "warning"),
      next_step.empty() ? way_on(status) : next_step,
  });
}

std::string describe_progress(const json& status, std::optional<std::chrono::duration<double>> time_left) {
  const auto ended = count_of(status, "units", "done") + count_of(status, "units", "failed");
  const auto total = std::max<std::size_t>(count_of(status, "units", "total"), 1);
  return fmt::format("{} {}  {}{}", format_bar(static_cast<double>(ended) / static_cast<double>(total)),
                     units_in_words(status), spending_in_words(status) + outlook_in_words(status),
                     time_left ? fmt::format("  {} left", format_duration(*time_left)) : "");
}

std::string describe_summary(const json& summary) {
  std::vector<std::string> parts;
  for (const auto& table : summary.at("tables")) {
    parts.push_back(lines_of({table.at("title"), format_table(table.at("rows")), table.at("note")}));
  }
  parts.push_back(
      lines_of({text_at(summary, "key_to_marks"), text_at(summary, "finding"), text_at(summary, "caveat")}));
  auto ending = summary.value("warnings", std::vector<std::string>{});
  std::erase_if(ending, [&](const std::string& warning) {
    return contains(text_at(summary.at("run"), "warning"), warning);
  });
  for (const auto& failure : summary.at("failures")) {
    ending.push_back(fmt::format("{} failed, such as {}: {}", counted(failure.at("units"), "unit"),
                                 text_at(failure, "example"), text_at(failure, "error")));
  }
  // Trying those units again would buy the same cut-off replies.
  const bool needs_higher_cap = summary.at("run").at("state") == "done" && !summary.at("failures").empty() &&
                                std::ranges::all_of(summary.at("failures"), [](const json& failure) {
                                  return contains(text_at(failure, "error"), "max_tokens");
                                });
  ending.push_back(describe_status(
      summary.at("run"),
      needs_higher_cap ? "A run keeps its settings, so change the experiment and run it again." : ""));
  parts.push_back(lines_of(ending));
  return join(parts, "\n\n");
}

std::string describe_runs(const json& statuses) {
  if (statuses.empty()) {
    return "There are no runs yet. `understudy init reviews` writes an experiment to start from.";
  }
  text_table table{{"run", "started (UTC)", "study", "model", "state", "units", "spent"}};
  for (const auto& status : statuses) {
    table.push_back({text_at(status, "id"), text_at(status, "created").substr(0, 16).replace(10, 1, " "),
                     text_at(status, "study"), text_at(status, "model"), state_in_words(status),
                     units_in_words(status), spending_in_words(status)});
  }
  return format_table(table);
}

std::string describe_units(const json& units) {
  text_table table{{"unit", "state", "error"}};
  for (const auto& unit : units) {
    table.push_back({text_at(unit, "id"), text_at(unit, "state"), text_at(unit, "error")});
  }
  return units.empty() ? "No unit has begun." : format_table(table);
}

std::string describe_unit(const json& unit) {
  std::vector<std::string> parts{
      fmt::format("Unit {} is {}. {}", text_at(unit, "id"), text_at(unit, "state"), text_at(unit, "error"))};
  parts.front() = std::string{trim(parts.front())} + '\n';
  for (const auto& call : unit.at("calls")) {
    parts.push_back(describe_call(call, parts.size()));
  }
  std::ranges::transform(unit.at("rows"), std::back_inserter(parts), describe_row);
  return std::string{trim(join(parts, "\n"))};
}

}  // namespace understudy::cli
