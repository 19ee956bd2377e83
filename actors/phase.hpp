#pragma once

#include <deque>
#include <map>
#include <set>

#include "simulation/context.hpp"

namespace understudy::actors {

/// One `map` in progress: which of its cast are yet to come on, at work, or parked until a batch ends.
class phase {
public:
  /// A larger cast has its progress noted this often, so that a resume need not look at every member.
  static constexpr std::size_t members_between_notes = 1024;

  /// It starts after the members that are known to have `ended`. `name` is what its progress is noted under.
  phase(std::shared_ptr<const simulation::unit_group> members, std::function<void(ack)> on_end,
        std::string name = "", std::size_t ended = 0)
      : members_{std::move(members)},
        on_end_{std::move(on_end)},
        name_{std::move(name)},
        next_{ended},
        noted_{ended} {}

  const std::string& name() const { return name_; }
  const simulation::unit_group& members() const { return *members_; }
  /// The main unit's phase has nobody waiting for it.
  bool is_main() const { return !on_end_; }
  const std::function<void(ack)>& on_end() const { return on_end_; }

  /// Those who were woken go first. Nobody new starts while others wait for room in a batch.
  std::optional<std::size_t> bring_on(bool may_start_new) {
    std::optional<std::size_t> member;
    if (!woken_.empty()) {
      member = woken_.front();
      woken_.pop_front();
    } else if (may_start_new && next_ < members_->size && !parked_.contains("") &&
               (!members_->in_turn || (on_stage_ == 0 && parked_.empty()))) {
      member = next_++;
      unended_.insert(unended_.end(), *member);
    }
    on_stage_ += member ? 1 : 0;
    return member;
  }

  // Whoever was brought on leaves in one of these ways.

  /// Gives how many of the first members have now ended, if that is worth noting.
  std::optional<std::size_t> end(std::size_t member) {
    --on_stage_;
    unended_.erase(member);
    const auto ended = unended_.empty() ? next_ : *unended_.begin();
    return !name_.empty() && ended >= noted_ + members_between_notes ? std::optional{noted_ = ended}
                                                                     : std::nullopt;
  }

  void park(std::size_t member, const std::string& batch) {
    --on_stage_;
    parked_[batch].push_back(member);
  }

  void come_again(std::size_t member) {
    --on_stage_;
    woken_.push_back(member);
  }

  void wake_those_waiting_for(const std::string& batch) {
    if (const auto waiting = parked_.extract(batch)) {
      woken_.insert(woken_.end(), waiting.mapped().begin(), waiting.mapped().end());
    }
  }

  bool is_finished() const {
    return next_ == members_->size && on_stage_ == 0 && woken_.empty() && parked_.empty();
  }

private:
  std::shared_ptr<const simulation::unit_group> members_;
  std::function<void(ack)> on_end_;
  std::string name_;
  std::size_t next_;
  std::size_t noted_;
  std::set<std::size_t> unended_;
  std::size_t on_stage_ = 0;
  std::map<std::string, std::vector<std::size_t>> parked_;
  std::deque<std::size_t> woken_;
};

}  // namespace understudy::actors
