#include "actors/cluster/node.hpp"

#include <caf/io/middleman.hpp>
#include <caf/openssl/all.hpp>

#include <thread>

#include "core/error.hpp"

namespace understudy::actors {
namespace {

constexpr caf::timespan time_between_heartbeats = std::chrono::seconds{1};
/// A node that is silent for this long is taken to be gone.
constexpr caf::timespan silence_max = std::chrono::seconds{5};

}  // namespace

unsigned core_count() {
  return std::max(1U, std::thread::hardware_concurrency());
}

node_config::node_config(const std::optional<config::cluster>& cluster, tls_side side) {
  // Work stealing polls, which costs an idle daemon a third of a core.
  set("scheduler.policy", caf::atom("sharing"));
  set("scheduler.max-threads", std::clamp(core_count(), 2U, 8U));
  // Without a bound, a busy run actor would keep its thread for ever.
  set("scheduler.max-throughput", 256);
  if (!cluster) {
    return;
  }
  const auto& files = cluster->certificates;
  if (const auto flaw = flaw_in(files, side); !flaw.empty()) {
    throw input_error{
        "The cluster's certificates will not do: {}. `understudy cluster init` makes a folder for the "
        "coordinator and one for workers.",
        flaw};
  }
  load<caf::io::middleman>();
  load<caf::openssl::manager>();
  openssl_cafile = files.ca_file;
  openssl_certificate = files.certificate_file;
  openssl_key = files.key_file;
  // Nodes of two protocols tell each other so in the handshake.
  set("middleman.app-identifiers", std::vector<std::string>{"understudy/1"});
  set("middleman.heartbeat-interval", time_between_heartbeats);
  set("middleman.connection-timeout", silence_max);
}

std::uint16_t admit_workers(const hiring_actor& foreman, const config::cluster& where) {
  const auto port = caf::openssl::publish(foreman, where.port, where.host.c_str(), true);
  if (!port) {
    throw input_error{"Cannot listen for workers on {}, port {}. Change cluster.listen in config.toml.",
                      where.host, where.port};
  }
  return *port;
}

caf::expected<hiring_actor> reach_coordinator(caf::actor_system& system, const config::cluster& where) {
  return caf::openssl::remote_actor<hiring_actor>(system, where.host, where.port);
}

}  // namespace understudy::actors
