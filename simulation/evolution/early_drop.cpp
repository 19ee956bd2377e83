#include "simulation/evolution/early_drop.hpp"

#include <algorithm>
#include <cmath>

namespace understudy::evolution {
namespace {

constexpr std::size_t first_stage = 10;
constexpr std::size_t later_stage_min = 5;

}  // namespace

// Each stage waits for the one before, so they grow: 150 examples take eight.
std::size_t early_drop_test::next_stage() const {
  return gaps_.count() == 0 ? first_stage : std::max(gaps_.count() / 2, later_stage_min);
}

bool early_drop_test::is_hopeless() const {
  if (gaps_.count() < 2 || gaps_.count() >= rival_.size()) {
    return false;
  }
  // Selection goes by these examples and no others, so only those not yet scored are uncertain.
  const auto scored = static_cast<double>(gaps_.count());
  const auto share_left = 1 - scored / static_cast<double>(rival_.size());
  const auto standard_error = gaps_.deviation() * std::sqrt(share_left / scored);
  const auto gap =
      metrics::student_estimate(gaps_.mean(), gaps_.count(), standard_error, scored - 1, 1 - 2 * level_);
  return gap.ci.value().second < 0;
}

}  // namespace understudy::evolution
