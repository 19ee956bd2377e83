#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "gateway/sending/transport.hpp"

namespace understudy::gateway {

/// A transport with no socket: a function answers each request at once.
class scripted_transport final : public transport {
public:
  using script = std::function<net::response_result(const http_request&)>;

  explicit scripted_transport(script respond)
      : connection_{std::make_shared<connection>(std::move(respond))} {}

  void connect(const net::endpoint&, std::function<void(net::connect_result)> done) override {
    done(connection_);
  }

  void lease_server(const models::model_file&, std::function<void(models::lease_result)> done) override {
    done(unexpected{std::string{"A scripted transport has no local models."}});
  }

private:
  struct connection final : net::connection {
    explicit connection(script respond) : respond{std::move(respond)} {}

    void send(http_request request, net::send_options,
              std::function<void(net::response_result)> done) override {
      done(respond(request));
    }

    script respond;
  };

  std::shared_ptr<net::connection> connection_;
};

}  // namespace understudy::gateway
