#include "actors/local_tuning.hpp"

#include "actors/unit_calls.hpp"
#include "core/hash.hpp"

namespace understudy::actors {

models::training_job training_job_for(const run_plan& plan, const tuning_request& order) {
  const auto& base = *plan.routes.at(plan.bindings.at(order.binding).model);
  const auto name = sha256{}
                        .add_field("tuning/1")
                        .add_field(base.weights_digest)
                        .add_field(order.training)
                        .add_field(order.validation)
                        .add_field(fmt::format("{} {} {}", order.epochs, order.seed, order.options))
                        .finish();
  return {plan.tuned_models / fmt::format("{}-{:.24}", plan.owner, job_key(plan, name)), base.name.model,
          order};
}

bool is_tuned_for_another(std::string_view path, const std::filesystem::path& tuned_models, uid_t user) {
  const std::string folder = tuned_models / "";
  return path.starts_with(folder) && !path.starts_with(fmt::format("{}{}-", folder, user));
}

tuned_model tuned_locally(const models::training_job& job, const json& result) {
  return {{std::string{local_prefix} + job.model_file().string()}, to_text(result)};
}

}  // namespace understudy::actors
