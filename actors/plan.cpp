#include "actors/plan.hpp"

namespace understudy::actors {
namespace {

/// Active units for each call that the provider allows in flight. The spare ones keep its queue full.
constexpr std::int64_t units_per_call_slot = 2;
/// The same for a local model. One person may be several units, and each of the server's slots should get a
/// person of its own.
constexpr std::int64_t units_per_local_slot = 8;
/// Active units of a run whose answers come from a file.
constexpr std::int64_t window_without_model = 256;

}  // namespace

std::int64_t run_plan::active_units_max() const {
  auto window = routes.empty() ? window_without_model : 0;
  for (const auto& [model, route] : routes) {
    const auto units_per_slot = route->name.is_local() ? units_per_local_slot : units_per_call_slot;
    window = std::max(window, units_per_slot * static_cast<std::int64_t>(route->provider.in_flight_max));
  }
  return window;
}

}  // namespace understudy::actors
