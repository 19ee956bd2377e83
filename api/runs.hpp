#pragma once

#include <string>
#include <vector>

#include "api/document.hpp"
#include "core/chat.hpp"

// The documents about experiments and runs. openapi.json describes each member.
namespace understudy::api {

/// What a client must send with an experiment or a character.
struct check_reply {
  std::vector<std::string> key_variables;
  std::vector<std::string> folders;
  std::vector<std::string> warnings;
  /// Only for a character.
  omissible<std::string> name;
};
UNDERSTUDY_API_DOCUMENT(check_reply, key_variables, folders, warnings, name)

struct count_range {
  std::int64_t low = 0;
  std::int64_t high = 0;
};
UNDERSTUDY_API_DOCUMENT(count_range, low, high)

struct cost_range {
  double low = 0;
  double high = 0;
  double worst = 0;
};
UNDERSTUDY_API_DOCUMENT(cost_range, low, high, worst)

/// The smallest difference between two conditions that the run would probably find.
struct detectable_effect {
  std::size_t pairs = 0;
  double power = 0;
  /// Absent if no difference could be significant.
  std::optional<double> standard_deviations;
  /// The share of pairs in which the better condition then wins.
  std::optional<double> share_won;
};
UNDERSTUDY_API_DOCUMENT(detectable_effect, pairs, power, standard_deviations, share_won)

/// What the pilots of an experiment have bought.
struct pilot_summary {
  std::size_t people = 0;
  /// Requests, as `max_calls` counts them.
  std::size_t calls = 0;
  std::size_t replies = 0;
  std::size_t unusable_replies = 0;
  double spent_usd = 0;
  double unconfirmed_usd = 0;
  /// The calls that the rest of the run will probably make, repairs included.
  count_range calls_left;
};
UNDERSTUDY_API_DOCUMENT(pilot_summary, people, calls, replies, unusable_replies, spent_usd, unconfirmed_usd,
                        calls_left)

struct estimate {
  std::string study;
  std::string model;
  bool batch = false;
  std::int64_t units = 0;
  std::int64_t calls = 0;
  /// The low end of those that `max_calls` would count.
  std::int64_t calls_min = 0;
  std::int64_t reused_calls = 0;
  count_range input_tokens;
  count_range output_tokens;
  cost_range cost_usd;
  count_range time_s;
  std::optional<double> budget_usd;
  std::optional<std::int64_t> max_calls;
  /// Of those two limits, by the run that would be continued. Pilots use only the budget.
  double budget_used_usd = 0;
  std::int64_t calls_used = 0;
  /// That run's id.
  std::optional<std::string> continues;
  omissible<detectable_effect> detectable;
  omissible<pilot_summary> pilot;
  std::vector<message> prompt;
  std::vector<std::string> notes;
};
UNDERSTUDY_API_DOCUMENT(estimate, study, model, batch, units, calls, calls_min, reused_calls, input_tokens,
                        output_tokens, cost_usd, time_s, budget_usd, max_calls, budget_used_usd, calls_used,
                        continues, detectable, pilot, prompt, notes)

/// The sums of a run, a conversation or a service.
struct spending {
  double spent_usd = 0;
  double unconfirmed_usd = 0;
  std::optional<double> budget_usd;
};

struct unit_counts {
  std::int64_t total = 0;
  std::int64_t done = 0;
  std::int64_t failed = 0;
};
UNDERSTUDY_API_DOCUMENT(unit_counts, total, done, failed)

struct call_counts {
  std::int64_t sent = 0;
  std::int64_t reused = 0;
  std::int64_t retried = 0;
  std::int64_t asked_again = 0;
  std::int64_t in_flight = 0;
  std::int64_t in_batches = 0;
};
UNDERSTUDY_API_DOCUMENT(call_counts, sent, reused, retried, asked_again, in_flight, in_batches)

struct run_status : spending {
  std::string id;
  std::string study;
  std::string model;
  std::string created;
  run_state state = run_state::running;
  std::optional<pause_reason> reason;
  std::optional<std::string> message;
  unit_counts units;
  call_counts calls;
  double reserved_usd = 0;
  /// What its pilot spent. That counts against the budget, and is not in `spent_usd`.
  double pilot_usd = 0;
  std::optional<double> projected_usd;
  std::optional<std::int64_t> max_calls;
  std::optional<std::string> warning;
  /// Not within a report.
  omissible<std::vector<std::string>> notes;
  /// Only when the run is launched.
  omissible<bool> continued;
};
UNDERSTUDY_API_DOCUMENT(run_status, id, study, model, created, state, reason, message, units, calls,
                        spent_usd, unconfirmed_usd, reserved_usd, pilot_usd, projected_usd, budget_usd,
                        max_calls, warning, notes, continued)

struct report_table {
  std::string title;
  std::vector<std::vector<std::string>> rows;
  std::string note;
};
UNDERSTUDY_API_DOCUMENT(report_table, title, rows, note)

struct failure_group {
  std::string error;
  std::size_t units = 0;
  std::string example;
};
UNDERSTUDY_API_DOCUMENT(failure_group, error, units, example)

struct terminal_report {
  std::vector<report_table> tables;
  std::string key_to_marks;
  std::string finding;
  std::optional<std::string> caveat;
  std::vector<std::string> warnings;
  std::vector<failure_group> failures;
  run_status run;
  bool has_character = false;
};
UNDERSTUDY_API_DOCUMENT(terminal_report, tables, key_to_marks, finding, caveat, warnings, failures, run,
                        has_character)

/// Also a line of calls.jsonl.
struct call {
  std::string unit;
  std::string step;
  std::string key;
  std::string model;
  std::optional<std::string> served_by;
  json request;
  json reply;
  std::optional<token_usage> usage;
  bool reused = false;
  double spent_usd = 0;
  double unconfirmed_usd = 0;
};
UNDERSTUDY_API_DOCUMENT(call, unit, step, key, model, served_by, request, reply, usage, reused, spent_usd,
                        unconfirmed_usd)

struct unit {
  std::string id;
  std::string state;
  std::optional<std::string> error;
  /// These two are not in a list of units.
  omissible<std::vector<call>> calls;
  omissible<std::vector<json>> rows;
};
UNDERSTUDY_API_DOCUMENT(unit, id, state, error, calls, rows)

struct unit_page {
  std::vector<unit> units;
  std::optional<std::string> next_cursor;
};
UNDERSTUDY_API_DOCUMENT(unit_page, units, next_cursor)

struct unit_row {
  std::string unit;
  json row;
};
UNDERSTUDY_API_DOCUMENT(unit_row, unit, row)

struct row_page {
  std::vector<unit_row> rows;
  std::optional<std::string> next_cursor;
  std::vector<std::string> files;
  /// By user, their columns. Only if the request has `people`.
  omissible<json> people;
};
UNDERSTUDY_API_DOCUMENT(row_page, rows, next_cursor, files, people)

}  // namespace understudy::api
