#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/session.hpp"

namespace understudy::cli {

enum class exit_status { done = 0, failed = 1, bad_input = 2, paused = 3, done_with_failures = 4 };

/// The parsed command line. Each command reads the members that apply to it.
struct arguments {
  std::string study;
  std::filesystem::path file;
  std::filesystem::path folder;
  /// Each KEY=VALUE of --set.
  std::vector<std::string> assignments;
  /// Each NAME=FILE of --upload.
  std::vector<std::string> uploads;
  std::string run;
  /// The id of one of the run's units, for `show`.
  std::string unit;
  std::string model;
  std::vector<std::string> metrics;
  /// For `score`: its options, by their names in the control API.
  std::map<std::string, std::string> scoring;
  /// For `score`: the input column of each field.
  std::map<std::string, std::string> columns;
  std::optional<int> bertscore_layer;
  std::optional<double> budget_usd;
  std::optional<std::int64_t> max_calls;
  std::optional<int> pilot_people;
  /// For `chat` and `serve`.
  std::string person;
  std::string user_name;
  std::string embedding_model;
  std::optional<int> conversation;
  std::string host;
  std::optional<int> port;
  std::optional<std::int64_t> requests_per_minute;
  std::optional<std::int64_t> request_bytes_max;
  bool new_conversation = false;
  bool without_memory = false;
  bool wants_new_token = false;
  bool stop_serving = false;
  bool detach = false;
  bool retry_failed = false;
  bool only_failed = false;
  bool with_calls = false;
  bool wants_schema = false;

  /// For a request: `budget_usd` if it was given, else null. Throws `input_error`.
  json budget() const;
};

using command = exit_status (*)(session&, const arguments&);

exit_status init(session& cli, const arguments& args);
exit_status import_questionnaire(session& cli, const arguments& args);
exit_status list_settings(session& cli, const arguments& args);
exit_status estimate(session& cli, const arguments& args);
exit_status score(session& cli, const arguments& args);
exit_status doctor(session& cli, const arguments& args);
exit_status list_prices(session& cli, const arguments& args);
exit_status import_prices(session& cli, const arguments& args);
exit_status run(session& cli, const arguments& args);
exit_status watch(session& cli, const arguments& args);
exit_status export_results(session& cli, const arguments& args);
exit_status list(session& cli, const arguments& args);
exit_status status(session& cli, const arguments& args);
exit_status show(session& cli, const arguments& args);
exit_status pause(session& cli, const arguments& args);
exit_status resume(session& cli, const arguments& args);
exit_status cancel(session& cli, const arguments& args);
exit_status remove(session& cli, const arguments& args);
exit_status prune_cache(session& cli, const arguments& args);
exit_status make_certificates(session& cli, const arguments& args);
exit_status chat(session& cli, const arguments& args);
exit_status serve(session& cli, const arguments& args);
exit_status view(session& cli, const arguments& args);
exit_status back_up(session& cli, const arguments& args);
exit_status restore(session& cli, const arguments& args);
exit_status recover(session& cli, const arguments& args);
exit_status print_metrics(session& cli, const arguments& args);
exit_status daemon_start(session& cli, const arguments& args);
exit_status daemon_stop(session& cli, const arguments& args);
exit_status daemon_status(session& cli, const arguments& args);

}  // namespace understudy::cli
