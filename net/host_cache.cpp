#include "net/host_cache.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <fmt/core.h>
#include <netdb.h>

#include <cstring>
#include <thread>

namespace understudy::net {
namespace {

constexpr std::chrono::seconds address_lifetime{10};

host_cache::lookup_result resolve_host(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* entries = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &entries); error != 0) {
    return unexpected{fmt::format("looking up {} failed: {}", host, gai_strerror(error))};
  }
  std::vector<asio::ip::address> addresses;
  for (const auto* entry = entries; entry; entry = entry->ai_next) {
    asio::ip::tcp::endpoint tcp_endpoint;
    std::memcpy(tcp_endpoint.data(), entry->ai_addr, entry->ai_addrlen);
    addresses.push_back(tcp_endpoint.address());
  }
  freeaddrinfo(entries);
  return addresses;
}

}  // namespace

struct host_cache::lookup {
  void finish(lookup_result addresses) {
    expiry = steady_clock::now() + (addresses ? address_lifetime : std::chrono::seconds{0});
    result = std::move(addresses);
    for (const auto& waiter : std::exchange(waiters, {})) {
      if (const auto link = waiter.lock()) {
        link->timer.cancel();
      }
    }
  }

  std::optional<lookup_result> result;
  steady_clock::time_point expiry = steady_clock::time_point::max();
  std::vector<std::weak_ptr<client_link>> waiters;
};

asio::awaitable<host_cache::lookup_result> host_cache::find(client_link& waiter, std::string host,
                                                            steady_clock::time_point deadline) {
  error_code parse_error;
  if (const auto address = asio::ip::make_address(host, parse_error); !parse_error) {
    co_return std::vector{address};
  }
  const auto pending = lookup_of(host, waiter.loop);
  if (!pending->result && !waiter.loop->stopped()) {
    pending->waiters.push_back(waiter.weak_from_this());
    waiter.timer.expires_at(deadline);
    co_await waiter.timer.async_wait(await_tuple);
  }
  co_return pending->result ? *pending->result : unexpected{fmt::format("looking up {} took too long", host)};
}

std::shared_ptr<host_cache::lookup> host_cache::lookup_of(const std::string& host,
                                                          const std::shared_ptr<event_loop>& loop) {
  std::erase_if(lookups_,
                [now = steady_clock::now()](const auto& entry) { return entry.second->expiry <= now; });
  if (const auto cached = lookups_.find(host); cached != lookups_.end()) {
    return cached->second;
  }
  auto new_lookup = std::make_shared<lookup>();
  // `getaddrinfo` cannot be cancelled, so each lookup has a detached thread. With Asio's resolver, one hung
  // lookup would block all the others and `stop`.
  std::thread{[host, loop, new_lookup] {
    loop->run([loop, new_lookup, addresses = resolve_host(host)] {
      if (!loop->stopped()) {
        new_lookup->finish(addresses);
      }
    });
  }}.detach();
  return lookups_[host] = new_lookup;
}

}  // namespace understudy::net
