#pragma once

#include "actors/plan.hpp"
#include "models/trainer.hpp"

namespace understudy::actors {

/// The work of tuning the order's model, which is a local one. Its folder is named by all that it depends on.
models::training_job training_job_for(const run_plan& plan, const tuning_request& order);

/// Whether the path names a model that another user tuned. It must not contain "..".
bool is_tuned_for_another(std::string_view path, const std::filesystem::path& tuned_models, uid_t user);

/// The tuned model, given the trainer's `result`.
tuned_model tuned_locally(const models::training_job& job, const json& result);

}  // namespace understudy::actors
