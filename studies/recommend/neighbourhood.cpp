#include "studies/recommend/neighbourhood.hpp"

#include <algorithm>

namespace understudy::recommend {

void neighbourhood::add_user(const std::string& user, std::span<const event> window) {
  for (std::size_t length = 1; length < window.size(); ++length) {
    moments_by_item_[window[length - 1].item.id].push_back(moments_.size());
    moments_.push_back({users_.size(), length, window[length].time});
  }
  users_.push_back(user);
}

void neighbourhood::add_vectors(std::size_t user, const std::vector<embedding>& versions) {
  for (const auto& at : std::ranges::equal_range(moments_, user, {}, &moment::user)) {
    const auto& values = versions.at(at.length - 1).values;
    if (values.empty()) {
      continue;
    }
    if (!index_) {
      index_.emplace(values.size(), moments_.size());
    }
    index_->add(values, user);
    moment_of_entry_.push_back(&at - moments_.data());
  }
}

bool neighbourhood::admits(const seeker& who, const moment& at) const {
  return at.next_time < who.until && users_[at.user] != who.user;
}

// Only the places that the shuffle has reached are held, so a draw from a large pool is quick.
std::vector<snapshot> neighbourhood::draw(const seeker& who, std::size_t count,
                                          const std::function<std::size_t(std::size_t)>& moment_at,
                                          seeded_rng chance) const {
  std::unordered_map<std::size_t, std::size_t> moved;
  const auto held_at = [&](std::size_t place) { return moved.contains(place) ? moved.at(place) : place; };
  std::vector<snapshot> found;
  for (; count > 0 && found.size() < who.count; --count) {
    const auto place = chance.below(count);
    const auto& at = moments_[moment_at(held_at(place))];
    moved[place] = held_at(count - 1);
    if (admits(who, at) && std::ranges::count(found, users_[at.user], &snapshot::user) == 0) {
      found.push_back({users_[at.user], at.length});
    }
  }
  return found;
}

std::vector<snapshot> neighbourhood::at_random(const seeker& who, seeded_rng chance) const {
  return draw(who, moments_.size(), std::identity{}, chance);
}

std::vector<snapshot> neighbourhood::after_item(const seeker& who, const std::string& item,
                                                seeded_rng chance) const {
  const auto found = moments_by_item_.find(item);
  return found == moments_by_item_.end()
             ? std::vector<snapshot>{}
             : draw(
                   who, found->second.size(), [&](std::size_t place) { return found->second[place]; },
                   chance);
}

std::vector<snapshot> neighbourhood::nearest(const seeker& who, const embedding& profile) const {
  std::vector<snapshot> found;
  if (!index_ || profile.values.empty()) {
    return found;
  }
  const auto moment_of = [&](std::size_t entry) { return moments_[moment_of_entry_[entry]]; };
  for (const auto& match : index_->nearest(
           profile.values, who.count, [&](std::size_t entry) { return admits(who, moment_of(entry)); })) {
    found.push_back({users_[match.group], moment_of(match.entry).length});
  }
  return found;
}

}  // namespace understudy::recommend
