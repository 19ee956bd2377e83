#pragma once

#include <deque>
#include <mutex>

#include "daemon/chat/completions.hpp"
#include "net/server.hpp"

namespace understudy::daemon {

/// The stored form of a service. See docs/store.md.
struct service_record {
  uid_t owner = 0;
  std::string host = "127.0.0.1";
  std::uint16_t port = 0;
  std::string account;
  /// Money, or null.
  json budget;
  /// The token itself is never stored.
  std::string token_sha256;
  std::int64_t requests_per_minute = 60;
  std::int64_t request_bytes_max = 1 << 20;
  /// A character file.
  json character;
  /// What the character calls every client, or "".
  std::string user_name;

  billing_account billing() const {
    return {account, owner, budget.is_null() ? std::nullopt : std::optional{budget.get<money>()}};
  }
  std::string url() const;
};

UNDERSTUDY_JSON_MEMBERS(service_record, owner, host, port, account, budget, token_sha256, requests_per_minute,
                        request_bytes_max, character, user_name)

/// One character on one port, as an OpenAI-compatible API.
class service {
public:
  /// Throws `input_error`, or `chat_error`.
  using speaker_maker = std::function<std::shared_ptr<const speaker>(const service_record&)>;

  /// Listens before it returns, or throws `input_error`. Without `ready`, the first request makes the
  /// speaker.
  service(service_record record, std::shared_ptr<const speaker> ready, speaker_maker make);

  std::shared_ptr<const service_record> record() const;
  /// Applies to later requests. The address does not change.
  void change(service_record record, std::shared_ptr<const speaker> ready);

private:
  void handle(net::exchange& exchange);
  void complete(net::exchange& exchange, const service_record& record);
  /// Returns how long the client must wait, if the request exceeds the rate limit.
  std::optional<std::chrono::seconds> count_request(std::int64_t per_minute);
  std::shared_ptr<const speaker> current_speaker();

  speaker_maker make_speaker_;
  mutable std::mutex mutex_;
  std::shared_ptr<const service_record> record_;
  /// The arrival times of the last minute's requests.
  std::deque<std::chrono::steady_clock::time_point> requests_;
  std::mutex speaker_mutex_;
  std::shared_ptr<const speaker> speaker_;
  /// Last, so that its handlers end first.
  std::optional<net::http_server> server_;
};

}  // namespace understudy::daemon
