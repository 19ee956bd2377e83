#include "actors/cluster/node.hpp"

#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/openssl/all.hpp>
#include <openssl/err.h>

#include <thread>

#include "core/error.hpp"

namespace understudy::actors {
namespace {

constexpr caf::timespan time_between_heartbeats = std::chrono::seconds{1};
/// A node that is silent for this long is taken to be gone.
constexpr caf::timespan silence_max = std::chrono::seconds{5};

/// OpenSSL keeps one queue of errors for each thread, and CAF never empties it. So the error of one broken
/// connection would be taken for every other's too, and one lost worker would disconnect them all.
class error_clearing_multiplexer final : public caf::io::network::default_multiplexer {
public:
  using default_multiplexer::default_multiplexer;

  void run() override {
    while (num_socket_handlers() > 0) {
      run_once();
      ERR_clear_error();
    }
  }
};

}  // namespace

unsigned core_count() {
  return std::max(1U, std::thread::hardware_concurrency());
}

unsigned pool_size() {
  return std::clamp(core_count(), 2U, 8U);
}

node_config::node_config(const std::optional<config::cluster>& cluster, tls_side side) {
  // Work stealing polls, which costs an idle daemon a third of a core.
  set("scheduler.policy", caf::atom("sharing"));
  set("scheduler.max-threads", pool_size());
  // Without a bound, a busy run actor would keep its thread for ever.
  set("scheduler.max-throughput", 256);
  if (!cluster) {
    return;
  }
  const auto& files = cluster->certificates;
  if (const auto flaw = certificate_problem(files, side); !flaw.empty()) {
    throw input_error{
        "The cluster's certificates will not do: {}. `understudy cluster init` makes a folder for the "
        "coordinator and one for workers.",
        flaw};
  }
  load<caf::io::middleman, error_clearing_multiplexer>();
  load<caf::openssl::manager>();
  openssl_cafile = files.ca_file;
  openssl_certificate = files.certificate_file;
  openssl_key = files.key_file;
  // The handshake refuses a node with another version of the protocol.
  set("middleman.app-identifiers", std::vector<std::string>{"understudy/1"});
  set("middleman.heartbeat-interval", time_between_heartbeats);
  set("middleman.connection-timeout", silence_max);
}

std::uint16_t listen_for_workers(const coordinator_actor& coordinator, const config::cluster& cluster) {
  const auto port = caf::openssl::publish(coordinator, cluster.port, cluster.host.c_str(), true);
  if (!port) {
    throw input_error{"Cannot listen for workers on {}, port {}. Change cluster.listen in config.toml.",
                      cluster.host, cluster.port};
  }
  return *port;
}

caf::expected<coordinator_actor> connect_to_coordinator(caf::actor_system& system,
                                                        const config::cluster& cluster) {
  return caf::openssl::remote_actor<coordinator_actor>(system, cluster.host, cluster.port);
}

}  // namespace understudy::actors
