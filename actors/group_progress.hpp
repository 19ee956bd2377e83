#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "simulation/context.hpp"

namespace understudy::actors {

/// Given by the gateway in place of a batch's id, for a call that waits for room in any batch.
inline constexpr const char* any_batch = "";

/// Tracks one `unit_group`: which members have yet to start, are active, or are parked until a batch ends.
class group_progress {
public:
  /// A larger group has its progress saved this often, so that a resume need not look at every member.
  static constexpr std::size_t members_between_saves = 1024;

  /// The first `ended` members are skipped.
  explicit group_progress(std::shared_ptr<const simulation::unit_group> group, std::size_t ended = 0)
      : group_{std::move(group)}, next_{ended}, saved_{ended} {}

  const simulation::unit_group& group() const { return *group_; }
  std::size_t ended_count() const { return next_ - unfinished_.size(); }
  /// How many of the first members have all ended.
  std::size_t leading_count() const { return unfinished_.empty() ? next_ : *unfinished_.begin(); }
  bool is_finished() const { return ended_count() == group_->size; }

  /// The member to run next. Woken members go first, and no new one starts while others wait for room in a
  /// batch. Each member returned must later be passed to `end`, `park` or `requeue`.
  std::optional<std::size_t> take_next(bool may_start_new) {
    if (!woken_.empty()) {
      const auto member = woken_.front();
      woken_.pop_front();
      return member;
    }
    if (!may_start_new || next_ == group_->size || parked_.contains(any_batch)) {
      return std::nullopt;
    }
    unfinished_.insert(unfinished_.end(), next_);
    return next_++;
  }

  /// Returns the `leading_count`, when it is time to save it.
  std::optional<std::size_t> end(std::size_t member) {
    unfinished_.erase(member);
    const auto ended = leading_count();
    return ended >= saved_ + members_between_saves ? std::optional{saved_ = ended} : std::nullopt;
  }

  void park(std::size_t member, const std::string& batch) { parked_[batch].push_back(member); }
  void requeue(std::size_t member) { woken_.push_back(member); }

  void wake(const std::string& batch) {
    if (const auto waiting = parked_.extract(batch)) {
      woken_.insert(woken_.end(), waiting.mapped().begin(), waiting.mapped().end());
    }
  }

private:
  std::shared_ptr<const simulation::unit_group> group_;
  std::size_t next_;
  std::size_t saved_;
  /// Started and not ended: active, parked or woken.
  std::set<std::size_t> unfinished_;
  std::map<std::string, std::vector<std::size_t>> parked_;
  std::deque<std::size_t> woken_;
};

}  // namespace understudy::actors
