#pragma once

#include "api/chat.hpp"
#include "daemon/chat/service.hpp"

namespace understudy::daemon {

/// The services that `understudy serve` has started. They are stored, and so survive a restart. Thread-safe.
class service_registry {
public:
  static constexpr std::uint16_t default_port = 8642;

  /// Restarts the stored services.
  service_registry(actors::engine& engine, const run_manager& runs, config::home home);

  static std::vector<std::string> setting_names();

  /// If the owner already serves on the port, changes that service. It keeps its token, its spending, and
  /// whatever `settings` leaves out.
  api::service start(uid_t owner, const json& file, const settings_reader& settings,
                     const progress_sink& report);
  /// Makes each service use the current settings and keys from its next request on.
  void reload();
  std::vector<api::service> list(uid_t owner) const;
  api::service stop(uid_t owner, std::string_view port);

private:
  struct entry {
    std::shared_ptr<const service_record> record;
    /// Null if the service could not be restarted.
    std::unique_ptr<service> server;
    std::optional<std::string> problem;
  };

  std::unique_ptr<service> listen(service_record record, std::shared_ptr<const speaker> ready) const;
  service_record record_for(uid_t owner, std::uint16_t port) const;
  api::service describe(const entry& served) const;

  actors::engine& engine_;
  const run_manager& runs_;
  config::home home_;
  /// Held through all of a `start`, which may fetch a model.
  std::mutex change_mutex_;
  mutable std::mutex mutex_;
  std::map<std::uint16_t, entry> by_port_;
};

}  // namespace understudy::daemon
