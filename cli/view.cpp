#include <cstdlib>

#include "api/runs.hpp"
#include "cli/commands.hpp"
#include "cli/daemon_process.hpp"
#include "core/files.hpp"
#include "core/process.hpp"

namespace understudy::cli {
namespace {

/// The keys in this process that any of the user's runs needs, since the view may resume any of them.
json keys_for_all_runs(daemon_client& daemon) {
  auto keys = json::object();
  for (const auto& run : daemon.get("/v1/runs")) {
    try {
      keys.update(keys_for(daemon.get(run_target(text_at(run, "id"), "/check"))));
    } catch (const input_error&) {
      // Ignored: a run whose settings no longer hold can still be read.
    }
  }
  return keys;
}

/// A folder that only this user can enter.
std::filesystem::path private_folder() {
  if (const auto folder = environment_value("XDG_RUNTIME_DIR")) {
    return *folder;
  }
  std::string folder = std::filesystem::temp_directory_path() / "understudy-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    throw_errno("Cannot make " + folder);
  }
  return folder;
}

/// Other users can read a program's arguments, so the browser gets a file that leads to the address.
void open_in_browser(const std::string& url) {
  const auto has_display = environment_value("DISPLAY") || environment_value("WAYLAND_DISPLAY");
  const auto browser = find_program(environment_value("BROWSER").value_or(has_display ? "xdg-open" : ""));
  if (!browser) {
    return;
  }
  const auto page = private_folder() / "understudy-view.html";
  write_file(page, fmt::format(R"(<!DOCTYPE html><meta http-equiv="refresh" content="0; url={}">)", url));
  const process started{{.command = {*browser, page}, .inherits = is_inheritable, .detached = true}};
}

exit_status close_view(session& cli) {
  const auto reply = find_daemon(cli.client()) ? cli.client().remove("/v1/view") : json{{"was_open", false}};
  cli.out.result(reply, reply.at("was_open") ? "The view is closed. Runs go on." : "The view was not open.");
  return exit_status::done;
}

}  // namespace

exit_status view(session& cli, const arguments& args) {
  if (args.stop_serving) {
    return close_view(cli);
  }
  const auto opened = cli.daemon().post("/v1/view", {{"run", args.run.empty() ? json() : json(args.run)},
                                                     {"keys", keys_for_all_runs(cli.daemon())}});
  const auto url = text_at(opened, "url");
  cli.out.result(opened, fmt::format("The view is at {}\nKeep the address to yourself: it acts as you.\n"
                                     "To close it: understudy view --stop",
                                     url));
  if (!cli.out.prints_json()) {
    open_in_browser(url);
  }
  return exit_status::done;
}

}  // namespace understudy::cli
