#pragma once

#include "gateway/billing/accounts.hpp"
#include "gateway/mailbox.hpp"
#include "gateway/sending/transport.hpp"
#include "gateway/unit_call.hpp"

namespace understudy::gateway {

/// The gateway's access to the disk and the network. Both must outlive the gateway.
struct gateway_dependencies {
  store::journal& journal;
  gateway::transport& transport;
};

/// How one attempt ended. With neither an answer nor a fault, it was cancelled before anything was sent.
struct attempt_outcome {
  gateway::feedback feedback;
  bool sent = false;
  money charged;
  std::optional<std::string> disk_failure;
  /// The pending commit of the charge and the answers. Set if a reservation was stored.
  std::optional<oneshot<store::commit_result>> stored;
  /// Set if a single call was answered. It must not be passed on until `stored` has succeeded.
  std::optional<call_answer> answer;
};

/// Makes one attempt: reserves its cost in the journal, waits for the sync, sends it, and settles it.
class attempt_sender {
public:
  attempt_sender(mailbox mailbox, gateway_dependencies dependencies)
      : mailbox_{std::move(mailbox)}, journal_{dependencies.journal}, transport_{dependencies.transport} {}

  /// Sends nothing until the reservation is synced. Returns once the answers and their charge are queued for
  /// the journal in one commit.
  task<attempt_outcome> attempt(tracked_run& run, const call_group& calls, const scheduler::ticket& ticket,
                                bool is_retry) const;

  /// Sends a free request to the route's first server. Any status but 2xx is a fault.
  task<expected<http_response, fault>> unbilled_request(std::shared_ptr<const route> route,
                                                        http_request request) const;

private:
  struct open_connection {
    std::shared_ptr<const gateway::route> route;
    std::shared_ptr<net::connection> connection;
    std::shared_ptr<const models::server_lease> local_server;
  };

  task<expected<open_connection, fault>> connect(std::shared_ptr<const route> route, std::string base_url,
                                                 std::size_t slot) const;
  oneshot<net::response_result> send(open_connection& link, http_request request,
                                     net::send_options options) const;
  task<decoded> exchange(open_connection link, const call_group& calls, attempt_outcome& outcome) const;

  mailbox mailbox_;
  store::journal& journal_;
  transport& transport_;
};

}  // namespace understudy::gateway
