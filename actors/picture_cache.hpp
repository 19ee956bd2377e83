#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/chat.hpp"
#include "simulation/context.hpp"

namespace understudy::actors {

/// Holds one copy of each of a run's pictures, for all of its calls. Thread-safe.
class picture_cache {
public:
  /// Sets the `base64` of the request's pictures. Each is read from the run's inputs when it is first needed.
  void load(chat_request& request, simulation::context& ctx);

private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const std::string>> by_digest_;
};

}  // namespace understudy::actors
