#pragma once

#include "api/chat.hpp"
#include "daemon/chat/service.hpp"

namespace understudy::daemon {

/// The characters that `understudy serve` has put up. They are stored, and so outlive the daemon. Safe to use
/// from any thread. docs/api.md describes the requests and the replies.
class service_registry {
public:
  static constexpr std::uint16_t usual_port = 8642;

  /// Puts up again those that are stored.
  service_registry(actors::engine& engine, const run_manager& runs, config::home home);

  static std::vector<std::string> setting_names();

  /// On a port that the owner serves on already, it changes that service: what `wanted` leaves out stays, and
  /// so do the token and what has been spent.
  api::service start(uid_t owner, const json& character, const settings_reader& wanted,
                     const progress_sink& report);
  /// Each takes on the settings and keys as they now are, with its next request.
  void renew();
  std::vector<api::service> list(uid_t owner) const;
  api::service stop(uid_t owner, std::string_view port);

private:
  struct entry {
    std::shared_ptr<const service_record> terms;
    /// Null if it could not be put up again.
    std::unique_ptr<service> listening;
    std::optional<std::string> problem;
  };

  std::unique_ptr<service> listen(service_record terms, std::shared_ptr<const speaker> ready) const;
  service_record terms_for(uid_t owner, std::uint16_t port) const;
  api::service describe(const entry& one) const;

  actors::engine& engine_;
  const run_manager& runs_;
  config::home home_;
  /// Held through all of a `start`, which may fetch a model.
  std::mutex one_change_at_a_time_;
  mutable std::mutex mutex_;
  std::map<std::uint16_t, entry> by_port_;
};

}  // namespace understudy::daemon
