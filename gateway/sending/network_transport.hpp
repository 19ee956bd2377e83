#pragma once

#include <utility>

#include "gateway/sending/transport.hpp"

namespace understudy::gateway {

/// Reaches providers over HTTP, and runs local models in llama-server processes.
class network_transport final : public transport {
public:
  explicit network_transport(models::server_options options) : servers_{std::move(options)} {}

  void connect(const net::endpoint& endpoint, std::function<void(net::connect_result)> done) override {
    http_.connect(endpoint, std::move(done));
  }

  void lease_server(const models::model_file& model,
                    std::function<void(models::lease_result)> done) override {
    servers_.lease(model, std::move(done));
  }

private:
  net::http_client http_;
  models::model_servers servers_;
};

}  // namespace understudy::gateway
