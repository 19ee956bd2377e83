#pragma once

#include "simulation/survey/survey_state.hpp"

namespace understudy::panel {

/// The user reviews their held-out item: in one unit with their history, and in another with no persona.
std::vector<simulation::unit> back_test_units(const std::shared_ptr<const survey::survey_state>& state,
                                              const std::string& user);

}  // namespace understudy::panel
