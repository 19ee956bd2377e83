#include "gateway/pacing/slot_table.hpp"

#include <algorithm>
#include <tuple>

namespace understudy::gateway {
namespace {

/// About 16 tokens. A smaller gain is no reason to send calls out of order.
constexpr std::size_t prompt_block_bytes = 64;
/// Bounds the time that one choice takes.
constexpr std::size_t calls_compared_max = 64;
/// While units make only one call each, holds are wasted. Then only one in so many calls gets a hold, which
/// shows when that has changed.
constexpr std::size_t calls_per_trial_hold = 16;

}  // namespace

slot_claim::slot_claim(std::string its_run, std::string its_unit, const chat_request& chat)
    : run{std::move(its_run)}, unit{std::move(its_unit)} {
  for (const auto& message : chat.messages) {
    const std::string_view text = message.text;
    for (std::size_t start = 0; start < text.size(); start += prompt_block_bytes) {
      blocks.push_back(std::hash<std::string_view>{}(text.substr(start, prompt_block_bytes)));
    }
  }
}

std::ptrdiff_t slot_table::slot::blocks_shared_with(const slot_claim& call) const {
  return last_call ? std::ranges::mismatch(call.blocks, last_call->blocks).in1 - call.blocks.begin() : 0;
}

std::optional<slot_table::match> slot_table::choose(clock::time_point now,
                                                    std::span<const slot_claim* const> waiting) const {
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    for (std::size_t call = 0; !slots_[index].is_busy && call < waiting.size(); ++call) {
      if (slots_[index].last_served(*waiting[call])) {
        return match{call, index};
      }
    }
  }

  const bool run_has_slot = std::ranges::any_of(slots_, [&](const slot& each) {
    return each.is_taken(now) && each.last_call->run == waiting.front()->run;
  });
  std::optional<match> best;
  std::ptrdiff_t best_gain = 0;
  for (std::size_t call = 0; call < std::min(waiting.size(), calls_compared_max); ++call) {
    const auto& claim = *waiting[call];
    auto chosen = best_free_slot(now, claim);
    if (!chosen && !run_has_slot) {
      chosen = choose_idle(claim);
    }
    if (!chosen) {
      return std::nullopt;
    }
    std::ptrdiff_t elsewhere = 0;
    for (std::size_t other = 0; other < slots_.size(); ++other) {
      elsewhere = std::max(elsewhere, other == *chosen ? 0 : slots_[other].blocks_shared_with(claim));
    }
    if (const auto gain = slots_[*chosen].blocks_shared_with(claim) - elsewhere; !best || gain > best_gain) {
      best = match{call, *chosen};
      best_gain = gain;
    }
  }
  return best;
}

std::optional<std::size_t> slot_table::choose_idle(const slot_claim& call) const {
  return best_free_slot(clock::time_point::max(), call);
}

std::optional<std::size_t> slot_table::best_free_slot(clock::time_point at, const slot_claim& call) const {
  // Among equals, the one that was used longest ago.
  const auto best = std::ranges::min_element(slots_, {}, [&](const slot& each) {
    return std::tuple{each.is_taken(at), -each.blocks_shared_with(call), each.held_until};
  });
  return best->is_taken(at) ? std::nullopt : std::optional<std::size_t>{best - slots_.begin()};
}

std::optional<clock::time_point> slot_table::next_hold_end(clock::time_point now) const {
  std::optional<clock::time_point> first;
  for (const auto& each : slots_) {
    if (!each.is_busy && now < each.held_until) {
      first = std::min(each.held_until, first.value_or(each.held_until));
    }
  }
  return first;
}

void slot_table::take(std::size_t index, std::shared_ptr<const slot_claim> call) {
  auto& taken = slots_[index];
  calls_since_follow_up_ = taken.last_served(*call) ? 0 : calls_since_follow_up_ + 1;
  taken.last_call = std::move(call);
  taken.is_busy = true;
}

void slot_table::release(clock::time_point now, std::size_t index) {
  const bool holds =
      calls_since_follow_up_ <= 2 * slots_.size() || calls_since_follow_up_ % calls_per_trial_hold == 0;
  slots_[index].is_busy = false;
  slots_[index].held_until = holds ? now + hold_time : now;
}

}  // namespace understudy::gateway
