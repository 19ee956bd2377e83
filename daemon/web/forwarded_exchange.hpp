#pragma once

#include "net/server.hpp"

namespace understudy::daemon {

/// Presents a browser's request as if `user` had sent it to the daemon's socket, with another target.
/// Its reply gains `reply_headers`.
class forwarded_exchange final : public net::exchange {
public:
  forwarded_exchange(net::exchange& browser, std::string target, uid_t user, http_headers reply_headers)
      : browser_{browser},
        head_{browser.head().method, std::move(target), browser.head().headers},
        user_{user},
        reply_headers_{std::move(reply_headers)} {}

  const http_request& head() const override { return head_; }
  std::optional<uid_t> peer_uid() const override { return user_; }
  bool is_abandoned() const override { return browser_.is_abandoned(); }

  void read_body_pieces(const std::function<void(std::string_view)>& on_piece) override {
    browser_.read_body_pieces(on_piece);
  }

  void respond(const http_response& response) override {
    browser_.respond({response.status, completed(response.headers), response.body});
  }
  void begin_stream(int status, const http_headers& headers) override {
    browser_.begin_stream(status, completed(headers));
  }
  void stream(std::string_view piece) override { browser_.stream(piece); }
  void write_raw(std::string_view) override { throw std::logic_error{"a raw reply would lack the headers"}; }

private:
  http_headers completed(http_headers headers) const {
    headers.insert(headers.end(), reply_headers_.begin(), reply_headers_.end());
    return headers;
  }

  net::exchange& browser_;
  http_request head_;
  uid_t user_;
  http_headers reply_headers_;
};

}  // namespace understudy::daemon
