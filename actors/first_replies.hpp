#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "core/chat.hpp"

namespace understudy::actors {

/// Watches the first replies that a run buys from each model, so that it does not go on paying for useless
/// ones. Safe to use from any thread.
class first_replies {
public:
  static constexpr int replies_watched = 50;
  static constexpr int unusable_until_pause = 45;

  /// Returns a message for the user, once, when the unusable replies reach the limit.
  std::optional<std::string> count(const std::string& model, ending end, bool is_usable);

private:
  struct counts {
    int replies = 0;
    int unusable = 0;
    std::map<ending, int> unusable_by_ending;
  };

  std::mutex mutex_;
  std::map<std::string, counts> by_model_;
};

}  // namespace understudy::actors
