#include "net/idle_links.hpp"

#include <algorithm>

namespace understudy::net {
namespace {

/// vLLM closes a connection that has been idle for five seconds.
constexpr std::chrono::seconds idle_time_max{4};
/// Below the keep-alive timeout of every common server. Gunicorn's is two seconds.
constexpr std::chrono::milliseconds fresh_time_max{1500};
constexpr std::chrono::seconds sweep_interval{1};

}  // namespace

bool idle_links::has_expired(const link_ptr& link) {
  return steady_clock::now() - link->idle_since >= idle_time_max;
}

void idle_links::put(const link_ptr& link) {
  if (links_.empty()) {
    schedule_sweep();
  }
  link->was_pooled = true;
  auto& route_links = links_[link->to.key()];
  route_links.insert(std::ranges::upper_bound(route_links, link->idle_since, {}, &client_link::idle_since),
                     link);
}

link_ptr idle_links::take(const route& to) {
  const auto route_entry = links_.find(to.key());
  while (route_entry != links_.end() && !route_entry->second.empty()) {
    auto& route_links = route_entry->second;
    const auto first_fresh = std::ranges::upper_bound(route_links, steady_clock::now() - fresh_time_max, {},
                                                      &client_link::idle_since);
    const auto position = std::min(first_fresh, std::prev(route_links.end()));
    auto link = std::move(*position);
    route_links.erase(position);
    if (!has_expired(link) && !link->is_unusable()) {
      return link;
    }
  }
  return nullptr;
}

void idle_links::clear() {
  sweeper_.cancel();
  links_.clear();
}

// The timer runs only while `links_` has an entry, so an idle client never wakes.
void idle_links::schedule_sweep() {
  sweeper_.expires_after(sweep_interval);
  sweeper_.async_wait([self = shared_from_this()](error_code) {
    for (auto& [key, route_links] : self->links_) {
      route_links.erase(route_links.begin(), std::ranges::partition_point(route_links, has_expired));
    }
    std::erase_if(self->links_, [](const auto& entry) { return entry.second.empty(); });
    if (!self->links_.empty()) {
      self->schedule_sweep();
    }
  });
}

}  // namespace understudy::net
