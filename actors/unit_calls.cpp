#include "actors/unit_calls.hpp"

#include "core/hash.hpp"

namespace understudy::actors {
namespace {

gateway::call keyed_call(const run_plan& plan, const simulation::unit& unit, const std::string& model,
                         gateway::request asked, gateway::label by) {
  by.owner = plan.owner;
  by.private_run = plan.experiment.cache ? "" : plan.id;
  by.unit = unit.label();
  const auto model_override = plan.routes.contains(model) ? nullptr : plan.runtime_models->route_to(model);
  auto key = gateway::call_key(model_override ? *model_override : *plan.routes.at(model), asked, by);
  asked.seed = static_cast<std::uint32_t>(std::stoul(key.substr(0, 7), nullptr, 16));
  asked.in_batch = plan.experiment.batch && !asked.is_embedding() && !model_override;
  return {plan.id,          unit.id,       model, {std::move(key), by.draw.step, by.unit_retries},
          std::move(asked), model_override};
}

}  // namespace

gateway::call chat_call(const run_plan& plan, const simulation::unit& unit, int unit_retries,
                        chat_request chat, const draw& label) {
  const auto& [own_model, asked, seed, has_default_cap] = plan.bindings.at(chat.binding);
  const auto model = chat.model_override ? chat.model_override->name : own_model;
  const auto temperature = asked.temperature ? asked.temperature : chat.temperature;
  const auto cap = std::min(asked.max_tokens.value(), chat.max_tokens.value_or(INT64_MAX));
  return keyed_call(plan, unit, model,
                    {std::move(chat), cap, temperature, asked.reasoning_effort, asked.top_p, asked.stop,
                     has_default_cap && cap == asked.max_tokens},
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
