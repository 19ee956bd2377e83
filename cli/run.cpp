
#include "cli/describe.hpp"
#include "cli/experiment_file.hpp"
#include "cli/export_folder.hpp"
#include "cli/follow.hpp"
#include "core/money.hpp"

namespace understudy::cli {
namespace {

api::terminal_report fetch_report(session& cli, const std::string& run) {
  return cli.daemon().get(run_target(run, "/report"));
}

}  // namespace

exit_status run(session& cli, const arguments& args) {
  const experiment_file experiment{args};
  const auto results = args.folder.empty() ? experiment.folder() / "results" : args.folder;
  if (!args.detach) {
    require_writable(results);
  }

  const api::run_status started = experiment.submit(cli, "/v1/runs");
  // Until now Ctrl-C has ended this command, and the daemon has then started nothing.
  catch_one_interrupt();
  const auto& id = started.id;
  const bool is_continued = started.continued.value();
  for (const auto& note : started.notes.value()) {
    cli.out.say(note);
  }
  const auto headline = fmt::format("{} run {}.", is_continued ? "Continuing" : "Started", id);
  if (is_continued && started.budget_usd) {
    cli.out.say(fmt::format("Its budget is {}.", format_usd(*started.budget_usd)));
  }
  if (args.detach) {
    if (started.warning) {
      cli.out.say(*started.warning);
    }
    cli.out.result(
        started,
        fmt::format(
            "{0} To follow it: understudy watch {1}\nFor its results: understudy export {1} --out {2}",
            headline, id, args.folder.empty() ? "DIR" : args.folder.string()));
    return exit_status::done;
  }
  cli.out.say(headline + " Ctrl-C pauses it.");

  const auto status = follow(cli, id);
  const auto folder = args.folder.empty() ? results / id : results;
  download_export(cli, id, folder, args.with_calls);
  const auto report = fetch_report(cli, id);
  json document = status;
  document["finding"] = report.finding;
  document["out"] = canonical(folder).string();
  cli.out.result(document, '\n' + describe_report(report));
  cli.out.say(fmt::format("Results are in {}", folder.string()));
  if (report.has_character) {
    cli.out.say("To talk to the character: understudy chat " + id);
  }
  return exit_status_of(status);
}

exit_status watch(session& cli, const arguments& args) {
  const auto status = follow(cli, args.run);
  cli.out.result(status, '\n' + describe_report(fetch_report(cli, status.id)));
  return exit_status_of(status);
}

exit_status export_results(session& cli, const arguments& args) {
  require_writable(args.folder);
  const api::run_status status = cli.daemon().get(run_target(args.run));
  const auto files = download_export(cli, status.id, args.folder, args.with_calls);
  if (status.state != run_state::done) {
    cli.out.say(
        fmt::format("The run is {}, so these results are not complete.", run_state_names[status.state]));
  }
  cli.out.result({{"id", status.id}, {"state", run_state_names[status.state]}, {"files", files}},
                 fmt::format("Results are in {}", args.folder.string()));
  return exit_status::done;
}

}  // namespace understudy::cli
