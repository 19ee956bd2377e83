#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "net/server.hpp"
#include "tests/provider/batches.hpp"
#include "tests/support/certificates.hpp"

namespace understudy::testing {

class scripted_provider;

/// One chat call that the provider has received, and the ways for a script to reply.
struct received_call {
  scripted_provider& provider;
  net::exchange& exchange;
  chat_request request;
  /// `number` counts all earlier calls, and `repeat` those with the same conversation.
  std::size_t number = 0;
  std::size_t repeat = 0;
  bool in_batch = false;

  /// Charges for the reply and encodes it in the requested wire format, but does not send it.
  http_response charge_for(const scripted_reply& reply) const;
  /// Charges for the reply and sends it.
  void answer(const scripted_reply& reply, const http_headers& headers = {}) const;
  void answer() const { answer(default_reply(request)); }
  /// Sends an error and charges nothing.
  void refuse(int status, std::string_view type, std::string_view message, http_headers headers = {}) const;
};

/// A mock provider on loopback, over TLS, that keeps its own bill. Safe to use from any thread.
class scripted_provider {
public:
  using script = std::function<void(const received_call&)>;

  static constexpr std::string_view key = "sk-scripted-7f3a9c41d2e8b6";
  /// The prices that it charges, in the syntax of config.toml.
  static constexpr std::string_view prices =
      "input = 0.4\ncached_input = 0.1\ncache_write = 0.5\noutput = 1.6\n";

  explicit scripted_provider(const test_certificate& certificate, std::uint16_t port = 0);

  std::uint16_t port() const { return server_.port(); }
  std::string base_url() const;

  /// Sets the handler of chat calls. By default every call is answered at once.
  void set_script(script next);

  /// Sets the handler of calls in batches, which must respond to each call.
  void set_batch_script(script next);
  /// Handles each authenticated request that is not a chat call. `handle` carries it out and returns the
  /// default response.
  using interceptor =
      std::function<void(const http_request&, net::exchange&, const std::function<http_response()>& handle)>;
  void intercept(interceptor next);

  /// Batches cost half.
  void charge(const token_usage& usage, bool in_batch = false);
  scripted_batches& batches() { return batches_; }
  /// Every request that had the right key, in order of arrival.
  std::vector<http_request> requests() const;
  double bill_usd() const { return static_cast<double>(bill_nanousd_) / 1e9; }
  /// Every chat call that had the right key, in order of arrival.
  std::vector<chat_request> chat_requests() const;
  std::size_t calls() const;
  std::uint64_t connections() const { return server_.connections_accepted(); }

private:
  void handle(net::exchange& exchange);
  http_response reply_to(vendor style, const http_request& request);
  http_response embed(const json& body);
  void chat(net::exchange& exchange, chat_request request);
  http_response answer_in_batch(const chat_request& request);

  mutable std::mutex mutex_;
  script script_ = [](const received_call& call) { call.answer(); };
  script batch_script_ = script_;
  std::vector<chat_request> chat_requests_;
  std::map<std::string, std::size_t> counts_by_digest_;
  interceptor interceptor_ = [](const auto&, auto& exchange, const auto& handle) {
    exchange.respond(handle());
  };
  std::vector<http_request> requests_;
  scripted_batches batches_{[this](const chat_request& request) { return answer_in_batch(request); }};
  std::atomic<std::int64_t> bill_nanousd_ = 0;
  net::http_server server_;
};

}  // namespace understudy::testing
