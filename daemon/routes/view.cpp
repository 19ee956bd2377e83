// The control API's routes that open and close the web view.

#include "daemon/routes/control_api.hpp"

namespace understudy::daemon {

json control_api::open_view(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body, "", {"run", "keys"}};
  const auto run = fields.text("run");
  const auto screen = run ? "#/runs/" + run_named(request.owner(), *run).id : "";
  keys_.remember(request.owner(), fields.raw("keys"));
  return {{"url", views_.open(request.exchange().peer_uid().value()) + screen}};
}

json control_api::close_view(api_request& request) {
  return {{"was_open", views_.close(request.exchange().peer_uid().value())}};
}

}  // namespace understudy::daemon
