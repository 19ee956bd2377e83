#include "studies/recommend/baselines.hpp"

#include <cmath>
#include <unordered_map>

namespace understudy::recommend {
namespace {

auto by_item_and_time(const hashed_event& event) {
  return std::tuple{event.item, event.time, event.user};
}

}  // namespace

baselines::baselines(event_log::list events) : events_{std::move(events)} {
  std::ranges::sort(events_, {}, by_item_and_time);
}

std::ranges::subrange<event_log::list::const_iterator> baselines::events_of(std::uint64_t item,
                                                                            std::int64_t until) const {
  const auto first_from = [&](std::int64_t time) {
    return std::ranges::lower_bound(events_, by_item_and_time({0, time, item}), {}, by_item_and_time);
  };
  return {first_from(INT64_MIN), first_from(until)};
}

std::vector<double> baselines::popularity(std::span<const std::uint64_t> candidates,
                                          std::int64_t until) const {
  std::vector<double> scores(candidates.size());
  std::ranges::transform(candidates, scores.begin(), [&](std::uint64_t item) {
    return static_cast<double>(events_of(item, until).size());
  });
  return scores;
}

std::vector<double> baselines::item_knn(std::span<const std::uint64_t> candidates,
                                        std::span<const hashed_event> history, std::int64_t until) const {
  std::unordered_map<std::uint64_t, double> weight_of_user;
  for (const auto& past : history) {
    const auto events = events_of(past.item, until);
    for (const auto& other : events) {
      weight_of_user[other.user] += 1 / std::sqrt(static_cast<double>(events.size()));
    }
  }
  std::vector<double> scores;
  for (const auto item : candidates) {
    const auto events = events_of(item, until);
    double sum = 0;
    for (const auto& other : events) {
      const auto weight = weight_of_user.find(other.user);
      sum += weight == weight_of_user.end() ? 0 : weight->second;
    }
    scores.push_back(events.empty() ? 0 : sum / std::sqrt(static_cast<double>(events.size())));
  }
  return scores;
}

}  // namespace understudy::recommend
