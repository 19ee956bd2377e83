#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "core/progress.hpp"
#include "gateway/call.hpp"

namespace understudy::actors {

/// The routes to models that a study names while it runs, such as those that it tunes. Safe to use from any
/// thread.
class runtime_model_routes {
public:
  using finder = std::function<gateway::route(const runtime_model&, const progress_sink&)>;

  explicit runtime_model_routes(finder find) : find_{std::move(find)} {}

  /// Null until it has been admitted.
  std::shared_ptr<const gateway::route> route_to(const std::string& name) const {
    const std::scoped_lock lock{mutex_};
    return routes_.contains(name) ? routes_.at(name) : nullptr;
  }

  /// Blocks, since it may fetch a model. Throws `input_error`.
  void admit(const runtime_model& model_override, const progress_sink& report) {
    if (!route_to(model_override.name)) {
      auto route = std::make_shared<const gateway::route>(find_(model_override, report));
      const std::scoped_lock lock{mutex_};
      routes_.try_emplace(model_override.name, std::move(route));
    }
  }

private:
  finder find_;
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const gateway::route>> routes_;
};

}  // namespace understudy::actors
