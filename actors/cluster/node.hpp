#pragma once

#include "actors/protocol.hpp"
#include "config/cluster.hpp"

// The actor system of a daemon or a worker, and how the two connect.
namespace understudy::actors {

unsigned core_count();
/// The number of threads in the scheduler, and in each pool of evaluators.
unsigned pool_size();

struct node_config : caf::actor_system_config {
  /// With a cluster, it speaks only mutual TLS. Throws `input_error` if the certificates are not valid for
  /// that side, since CAF would then admit anybody.
  node_config(const std::optional<config::cluster>& cluster, tls_side side);
};

/// Returns the port. Throws `input_error`.
std::uint16_t listen_for_workers(const coordinator_actor& coordinator, const config::cluster& cluster);

caf::expected<coordinator_actor> connect_to_coordinator(caf::actor_system& system,
                                                        const config::cluster& cluster);

}  // namespace understudy::actors
