#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/chat.hpp"
#include "gateway/pacing/pacer.hpp"

namespace understudy::gateway {

/// Who makes a call to a local model, and how its prompt begins.
struct slot_claim {
  slot_claim(std::string its_run, std::string its_unit, const chat_request& chat);

  std::string run;
  std::string unit;
  /// Hashes of the prompt's consecutive blocks of text.
  std::vector<std::size_t> blocks;
};

/// Matches waiting calls to a local server's slots. A slot keeps its last prompt, and the server reads only
/// what a new prompt adds to that. It reads no clock.
class slot_table {
public:
  /// How long a slot waits for the next call of the unit that it has just answered.
  static constexpr clock::duration hold_time = std::chrono::milliseconds{100};

  struct match {
    /// An index among the waiting calls.
    std::size_t call = 0;
    std::size_t slot = 0;
  };

  void grow_to(std::size_t slots) { slots_.resize(std::max(slots, slots_.size())); }

  /// Which of one run's waiting calls, oldest first, should be sent now. A unit's next call goes first, to
  /// that unit's slot. Then comes the call that a free slot suits best, compared with the other slots, so one
  /// whose prefix is in a busy slot lets others pass. A run that has no slot may take one that is held.
  std::optional<match> choose(clock::time_point now, std::span<const slot_claim* const> waiting) const;
  /// For a call that has waited too long: any idle slot, held or not.
  std::optional<std::size_t> choose_idle(const slot_claim& call) const;
  /// When the first of the current holds ends.
  std::optional<clock::time_point> next_hold_end(clock::time_point now) const;

  void take(std::size_t index, std::shared_ptr<const slot_claim> call);
  void release(clock::time_point now, std::size_t index);

private:
  struct slot {
    std::shared_ptr<const slot_claim> last_call;
    bool is_busy = false;
    clock::time_point held_until;

    bool is_taken(clock::time_point now) const { return is_busy || now < held_until; }
    bool last_served(const slot_claim& call) const {
      return last_call && last_call->unit == call.unit && last_call->run == call.run;
    }
    std::ptrdiff_t blocks_shared_with(const slot_claim& call) const;
  };

  /// The slot that shares most with the call, of those that are not taken at that time.
  std::optional<std::size_t> best_free_slot(clock::time_point at, const slot_claim& call) const;

  std::vector<slot> slots_;
  std::size_t calls_since_follow_up_ = 0;
};

}  // namespace understudy::gateway
