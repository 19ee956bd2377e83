#pragma once

#include <boost/asio/ip/address.hpp>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/expected.hpp"
#include "net/client_link.hpp"

namespace understudy::net {

/// Resolves host names and caches them briefly, so that a burst of connections needs one lookup. For the
/// loop's thread only.
class host_cache {
public:
  using lookup_result = expected<std::vector<asio::ip::address>, std::string>;

  /// Waits on `waiter`'s timer, so aborting that link ends the wait.
  asio::awaitable<lookup_result> find(client_link& waiter, std::string host,
                                      steady_clock::time_point deadline);

private:
  struct lookup;

  std::shared_ptr<lookup> lookup_of(const std::string& host, const std::shared_ptr<event_loop>& loop);

  std::map<std::string, std::shared_ptr<lookup>> lookups_;
};

}  // namespace understudy::net
