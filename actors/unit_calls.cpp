#include "actors/unit_calls.hpp"

#include "core/hash.hpp"

namespace understudy::actors {
namespace {

gateway::call keyed_call(const run_plan& plan, const simulation::unit& unit, const std::string& model,
                         gateway::request request, gateway::label label) {
  label.owner = plan.owner;
  label.private_run = plan.experiment.cache ? "" : plan.id;
  label.unit = unit.label();
  const auto model_override = plan.routes.contains(model) ? nullptr : plan.runtime_models->route_to(model);
  auto key = gateway::call_key(model_override ? *model_override : *plan.routes.at(model), request, label);
  request.seed = static_cast<std::uint32_t>(std::stoul(key.substr(0, 7), nullptr, 16));
  request.in_batch = plan.experiment.batch && !request.is_embedding() && !model_override;
  return {plan.id,
          unit.id,
          model,
          {.key = std::move(key),
           .step = label.draw.step,
           .retry = label.unit_retries,
           .is_repair = label.draw.repair > 0},
          std::move(request),
          model_override};
}

}  // namespace

gateway::call chat_call(const run_plan& plan, const simulation::unit& unit, int unit_retries,
                        chat_request chat, const draw& label, const request_adjustment& adjust) {
  const auto& [bound_model, sampling, seed, has_default_cap] = plan.bindings.at(chat.binding);
  const auto model = chat.model_override ? chat.model_override->name : bound_model;
  const auto temperature = sampling.temperature ? sampling.temperature : chat.temperature;
  const auto cap = std::min(sampling.max_tokens.value(), chat.max_tokens.value_or(INT64_MAX));
  gateway::request request{std::move(chat),
                           cap,
                           temperature,
                           sampling.reasoning_effort,
                           sampling.top_p,
                           sampling.stop,
                           has_default_cap && cap == sampling.max_tokens};
  if (adjust) {
    adjust(request);
  }
  return keyed_call(plan, unit, model, std::move(request),
                    {.seed = seed, .unit_retries = unit_retries, .draw = label});
}

gateway::call embedding_call(const run_plan& plan, const simulation::unit& unit, const std::string& model,
                             std::string text) {
  return keyed_call(plan, unit, model, {.texts_to_embed = {std::move(text)}}, {.draw = {"embed"}});
}

std::string job_key(const run_plan& plan, std::string_view name) {
  return sha256{}
      .add_field("job/1")
      .add_field(std::to_string(plan.owner))
      .add_field(plan.experiment.cache ? "" : plan.id)
      .add_field(name)
      .finish();
}

}  // namespace understudy::actors
