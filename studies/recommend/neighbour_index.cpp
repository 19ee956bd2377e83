#include "studies/recommend/neighbour_index.hpp"

#include <algorithm>

namespace understudy::recommend {

void neighbour_index::add_user(const std::string& user, std::span<const event> window) {
  for (std::size_t length = 1; length < window.size(); ++length) {
    cut_points_by_item_[window[length - 1].item.id].push_back(cut_points_.size());
    cut_points_.push_back({users_.size(), length, window[length].time});
  }
  users_.push_back(user);
}

void neighbour_index::add_vectors(std::size_t user, const std::vector<embedding>& versions) {
  for (const auto& point : std::ranges::equal_range(cut_points_, user, {}, &cut_point::user)) {
    const auto& values = versions.at(point.length - 1).values;
    if (values.empty()) {
      continue;
    }
    if (!index_) {
      index_.emplace(values.size(), cut_points_.size());
    }
    index_->add(values, user);
    cut_point_of_entry_.push_back(&point - cut_points_.data());
  }
}

bool neighbour_index::is_eligible(const neighbour_query& query, const cut_point& point) const {
  return point.next_time < query.until && users_[point.user] != query.user;
}

// A lazy Fisher-Yates shuffle: only swapped places are stored, so a draw from a large pool is quick.
std::vector<snapshot> neighbour_index::draw(const neighbour_query& query, std::size_t count,
                                            const std::function<std::size_t(std::size_t)>& index_at,
                                            seeded_rng rng) const {
  std::unordered_map<std::size_t, std::size_t> moved;
  const auto held_at = [&](std::size_t place) { return moved.contains(place) ? moved.at(place) : place; };
  std::vector<snapshot> neighbours;
  for (; count > 0 && neighbours.size() < query.count; --count) {
    const auto place = rng.below(count);
    const auto& point = cut_points_[index_at(held_at(place))];
    moved[place] = held_at(count - 1);
    if (is_eligible(query, point) &&
        std::ranges::count(neighbours, users_[point.user], &snapshot::user) == 0) {
      neighbours.push_back({users_[point.user], point.length});
    }
  }
  return neighbours;
}

std::vector<snapshot> neighbour_index::at_random(const neighbour_query& query, seeded_rng rng) const {
  return draw(query, cut_points_.size(), std::identity{}, rng);
}

std::vector<snapshot> neighbour_index::after_item(const neighbour_query& query, const std::string& item,
                                                  seeded_rng rng) const {
  const auto entry = cut_points_by_item_.find(item);
  return entry == cut_points_by_item_.end()
             ? std::vector<snapshot>{}
             : draw(
                   query, entry->second.size(), [&](std::size_t place) { return entry->second[place]; }, rng);
}

std::vector<snapshot> neighbour_index::nearest(const neighbour_query& query, const embedding& profile) const {
  std::vector<snapshot> neighbours;
  if (!index_ || profile.values.empty()) {
    return neighbours;
  }
  const auto cut_point_of = [&](std::size_t entry) { return cut_points_[cut_point_of_entry_[entry]]; };
  for (const auto& match : index_->nearest(profile.values, query.count, [&](std::size_t entry) {
         return is_eligible(query, cut_point_of(entry));
       })) {
    neighbours.push_back({users_[match.group], cut_point_of(match.entry).length});
  }
  return neighbours;
}

}  // namespace understudy::recommend
