#include "gateway/server_pool.hpp"

#include <algorithm>
#include <tuple>

namespace understudy::gateway {
namespace {

constexpr int failures_until_down = 3;
constexpr clock::duration rest_min = std::chrono::milliseconds{500};
constexpr clock::duration rest_max = std::chrono::seconds{15};

}  // namespace

server_pool::server_pool(const std::vector<std::string>& base_urls) {
  for (const auto& url : base_urls) {
    servers_.push_back({url});
  }
  // A local model has one server, whose address is known only once it runs.
  servers_.resize(std::max<std::size_t>(servers_.size(), 1));
}

std::size_t server_pool::take(clock::time_point now) {
  const auto chosen = std::ranges::min_element(servers_, {}, [now](const server& candidate) {
    const bool resting = candidate.is_down() && (now < candidate.rests_until || candidate.in_flight > 0);
    return std::tuple{resting ? candidate.failures_in_a_row : 0, candidate.in_flight, candidate.last_turn};
  });
  ++chosen->in_flight;
  chosen->last_turn = ++turn_;
  return chosen - servers_.begin();
}

void server_pool::give_back(clock::time_point now, std::size_t index, const feedback& outcome) {
  using enum fault::kind;
  auto& used = servers_[index];
  --used.in_flight;
  if (outcome.answered) {
    used.failures_in_a_row = 0;
    used.rest = {};
  }
  if (!outcome.met || outcome.met->cause == rejected) {
    return;
  }
  const bool gone = outcome.met->cause == unreachable || outcome.met->cause == misconfigured ||
                    outcome.met->cause == rate_limited;
  if ((++used.failures_in_a_row >= failures_until_down || gone) && now >= used.rests_until) {
    used.rest =
        std::clamp(std::max(2 * used.rest, outcome.met->retry_after.value_or(rest_min)), rest_min, rest_max);
    used.rests_until = now + used.rest;
  }
}

bool server_pool::has_working_besides(std::size_t index) const {
  return std::ranges::any_of(
      servers_, [&](const server& other) { return &other != &servers_[index] && !other.is_down(); });
}

}  // namespace understudy::gateway
