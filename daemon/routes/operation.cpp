// The control API's routes for operating the daemon.

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "api/daemon.hpp"
#include "api/description.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "daemon/backup.hpp"
#include "daemon/prometheus.hpp"
#include "daemon/routes/control_api.hpp"

namespace understudy::daemon {

void control_api::reload() try {
  const config::catalogue refuses_mistakes{home_};
  runs_.reload_running();
  services_.reload();
  conversations_.close_all();
  spdlog::info("read the settings again");
} catch (const std::exception& error) {
  spdlog::error("the settings stay as they were. {}", printable(error.what()));
}

json control_api::daemon_status(api_request& request) {
  api::daemon_status status{.pid = getpid(),
                            .version = std::string{version()},
                            .home = home_.state_folder,
                            .shared = home_.is_shared,
                            .systemd = systemd_.is_present(),
                            .stopping = stopping_,
                            .workers = engine_.workers()};
  for (const auto& run : restored_runs_) {
    if (run.owner == request.owner()) {
      status.restored_runs.push_back(run.id);
    }
  }
  return status;
}

json control_api::describe_api(api_request&) {
  auto description = api::description();
  description["info"]["version"] = version();
  return description;
}

json control_api::stop_daemon(api_request& request) {
  if (systemd_.socket()) {
    throw input_error{
        "systemd would start the daemon again at once. Use: {} stop understudy.socket understudy",
        home_.is_shared ? "sudo systemctl" : "systemctl --user"};
  }
  // Stopping closes every connection, so it has to wait for this reply.
  request.after_reply = stop_;
  return daemon_status(request);
}

json control_api::prune_cache(api_request&) {
  const auto before = engine_.journal().bytes_on_disk();
  const auto answers = engine_.prune();
  const auto after = engine_.journal().bytes_on_disk();
  return {
      {"answers_removed", answers}, {"bytes_freed", before - std::min(before, after)}, {"bytes_left", after}};
}

json control_api::send_metrics(api_request& request) {
  request.send_bytes(prometheus_media_type, prometheus_page(engine_));
  return nullptr;
}

json control_api::send_backup(api_request& request) {
  write_backup(engine_.journal(), home_, [&](auto piece) { request.send_bytes("application/x-tar", piece); });
  return nullptr;
}

}  // namespace understudy::daemon
