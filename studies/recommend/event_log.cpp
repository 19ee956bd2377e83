#include "studies/recommend/event_log.hpp"

namespace understudy::recommend {

std::optional<hashed_event> hash_event(const datasets::review_row& row, std::uint64_t seed) {
  const auto time = row.time();
  if (!time || row.user().empty() || row.item().empty()) {
    return std::nullopt;
  }
  return hashed_event{simulation::user_key(row.user(), seed), time->time_since_epoch().count(),
                      simulation::item_key(row.item())};
}

event_log event_log::read(const datasets::data_file& file, const datasets::column_map& columns,
                          std::uint64_t seed) {
  event_log log;
  auto& events = log.events;
  const auto add = [&](const datasets::review_row& row) {
    ++log.rows_read;
    if (const auto event = hash_event(row, seed)) {
      events.push_back(*event);
    }
  };
  datasets::read_reviews(file, columns, add, false);
  log.incomplete = log.rows_read - events.size();

  std::ranges::sort(events, {},
                    [](const auto& event) { return std::tuple{event.item, event.user, -event.time}; });
  const auto repeats =
      std::ranges::unique(events, {}, [](const auto& event) { return std::pair{event.item, event.user}; });
  log.repeated = repeats.size();
  events.erase(repeats.begin(), repeats.end());
  simulation::for_each_run(events, &hashed_event::item,
                           [&](run of_item) { log.items.push_back(of_item.front().item); });
  std::ranges::sort(events);
  return log;
}

}  // namespace understudy::recommend
