#pragma once

#include "actors/plan.hpp"
#include "gateway/unit_call.hpp"

namespace understudy::actors {

/// Changes the settings of one request, before its key is made.
using request_adjustment = std::function<void(gateway::request&)>;

/// Each turns a study's request into a call, with the experiment's settings and a cache key. A runtime model
/// must have been admitted first.
gateway::call chat_call(const run_plan& plan, const simulation::unit& unit, int unit_retries,
                        chat_request chat, const draw& label, const request_adjustment& adjust = {});
gateway::call embedding_call(const run_plan& plan, const simulation::unit& unit, const std::string& model,
                             std::string text);
/// The call's route when the plan was made. The gateway may have a newer one.
inline const gateway::route& route_of(const run_plan& plan, const gateway::call& call) {
  return call.model_override ? *call.model_override : *plan.routes.at(call.model);
}

/// Where the result of `context::job` is stored.
std::string job_key(const run_plan& plan, std::string_view name);

}  // namespace understudy::actors
