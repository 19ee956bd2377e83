#include "cli/commands.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/describe.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "net/url.hpp"

namespace understudy::cli {
namespace {

constexpr std::size_t units_listed_max = 1000;

exit_status print_status(session& cli, const json& run) {
  cli.out.result(run, describe_status(run));
  return exit_status::done;
}

std::vector<api::unit> fetch_units(session& cli, const arguments& args) {
  std::vector<api::unit> units = cli.daemon().get(run_target(
      args.run,
      fmt::format("/units?limit={}&state={}&prefix={}", units_listed_max, args.only_failed ? "failed" : "",
                  net::percent_encode(args.unit.empty() ? "" : args.unit + '/'))));
  if (units.size() == units_listed_max) {
    cli.out.say(fmt::format("These are the first {}. `export --calls` has them all.", units_listed_max));
  }
  return units;
}

json fetch_unit(session& cli, const std::string& run, const std::string& unit) {
  return cli.daemon().get(run_target(run, "/units/" + net::percent_encode(unit)));
}

}  // namespace

json arguments::budget() const {
  if (budget_usd && !std::isfinite(*budget_usd)) {
    throw input_error{"--budget must be a number of US dollars."};
  }
  return budget_usd ? json(*budget_usd) : json();
}

exit_status list(session& cli, const arguments&) {
  const auto runs = cli.any_daemon().get("/v1/runs");
  cli.out.result(runs, describe_runs(runs));
  return exit_status::done;
}

exit_status status(session& cli, const arguments& args) {
  return print_status(cli, cli.any_daemon().get(run_target(args.run)));
}

exit_status show(session& cli, const arguments& args) {
  const auto units = fetch_units(cli, args);
  if (units.empty() && args.only_failed && !contains(args.unit, "/")) {
    cli.out.result(units, "No such unit has failed.");
  } else if (args.unit.empty()) {
    cli.out.result(units, describe_units(units));
  } else if (units.empty()) {
    const auto unit = fetch_unit(cli, args.run, args.unit);
    cli.out.result(unit, describe_unit(unit));
  } else {
    // A consumer's id stands for all their units.
    auto all = json::array();
    std::string text;
    for (const auto& listed : units) {
      all.push_back(fetch_unit(cli, args.run, listed.id));
      text += (text.empty() ? "" : "\n\n") + describe_unit(all.back());
    }
    cli.out.result(all, text);
  }
  return exit_status::done;
}

exit_status pause(session& cli, const arguments& args) {
  return print_status(cli, cli.any_daemon(args.run).post(run_target(args.run, "/pause")));
}

exit_status resume(session& cli, const arguments& args) {
  json request{{"retry_failed", args.retry_failed}, {"budget_usd", args.budget()}};
  if (args.max_calls) {
    request["max_calls"] = *args.max_calls;
  }
  request["keys"] = keys_for(cli.daemon().get(run_target(args.run, "/check")));
  return print_status(cli, cli.daemon().post(run_target(args.run, "/resume"), request, cli.progress_lines()));
}

exit_status cancel(session& cli, const arguments& args) {
  auto& daemon = cli.any_daemon(args.run);
  auto request = json::object();
  try {
    // Cancelling a batch needs the key.
    request["keys"] = keys_for(daemon.get(run_target(args.run, "/check")));
  } catch (const input_error&) {
    // Ignored: a run whose settings no longer hold can still be cancelled.
  }
  return print_status(cli, daemon.post(run_target(args.run, "/cancel"), request));
}

exit_status remove(session& cli, const arguments& args) {
  const auto removed = cli.daemon().remove(run_target(args.run));
  cli.out.result(
      removed,
      fmt::format("Removed run {}. The answers that it bought are kept until `understudy cache prune`.",
                  text_at(removed, "id")));
  return exit_status::done;
}

}  // namespace understudy::cli
