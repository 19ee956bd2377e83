#pragma once

#include <atomic>
#include <functional>

#include "daemon/chat/conversations.hpp"
#include "daemon/chat/service_registry.hpp"
#include "daemon/routes/request.hpp"
#include "daemon/runs/figures_cache.hpp"
#include "daemon/runs/run_manager.hpp"
#include "daemon/runs/views.hpp"
#include "daemon/systemd.hpp"
#include "daemon/web/view_registry.hpp"

namespace understudy::daemon {

/// The control API. docs/api.md and api/openapi.json describe each route.
class control_api {
public:
  /// Restarts the runs that were running, except `to_pause`. `stop` is called when a client asks the daemon
  /// to stop.
  control_api(config::home home, actors::engine& engine, const service_manager& systemd,
              std::string_view to_pause, std::function<void()> stop);

  /// Tells clients to wait for the next daemon.
  void announce_stop() { stopping_ = true; }

  /// Gives runs and services the current settings and key files. Invalid settings change nothing.
  void reload();

  /// Blocks, and may be called from any number of threads.
  void handle(net::exchange& exchange);

private:
  json route(api_request& request);

  json list_studies(api_request& request);
  json check(api_request& request);
  json estimate_run(api_request& request);
  json score(api_request& request);
  json import_file(api_request& request);
  json doctor(api_request& request);
  json receive_upload(api_request& request);
  json list_runs(api_request& request);
  json create_run(api_request& request);
  json run_status(api_request& request);
  json check_run(api_request& request);
  json pause_run(api_request& request);
  json resume_run(api_request& request);
  json cancel_run(api_request& request);
  json remove_run(api_request& request);

  // In events.cpp.
  json stream_run(api_request& request);
  json stream_runs(api_request& request);

  // In results.cpp.
  json run_summary(api_request& request);
  json run_report(api_request& request);
  json run_page(api_request& request);
  json live_figures(api_request& request);
  json list_rows(api_request& request);
  json list_units(api_request& request);
  json show_unit(api_request& request);
  json send_export(api_request& request);

  // In operation.cpp.
  json daemon_status(api_request& request);
  json describe_api(api_request& request);
  json stop_daemon(api_request& request);
  json prune_cache(api_request& request);
  json send_metrics(api_request& request);
  json send_backup(api_request& request);

  // In view.cpp.
  json open_view(api_request& request);
  json close_view(api_request& request);

  // In chat.cpp.
  json import_card(api_request& request);
  json check_character(api_request& request);
  json open_conversation(api_request& request);
  json send_message(api_request& request);
  json undo_message(api_request& request);
  json show_memory(api_request& request);
  json erase_memory(api_request& request);
  json start_service(api_request& request);
  json list_services(api_request& request);
  json stop_service(api_request& request);
  /// The character that the body names. Also adds the body's keys to the keyring.
  chat_partner partner_in(const api_request& request, const settings_reader& body);

  /// The caller's run that has this id, or one that starts with it.
  store::run_record run_named(uid_t owner, const std::string& name) const;
  store::run_record run_in(const api_request& request) const {
    return run_named(request.owner(), request.path().at(2));
  }
  run_view view_of(const api_request& request) const { return {engine_, run_in(request).id}; }
  uploaded_data take_uploads(uid_t owner, const json& body);

  config::home home_;
  actors::engine& engine_;
  const service_manager& systemd_;
  std::function<void()> stop_;
  /// The id of the daemon's user in the store. It may differ from the real one if the store was moved here.
  uid_t daemon_user_;
  keyring keys_;
  upload_spool uploads_{home_.uploads(), engine_.journal()};
  run_manager runs_{home_, engine_, keys_};
  std::vector<store::run_record> restored_runs_;
  figures_cache figures_{engine_};
  conversations conversations_{engine_, runs_, home_};
  service_registry services_{engine_, runs_, home_};
  std::atomic<bool> stopping_ = false;
  /// Last, so that its requests end first.
  view_registry views_{[this](net::exchange& exchange) { handle(exchange); }};
};

}  // namespace understudy::daemon
