#pragma once

#include <array>
#include <map>
#include <string>

#include "gateway/pacing/pacer.hpp"

namespace understudy::gateway {

/// Metrics of the calls to one model since the daemon started.
struct model_traffic {
  static constexpr std::array<double, 12> duration_bounds_s{0.05, 0.1, 0.25, 0.5, 1,   2.5,
                                                            5,    10,  30,   60,  180, 600};

  std::int64_t answers = 0;
  /// By `fault::kind`.
  std::array<std::int64_t, fault::kind_names.names.size()> faults{};
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  /// A cumulative histogram over `duration_bounds_s`.
  std::array<std::int64_t, duration_bounds_s.size()> answers_within{};
  std::chrono::duration<double> answering_time{};

  std::size_t waiting = 0;
  std::size_t in_flight = 0;

  void count(const feedback& attempt, std::chrono::duration<double> took);
};

/// By the model's name.
using traffic = std::map<std::string, model_traffic>;

}  // namespace understudy::gateway
