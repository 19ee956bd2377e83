#pragma once

#include <string>

#include "core/names.hpp"

namespace understudy {

enum class run_state { running, paused, done, failed, cancelled };
inline constexpr enum_names<run_state, 5> run_state_names{
    {"running", "paused", "done", "failed", "cancelled"}};

enum class pause_reason { user, budget, credit, credentials, provider, disk, upgrade, replies };
inline constexpr enum_names<pause_reason, 8> pause_reason_names{
    {"user", "budget", "credit", "credentials", "provider", "disk", "upgrade", "replies"}};

struct pause_cause {
  pause_reason reason = pause_reason::user;
  /// What happened, for the user.
  std::string message;
};

}  // namespace understudy
