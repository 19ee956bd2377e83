#pragma once

#include "simulation/study.hpp"

namespace understudy::simulation {

/// A study at one combination of a sweep's values.
struct sweep_point {
  /// Such as {"history": 2}. They are added to each condition and row.
  json fields;
  std::shared_ptr<const study> at;

  /// Such as "history=2". It is added to each unit's id, and to the `binding` of each request.
  std::string name() const;
};

/// The `binding` that a role's requests have at the point of that name. Either may be "".
std::string binding_name(const std::string& role, const std::string& point);

/// A study that runs every point on the data that the first imports. Call keys do not include the point, so a
/// call that points share, with each other or with earlier runs, is paid for once.
std::shared_ptr<const study> sweep_over(std::vector<sweep_point> points);

}  // namespace understudy::simulation
