// The commands for operating the daemon.

#include <sys/stat.h>

#include "cli/commands.hpp"
#include "cli/daemon_process.hpp"
#include "core/capture.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

constexpr std::string_view held_services_notice =
    "The characters that were served wait until they are served again: `understudy serve` lists them.";

exit_status print_daemon(session& cli, const std::optional<api::daemon_status>& status) {
  if (!status) {
    cli.out.result({{"running", false}}, "The daemon is not running.");
    return exit_status::failed;
  }
  cli.compare_versions(*status);
  auto text =
      fmt::format("The daemon is {}: process {}, version {}, home {}",
                  status->stopping ? "stopping" : "running", status->pid, status->version, status->home);
  for (const auto& worker : status->workers) {
    text += fmt::format("\nWorker {} has {}, and has scored {}.", worker.name,
                        counted(worker.evaluators, "evaluator"), counted(worker.texts, "text"));
  }
  json document(*status);
  document["socket"] = cli.client().home().socket();
  cli.out.result(document, text);
  return exit_status::done;
}

std::string describe_restored(const json& outcome, const config::home& home) {
  auto text =
      fmt::format("Restored {} into {}.", counted(outcome.at("runs"), "run"), text_at(outcome, "home"));
  if (const std::vector<std::string> paused = outcome.at("paused_runs"); !paused.empty()) {
    text += fmt::format(
        "\nPaused, since the backup does not count what was spent after it: {}. To go on: understudy resume "
        "RUN",
        join(paused, ", "));
  }
  if (!home.is_shared && outcome.at("other_users_runs") != 0) {
    text += fmt::format(
        "\nOther users own {}, and see them only through a shared daemon: restore with --system for that.",
        counted(outcome.at("other_users_runs"), "run"));
  }
  if (outcome.at("held_services") != 0) {
    text += fmt::format("\n{}", held_services_notice);
  }
  for (const std::string file : outcome.at("kept_settings")) {
    text += fmt::format("\n{} differs from the backup's, and is left as it is.", file);
  }
  return text;
}

std::string describe_recovered(const json& outcome) {
  if (outcome.at("recovered") == false) {
    return fmt::format("The store in {} opens as it is. Nothing was changed.", text_at(outcome, "home"));
  }
  std::vector<std::string> lines{
      fmt::format("Recovered {}, and dropped the last {} of the store's log.",
                  counted(outcome.at("runs"), "run"), counted(outcome.at("dropped_bytes"), "byte")),
      outcome.at("dropped_data_bytes") == 0
          ? "They were all zeros, which is what a power cut leaves of writes that were never synced."
          : fmt::format("{} of them held data. Answers among it will be bought again, and its spending is "
                        "not counted.",
                        to_text(outcome.at("dropped_data_bytes"))),
      fmt::format("The damaged store is kept in {}.", text_at(outcome, "damaged_store"))};
  if (const std::vector<std::string> paused = outcome.at("paused_runs"); !paused.empty()) {
    lines.push_back(fmt::format("Paused: {}. To go on: understudy resume RUN", join(paused, ", ")));
  }
  if (outcome.at("held_services") != 0) {
    lines.emplace_back(held_services_notice);
  }
  return join(lines, "\n");
}

/// Runs understudyd, which alone can open the store, and returns the document that it prints.
json run_daemon_program(const config::home& home, const std::vector<std::string>& options) {
  process_options program{{daemon_program()}};
  program.command.insert(program.command.end(), options.begin(), options.end());
  if (home.is_shared) {
    program.command.emplace_back("--system");
  }
  const auto ended = capture(std::move(program), "", std::chrono::hours{24});
  if (ended.status != 0) {
    constexpr std::string_view prefix = "understudyd: ";
    throw_daemon_error(
        ended.status, std::string{trim(ended.err).substr(ended.err.starts_with(prefix) ? prefix.size() : 0)});
  }
  return json::parse(ended.out);
}

}  // namespace

exit_status back_up(session& cli, const arguments& args) {
  if (std::error_code absent; is_directory(args.file, absent)) {
    throw input_error{"{} is a folder. Name a file, such as backup.tar.", args.file.string()};
  }
  // A daemon that was started for this would have an empty store, and its backup would replace a good one.
  if (const auto home = cli.home(); !home.is_shared && !exists(home.store())) {
    throw input_error{"There is no store in {}. For the system's daemon, add --system.",
                      home.state_folder.string()};
  }
  auto& daemon = cli.daemon();
  // The backup holds every user's prompts and replies.
  umask(S_IRWXG | S_IRWXO);
  atomic_file file{args.file};
  progress received{"Writing " + args.file.filename().string()};
  daemon.download("/v1/backup", [&](std::string_view piece) {
    file.write(piece);
    received.bytes_done += piece.size();
    cli.out.show_progress(received);
  });
  file.commit();
  cli.out.result({{"file", args.file}, {"bytes", received.bytes_done}},
                 fmt::format("Wrote {:.1f} MB from {} to {}.", static_cast<double>(received.bytes_done) / 1e6,
                             daemon.home().state_folder.string(), args.file.string()));
  return exit_status::done;
}

exit_status restore(session& cli, const arguments& args) {
  const auto outcome = run_daemon_program(cli.home(), {"--restore", args.file});
  cli.out.result(outcome, describe_restored(outcome, cli.home()));
  return exit_status::done;
}

exit_status recover(session& cli, const arguments&) {
  const auto outcome = run_daemon_program(cli.home(), {"--recover"});
  cli.out.result(outcome, describe_recovered(outcome));
  return exit_status::done;
}

exit_status print_metrics(session& cli, const arguments&) {
  std::string page;
  cli.any_daemon().download("/v1/metrics", [&](std::string_view piece) { page += piece; });
  cli.out.result({{"text", page}}, trim(page));
  return exit_status::done;
}

exit_status prune_cache(session& cli, const arguments&) {
  const auto pruned = cli.daemon().post("/v1/cache/prune");
  const auto megabytes = [&](const char* field) { return pruned.at(field).get<double>() / 1e6; };
  cli.out.result(pruned,
                 fmt::format("Removed {} that no run uses, and freed {:.1f} MB. The store holds {:.1f} MB.",
                             counted(pruned.at("answers_removed"), "answer"), megabytes("bytes_freed"),
                             megabytes("bytes_left")));
  return exit_status::done;
}

exit_status daemon_start(session& cli, const arguments&) {
  return print_daemon(cli, find_daemon(cli.daemon()));
}

exit_status daemon_stop(session& cli, const arguments&) {
  if (find_daemon(cli.client())) {
    cli.out.show_progress(progress{"Waiting for the calls in flight"});
    stop_daemon(cli.client());
    cli.out.result({{"running", false}}, "The daemon has stopped.");
  } else {
    print_daemon(cli, std::nullopt);
  }
  return exit_status::done;
}

exit_status daemon_status(session& cli, const arguments&) {
  return print_daemon(cli, find_daemon(cli.client()));
}

}  // namespace understudy::cli
