#pragma once

#include "actors/gateway/accounts.hpp"
#include "actors/gateway/call.hpp"
#include "actors/mailbox.hpp"
#include "local/servers.hpp"
#include "net/client.hpp"

namespace understudy::actors {

/// What the gateway reaches outside itself. All of it outlives the gateway.
struct outside_world {
  store::journal& journal;
  net::http_client& http;
  local::model_servers& local_models;
};

/// How one attempt ended. With neither an answer nor a fault, it was called off before anything was sent.
struct attempt_outcome {
  llm::feedback feedback;
  bool sent = false;
  money charged;
  std::optional<std::string> disk_failure;
  /// The commit of its charge and its answers, if it came as far as a reservation.
  std::optional<eventual<store::commit_result>> stored;
  /// If one call was sent. Nobody may see it before it is `stored`.
  std::optional<call_answer> answer;
};

/// Carries one attempt to a provider and back, and keeps its account on disk.
class courier {
public:
  courier(mailbox home, outside_world world) : home_{std::move(home)}, world_{world} {}

  /// Nothing is sent until the reservation is synced, and it returns once the answers and their charge are
  /// queued for the journal in one commit.
  task<attempt_outcome> attempt(client& run, const parcel& calls, const llm::scheduler::ticket& ticket,
                                bool is_retry) const;

  /// A request that costs nothing, to the route's first server. Any reply but a 2xx is a fault.
  task<expected<http_response, llm::fault>> errand(std::shared_ptr<const llm::route> to,
                                                   http_request request) const;

private:
  struct line {
    std::shared_ptr<const llm::route> route;
    std::shared_ptr<net::connection> connection;
    std::shared_ptr<const local::server_lease> local_server;
  };

  task<expected<line, llm::fault>> connect(std::shared_ptr<const llm::route> to, std::string base_url) const;
  eventual<net::response_result> send(line& open, http_request request, net::send_options options) const;
  task<llm::decoded> exchange(line open, const parcel& calls, attempt_outcome& outcome) const;

  mailbox home_;
  outside_world world_;
};

}  // namespace understudy::actors
