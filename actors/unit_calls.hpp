#pragma once

#include "actors/plan.hpp"
#include "gateway/unit_call.hpp"

namespace understudy::actors {

/// Each gives a study's request the experiment's settings, and its key. A guest has to have been admitted.
gateway::call chat_call(const run_plan& plan, const simulation::unit& unit, int unit_retries,
                        chat_request chat, const draw& label);
gateway::call embedding_call(const run_plan& plan, const simulation::unit& unit, const std::string& model,
                             std::string text);
/// By the settings that the plan was made with. The gateway's may be newer.
inline const gateway::route& route_of(const run_plan& plan, const gateway::call& order) {
  return order.model_override ? *order.model_override : *plan.routes.at(order.model);
}

/// Where the result of `context::job` is stored.
std::string job_key(const run_plan& plan, std::string_view name);

}  // namespace understudy::actors
