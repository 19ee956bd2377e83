#include "daemon/routes/control_api.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/cancellation.hpp"
#include "core/picture.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "daemon/doctor.hpp"
#include "daemon/runs/estimate.hpp"
#include "daemon/score.hpp"
#include "daemon/studies.hpp"

namespace understudy::daemon {
namespace {

uid_t stored_daemon_user(store::journal& journal, const config::home& home) {
  if (home.is_shared) {
    return geteuid();
  }
  if (!journal.latest().owner()) {
    // If this fails, so will every later write, and those are reported.
    journal.commit(std::move(store::transaction{}.put_owner(geteuid())), [](const auto&) {});
  }
  return journal.latest().owner().value_or(geteuid());
}

void require_administrator(const api_request& request) {
  if (const auto caller = request.exchange().peer_uid(); caller != 0U && caller != geteuid()) {
    throw forbidden{
        "This concerns everybody who shares the daemon, so it is for an administrator: use sudo."};
  }
}

}  // namespace

control_api::control_api(config::home home, actors::engine& engine, const service_manager& systemd,
                         std::string_view to_pause, std::function<void()> stop)
    : home_{std::move(home)},
      engine_{engine},
      systemd_{systemd},
      stop_{std::move(stop)},
      daemon_user_{stored_daemon_user(engine.journal(), home_)},
      restored_runs_{runs_.restore_all(to_pause)} {}

void control_api::handle(net::exchange& exchange) {
  const auto caller = exchange.peer_uid().value();
  api_request request{exchange, caller == geteuid() ? daemon_user_ : caller};
  try {
    request.succeed(route(request));
  } catch (const net::peer_gone&) {
    throw;
  } catch (const std::exception& error) {
    request.fail(error);
  }
}

json control_api::route(api_request& request) {
  struct entry {
    std::string_view method;
    std::string_view path;
    json (control_api::*handler)(api_request&);
    bool is_for_administrators = false;
  };
  static const std::vector<entry> routes{
      {"GET", "/v1/daemon", &control_api::daemon_status},
      {"POST", "/v1/daemon/stop", &control_api::stop_daemon, true},
      {"GET", "/v1/openapi.json", &control_api::describe_api},
      {"GET", "/v1/metrics", &control_api::send_metrics, true},
      {"GET", "/v1/backup", &control_api::send_backup, true},
      {"GET", "/v1/studies", &control_api::list_studies},
      {"POST", "/v1/check", &control_api::check},
      {"POST", "/v1/estimate", &control_api::estimate_run},
      {"POST", "/v1/score", &control_api::score},
      {"POST", "/v1/import", &control_api::import_file},
      {"POST", "/v1/doctor", &control_api::doctor},
      {"POST", "/v1/cache/prune", &control_api::prune_cache, true},
      {"POST", "/v1/uploads", &control_api::receive_upload},
      {"GET", "/v1/events", &control_api::stream_runs},
      {"GET", "/v1/runs", &control_api::list_runs},
      {"POST", "/v1/runs", &control_api::create_run},
      {"GET", "/v1/runs/*", &control_api::run_status},
      {"DELETE", "/v1/runs/*", &control_api::remove_run},
      {"GET", "/v1/runs/*/check", &control_api::check_run},
      {"POST", "/v1/runs/*/pause", &control_api::pause_run},
      {"POST", "/v1/runs/*/resume", &control_api::resume_run},
      {"POST", "/v1/runs/*/cancel", &control_api::cancel_run},
      {"GET", "/v1/runs/*/summary", &control_api::run_summary},
      {"GET", "/v1/runs/*/report", &control_api::run_report},
      {"GET", "/v1/runs/*/page", &control_api::run_page},
      {"GET", "/v1/runs/*/live", &control_api::live_figures},
      {"GET", "/v1/runs/*/events", &control_api::stream_run},
      {"GET", "/v1/runs/*/rows", &control_api::list_rows},
      {"GET", "/v1/runs/*/units", &control_api::list_units},
      {"GET", "/v1/runs/*/units/*", &control_api::show_unit},
      {"GET", "/v1/runs/*/export", &control_api::send_export},
      {"POST", "/v1/characters/import", &control_api::import_card},
      {"POST", "/v1/characters/check", &control_api::check_character},
      {"POST", "/v1/conversations", &control_api::open_conversation},
      {"POST", "/v1/conversations/*/messages", &control_api::send_message},
      {"POST", "/v1/conversations/*/undo", &control_api::undo_message},
      {"POST", "/v1/conversations/*/memory", &control_api::show_memory},
      {"POST", "/v1/conversations/*/forget", &control_api::erase_memory},
      {"GET", "/v1/services", &control_api::list_services},
      {"POST", "/v1/services", &control_api::start_service},
      {"DELETE", "/v1/services/*", &control_api::stop_service},
      {"POST", "/v1/view", &control_api::open_view},
      {"DELETE", "/v1/view", &control_api::close_view},
  };
  const auto& head = request.exchange().head();
  std::vector<std::string> allowed;
  for (const auto& [method, path, handler, is_for_administrators] : routes) {
    if (!path_matches(path, request.path())) {
      continue;
    }
    if (method == head.method) {
      if (is_for_administrators) {
        require_administrator(request);
      }
      return (this->*handler)(request);
    }
    allowed.emplace_back(method);
  }
  if (!allowed.empty()) {
    throw method_not_allowed{
        fmt::format("{} takes {}, not {}.", head.target, join(allowed, " or "), head.method),
        join(allowed, ", ")};
  }
  throw not_found{"Understudy {} has no route {} {}.", version(), head.method, head.target};
}

json control_api::list_studies(api_request&) {
  return study_descriptions();
}

json control_api::check(api_request& request) {
  return validated_experiment::check(member(request.read_body(), "experiment"), home_).describe();
}

json control_api::estimate_run(api_request& request) {
  const auto body = request.read_body();
  constexpr std::int64_t pilot_people_max = 10'000;
  const auto people = settings_reader{body, ""}.integer("pilot", 1, pilot_people_max);
  const auto data = take_uploads(request.owner(), body);
  const auto report = request.progress_reporter();
  const cancellation_scope until_client_leaves{[&] { report({"Estimating"}); }};
  try {
    const auto validated = validated_experiment::check(member(body, "experiment"), home_);
    if (!people) {
      return estimate(request.owner(), validated, data, runs_, engine_.journal().latest());
    }
    keys_.remember(request.owner(), member(body, "keys"));
    return estimate_by_pilot(request.owner(), validated, data, *people, runs_, engine_, report);
  } catch (const pictures_needed&) {
    uploads_.put_back(request.owner(), data);
    throw;
  }
}

json control_api::score(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body,
                               "",
                               {"upload", "name", "columns", "language", "metrics", "bertscore_model",
                                "bertscore_layer", "embedding_model"}};
  const auto data = uploads_.take(request.owner(), fields.text("upload").value_or(""));
  return score_file(engine_, request.owner(), {data->file, fields.text("name").value_or("the file")}, body,
                    request.progress_reporter(), [&](const json& row) { request.send_line({{"row", row}}); });
}

json control_api::import_file(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body, "", {"upload", "name"}};
  const auto data = uploads_.take(request.owner(), fields.text("upload").value_or(""));
  for (const auto& study : registered_studies()) {
    if (study.import_file != nullptr) {
      const auto imported = study.import_file({data->file, fields.text("name").value_or("the file")});
      return {{"experiment", imported.text}, {"notes", imported.notes}};
    }
  }
  throw not_found{"No study of this daemon imports files."};
}

json control_api::doctor(api_request& request) {
  keys_.remember(request.owner(), member(request.read_body(), "keys"));
  return run_doctor(request.owner(), home_, keys_, engine_.journal());
}

json control_api::receive_upload(api_request& request) {
  return {{"id", uploads_.receive(request.owner(), request.exchange())}};
}

json control_api::list_runs(api_request& request) {
  return statuses_of(engine_, request.owner());
}

json control_api::create_run(api_request& request) {
  const auto body = request.read_body();
  const settings_reader refuses_unknown_fields{body, "", {"experiment", "uploads", "keys"}};
  const auto data = take_uploads(request.owner(), body);
  keys_.remember(request.owner(), member(body, "keys"));
  const auto validated = validated_experiment::check(member(body, "experiment"), home_);
  const auto [id, continued] = [&] {
    try {
      return runs_.launch(request.owner(), validated, data, request.progress_reporter());
    } catch (const pictures_needed&) {
      uploads_.put_back(request.owner(), data);
      throw;
    }
  }();
  if (!continued && request.exchange().is_abandoned()) {
    engine_.pause(id, {pause_reason::user, "Its command was interrupted as it started."});
  }
  auto status = run_view{engine_, id}.status();
  status.continued.emplace(continued);
  return status;
}

json control_api::run_status(api_request& request) {
  return view_of(request).status();
}

json control_api::check_run(api_request& request) {
  return validated_experiment::check_stored(run_in(request).experiment, home_).describe();
}

json control_api::pause_run(api_request& request) {
  engine_.pause(run_in(request).id, {pause_reason::user});
  return run_status(request);
}

json control_api::resume_run(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body, "", {"budget_usd", "max_calls", "retry_failed", "keys"}};
  keys_.remember(request.owner(), fields.raw("keys"));
  runs_.resume(run_in(request), config::run_limits::parse(body), fields.flag("retry_failed").value_or(false),
               request.progress_reporter());
  return run_status(request);
}

json control_api::cancel_run(api_request& request) {
  const auto run = run_in(request);
  keys_.remember(request.owner(), member(request.read_body(), "keys"));
  engine_.cancel(run.id);
  runs_.follow_batches(run.id);
  return run_status(request);
}

json control_api::remove_run(api_request& request) {
  const auto id = run_in(request).id;
  engine_.remove(id);
  figures_.forget(id);
  runs_.follow_batches(id);
  return {{"id", id}, {"removed", true}};
}

store::run_record control_api::run_named(uid_t owner, const std::string& name) const {
  const auto journal = engine_.journal().latest();
  if (auto run = journal.run(name); run && run->owner == owner) {
    return std::move(*run);
  }
  auto matches = journal.runs();
  std::erase_if(matches, [&](const auto& run) {
    return name.empty() || run.owner != owner || !run.id.starts_with(name);
  });
  if (matches.size() != 1) {
    throw not_found{"{} \"{}\". `understudy ls` lists them.",
                    matches.empty() ? "There is no run" : "More than one run starts with", name};
  }
  return std::move(matches.front());
}

uploaded_data control_api::take_uploads(uid_t owner, const json& body) {
  const settings_reader ids{member(body, "uploads"), "uploads"};
  uploaded_data data;
  for (const auto& name : ids.names()) {
    data[name] = uploads_.take(owner, ids.text(name).value_or(""));
  }
  return data;
}

}  // namespace understudy::daemon
