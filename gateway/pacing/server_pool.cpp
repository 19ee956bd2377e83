#include "gateway/pacing/server_pool.hpp"

#include <algorithm>
#include <tuple>

namespace understudy::gateway {
namespace {

constexpr int failures_until_down = 3;
constexpr clock::duration cooldown_min = std::chrono::milliseconds{500};
constexpr clock::duration cooldown_max = std::chrono::seconds{15};

}  // namespace

server_pool::server_pool(const std::vector<std::string>& base_urls) {
  for (const auto& url : base_urls) {
    servers_.push_back({url});
  }
  // A local model has one server, whose address is known only once it runs.
  servers_.resize(std::max<std::size_t>(servers_.size(), 1));
}

std::size_t server_pool::acquire(clock::time_point now) {
  const auto best = std::ranges::min_element(servers_, {}, [now](const server& candidate) {
    const bool is_cooling_down =
        candidate.is_down() && (now < candidate.cooldown_until || candidate.in_flight > 0);
    return std::tuple{is_cooling_down ? candidate.failures_in_a_row : 0, candidate.in_flight,
                      candidate.last_turn};
  });
  ++best->in_flight;
  best->last_turn = ++turn_;
  return best - servers_.begin();
}

void server_pool::release(clock::time_point now, std::size_t index, const feedback& outcome) {
  using enum fault::kind;
  auto& server = servers_[index];
  --server.in_flight;
  if (outcome.answered) {
    server.failures_in_a_row = 0;
    server.cooldown = {};
  }
  if (!outcome.fault || outcome.fault->cause == rejected) {
    return;
  }
  const bool is_unavailable = outcome.fault->cause == unreachable || outcome.fault->cause == misconfigured ||
                              outcome.fault->cause == rate_limited;
  if ((++server.failures_in_a_row >= failures_until_down || is_unavailable) && now >= server.cooldown_until) {
    server.cooldown =
        std::clamp(std::max(2 * server.cooldown, outcome.fault->retry_after.value_or(cooldown_min)),
                   cooldown_min, cooldown_max);
    server.cooldown_until = now + server.cooldown;
  }
}

bool server_pool::has_working_besides(std::size_t index) const {
  return std::ranges::any_of(
      servers_, [&](const server& other) { return &other != &servers_[index] && !other.is_down(); });
}

}  // namespace understudy::gateway
