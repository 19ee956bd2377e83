#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <unordered_map>

#include "gateway/unit_call.hpp"

namespace understudy::gateway {

/// Remembers which prompt prefixes the providers' caches should hold, and decides what an attempt marks. A
/// write costs more than plain input, so it asks for one only if a later call can read it. Being wrong costs
/// money and changes no answer. It does no I/O and reads no clock.
class prompt_cache {
public:
  using time_point = std::chrono::steady_clock::time_point;
  using duration = std::chrono::steady_clock::duration;
  using prefix_hash = std::size_t;

  /// Beyond this, the older half of the prefixes is forgotten.
  static constexpr std::size_t prefixes_max = 200'000;

  /// Whether the call has text that others repeat, and its model a cache that can be addressed.
  static bool applies_to(const call& call);

  /// The call's shared prefix, if that is long enough to cache and has yet to be written. A provider serves a
  /// prefix only once it has begun to answer the call that writes it.
  std::optional<prefix_hash> unwritten_shared_prefix(time_point now, const call& call) const;

  /// `waited` is how long the call waited for its turn, as the conversation's later calls will.
  cache_plan plan(time_point now, const call& call, duration waited) const;
  /// Notes that the call was answered, and so has written or renewed what its plan marks.
  void record(time_point now, const call& call);

private:
  bool holds(time_point now, prefix_hash prefix) const;

  /// When each prefix expires. `recent_` replaces `older_` when it is full.
  std::unordered_map<prefix_hash, time_point> recent_;
  std::unordered_map<prefix_hash, time_point> older_;
};

}  // namespace understudy::gateway
