#pragma once

#include <string>
#include <vector>

#include "gateway/pacing/pacer.hpp"

namespace understudy::gateway {

/// Spreads calls over a provider's servers by load, and rests those that fail. It reads no clock.
class server_pool {
public:
  explicit server_pool(const std::vector<std::string>& base_urls);

  /// The least busy of the working servers. A resting one gets a single trial call when its rest is over.
  /// If all are resting, it is the one that has failed least: pausing is for the retry policy to decide.
  std::size_t take(clock::time_point now);
  void give_back(clock::time_point now, std::size_t index, const feedback& outcome);

  const std::string& base_url(std::size_t index) const { return servers_[index].base_url; }
  /// Whether a call that one server could not take is worth giving to another.
  bool has_working_besides(std::size_t index) const;

private:
  struct server {
    std::string base_url;
    std::size_t in_flight = 0;
    std::uint64_t last_turn = 0;
    int failures_in_a_row = 0;
    clock::duration rest{};
    clock::time_point rests_until;

    bool is_down() const { return rest > clock::duration{}; }
  };

  std::vector<server> servers_;
  std::uint64_t turn_ = 0;
};

}  // namespace understudy::gateway
