#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "net/client_link.hpp"

namespace understudy::net {

/// The idle keep-alive connections. Each is closed before its server is likely to close it. For the loop's
/// thread only.
class idle_links : public std::enable_shared_from_this<idle_links> {
public:
  explicit idle_links(std::shared_ptr<event_loop> loop) : loop_{std::move(loop)} {}

  static bool has_expired(const link_ptr& link);

  void put(const link_ptr& link);
  /// Removes and returns a usable connection, or null. Recently used ones are rotated, so that they do not
  /// expire between bursts of requests. Older ones, which the server may be closing, are taken last.
  link_ptr take(const route& to);
  void clear();

private:
  void schedule_sweep();

  std::shared_ptr<event_loop> loop_;
  /// By `route::key`, the most recently used last.
  std::map<std::string, std::deque<link_ptr>> links_;
  asio::steady_timer sweeper_{loop_->io()};
};

}  // namespace understudy::net
