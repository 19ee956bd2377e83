#pragma once

#include "simulation/study.hpp"

namespace understudy::simulation {

/// A study at one combination of a sweep's values, or on one of several data sets.
struct sweep_point {
  /// Such as {"history": 2}. They are added to each condition and row.
  json fields;
  std::shared_ptr<const study> at;
  /// For a data set: what the names of its inputs and the ids of its units start with.
  std::string prefix;

  /// Such as "history=2". Unless there is a `prefix`, it is added to each unit's id, and to the `binding` of
  /// each request.
  std::string name() const;
};

/// Runs every point's study at once. Call keys do not include the point, so a call that points share, with
/// each other or with earlier runs, is paid for once.
task<> run_points(context& ctx, std::vector<sweep_point> points);

/// The `binding` that a role's requests have at the point of that name. Either may be "".
std::string binding_name(const std::string& role, const std::string& point);

/// Whether the binding is that of the experiment's own model, at any point.
inline bool is_own_binding(std::string_view binding) {
  return binding.empty() || binding.starts_with('@');
}

/// A study that runs every point on the data that the first imports.
std::shared_ptr<const study> sweep_over(std::vector<sweep_point> points);

}  // namespace understudy::simulation
