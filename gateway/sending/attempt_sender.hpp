#pragma once

#include "gateway/accounts.hpp"
#include "gateway/mailbox.hpp"
#include "gateway/sending/transport.hpp"
#include "gateway/unit_call.hpp"

namespace understudy::gateway {

/// What the gateway reaches outside itself. All of it outlives the gateway.
struct gateway_dependencies {
  store::journal& journal;
  gateway::transport& transport;
};

/// How one attempt ended. With neither an answer nor a fault, it was called off before anything was sent.
struct attempt_outcome {
  gateway::feedback feedback;
  bool sent = false;
  money charged;
  std::optional<std::string> disk_failure;
  /// The commit of its charge and its answers, if it came as far as a reservation.
  std::optional<oneshot<store::commit_result>> stored;
  /// If one call was sent. Nobody may see it before it is `stored`.
  std::optional<call_answer> answer;
};

/// Carries one attempt to a provider and back, and keeps its account on disk.
class attempt_sender {
public:
  attempt_sender(mailbox home, gateway_dependencies world) : home_{std::move(home)}, world_{world} {}

  /// Nothing is sent until the reservation is synced, and it returns once the answers and their charge are
  /// queued for the journal in one commit.
  task<attempt_outcome> attempt(client& run, const call_group& calls,
                                const gateway::scheduler::ticket& ticket, bool is_retry) const;

  /// A request that costs nothing, to the route's first server. Any reply but a 2xx is a fault.
  task<expected<http_response, gateway::fault>> unbilled_request(std::shared_ptr<const gateway::route> to,
                                                                 http_request request) const;

private:
  struct line {
    std::shared_ptr<const gateway::route> route;
    std::shared_ptr<net::connection> connection;
    std::shared_ptr<const models::server_lease> local_server;
  };

  task<expected<line, gateway::fault>> connect(std::shared_ptr<const gateway::route> to,
                                               std::string base_url) const;
  oneshot<net::response_result> send(line& open, http_request request, net::send_options options) const;
  task<gateway::decoded> exchange(line open, const call_group& calls, attempt_outcome& outcome) const;

  mailbox home_;
  gateway_dependencies world_;
};

}  // namespace understudy::gateway
