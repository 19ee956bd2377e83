#pragma once

#include <string>
#include <vector>

#include "gateway/pacing/pacer.hpp"

namespace understudy::gateway {

/// Balances calls over a provider's servers, and gives a failing server a cooldown. It reads no clock.
class server_pool {
public:
  explicit server_pool(const std::vector<std::string>& base_urls);

  /// Returns the index of the least busy working server. A server that is down gets one probe call after its
  /// cooldown. If all are cooling down, it picks the one with the fewest failures, and leaves pausing to the
  /// retry policy.
  std::size_t acquire(clock::time_point now);
  void release(clock::time_point now, std::size_t index, const feedback& outcome);

  const std::string& base_url(std::size_t index) const { return servers_[index].base_url; }
  /// Whether a call that one server could not take is worth giving to another.
  bool has_working_besides(std::size_t index) const;

private:
  struct server {
    std::string base_url;
    std::size_t in_flight = 0;
    std::uint64_t last_turn = 0;
    int failures_in_a_row = 0;
    clock::duration cooldown{};
    clock::time_point cooldown_until;

    bool is_down() const { return cooldown > clock::duration{}; }
  };

  std::vector<server> servers_;
  std::uint64_t turn_ = 0;
};

}  // namespace understudy::gateway
