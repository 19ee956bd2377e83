#pragma once

#include <map>

#include "daemon/web/web_view.hpp"

namespace understudy::daemon {

/// The web views that are open, one for each user. They end with the daemon. Thread-safe.
class view_registry {
public:
  explicit view_registry(net::http_server::handler control_api) : control_api_{std::move(control_api)} {}

  /// Opens the user's view unless it is open, and returns its address.
  std::string open(uid_t user) {
    const std::scoped_lock lock{mutex_};
    return by_user_.try_emplace(user, user, control_api_).first->second.url();
  }

  /// Closes its connections too, and waits for their requests. Returns whether it was open.
  bool close(uid_t user) {
    std::unique_lock lock{mutex_};
    const auto view = by_user_.extract(user);
    lock.unlock();
    return !view.empty();
  }

private:
  net::http_server::handler control_api_;
  std::mutex mutex_;
  std::map<uid_t, web_view> by_user_;
};

}  // namespace understudy::daemon
