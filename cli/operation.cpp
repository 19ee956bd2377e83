// The commands of whoever looks after the daemon.

#include <sys/stat.h>

#include "cli/commands.hpp"
#include "cli/daemon_process.hpp"
#include "core/capture.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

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
  cli.out.result(*status, text);
  return exit_status::done;
}

std::string describe_restored(const json& done, const config::home& home) {
  auto text = fmt::format("Restored {} into {}.", counted(done.at("runs"), "run"), text_at(done, "home"));
  if (const std::vector<std::string> paused = done.at("paused_runs"); !paused.empty()) {
    text += fmt::format(
        "\nPaused, since the backup does not count what was spent after it: {}. To go on: understudy resume "
        "RUN",
        join(paused, ", "));
  }
  if (!home.is_shared && done.at("other_users_runs") != 0) {
    text += fmt::format(
        "\nOther users own {}, and see them only through a shared daemon: restore with --system for that.",
        counted(done.at("other_users_runs"), "run"));
  }
  if (done.at("held_services") != 0) {
    text +=
        "\nThe characters that were served wait until they are served again: `understudy serve` lists them.";
  }
  for (const std::string file : done.at("kept_settings")) {
    text += fmt::format("\n{} differs from the backup's, and is left as it is.", file);
  }
  return text;
}

std::string describe_recovered(const json& done) {
  if (done.at("recovered") == false) {
    return fmt::format("The store in {} opens as it is. Nothing was changed.", text_at(done, "home"));
  }
  std::vector<std::string> lines{
      fmt::format("Recovered {}, and dropped the last {} of the store's log.",
                  counted(done.at("runs"), "run"), counted(done.at("dropped_bytes"), "byte")),
      done.at("dropped_data_bytes") == 0
          ? "They were all zeros, which is what a power cut leaves of writes that were never synced."
          : fmt::format("{} of them held data. Answers among it will be bought again, and its spending is "
                        "not counted.",
                        to_text(done.at("dropped_data_bytes"))),
      fmt::format("The damaged store is kept in {}.", text_at(done, "damaged_store"))};
  if (const std::vector<std::string> paused = done.at("paused_runs"); !paused.empty()) {
    lines.push_back(fmt::format("Paused: {}. To go on: understudy resume RUN", join(paused, ", ")));
  }
  if (done.at("held_services") != 0) {
    lines.emplace_back(
        "The characters that were served wait until they are served again: `understudy serve` lists them.");
  }
  return join(lines, "\n");
}

/// Only the daemon's program knows the store. Gives the document that it prints.
json work_on_store(const config::home& home, const std::vector<std::string>& options) {
  process_options program{{daemon_program()}};
  program.command.insert(program.command.end(), options.begin(), options.end());
  if (home.is_shared) {
    program.command.emplace_back("--system");
  }
  const auto ended = capture(std::move(program), "", std::chrono::hours{24});
  if (ended.status != 0) {
    constexpr std::string_view prefix = "understudyd: ";
    throw_as_daemon_did(
        ended.status, std::string{trim(ended.err).substr(ended.err.starts_with(prefix) ? prefix.size() : 0)});
  }
  return json::parse(ended.out);
}

}  // namespace

exit_status back_up(session& cli, const arguments& given) {
  if (std::error_code absent; is_directory(given.file, absent)) {
    throw input_error{"{} is a folder. Name a file, such as backup.tar.", given.file.string()};
  }
  // A daemon that was started for this would have an empty store, and its backup would replace a good one.
  if (const auto home = cli.home(); !home.is_shared && !exists(home.store())) {
    throw input_error{"There is no store in {}. For the system's daemon, add --system.",
                      home.state_folder.string()};
  }
  auto& daemon = cli.daemon();
  // It holds all that anybody has asked and been told.
  umask(S_IRWXG | S_IRWXO);
  atomic_file file{given.file};
  progress received{"Writing " + given.file.filename().string()};
  daemon.download("/v1/backup", [&](std::string_view piece) {
    file.write(piece);
    received.bytes_done += piece.size();
    cli.out.show_progress(received);
  });
  file.commit();
  cli.out.result({{"file", given.file}, {"bytes", received.bytes_done}},
                 fmt::format("Wrote {:.1f} MB from {} to {}.", static_cast<double>(received.bytes_done) / 1e6,
                             daemon.home().state_folder.string(), given.file.string()));
  return exit_status::done;
}

exit_status restore(session& cli, const arguments& given) {
  const auto done = work_on_store(cli.home(), {"--restore", given.file});
  cli.out.result(done, describe_restored(done, cli.home()));
  return exit_status::done;
}

exit_status recover(session& cli, const arguments&) {
  const auto done = work_on_store(cli.home(), {"--recover"});
  cli.out.result(done, describe_recovered(done));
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
