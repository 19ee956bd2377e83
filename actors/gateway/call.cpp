#include "actors/gateway/call.hpp"

#include <span>

#include "core/hash.hpp"

namespace understudy::actors {
namespace {

call keyed_call(const run_plan& plan, const studies::unit& unit, const std::string& model, llm::request asked,
                llm::label by) {
  by.owner = plan.owner;
  by.private_run = plan.experiment.cache ? "" : plan.id;
  by.unit = unit.label();
  const auto guest = plan.routes.contains(model) ? nullptr : plan.guests->route_to(model);
  auto key = llm::call_key(guest ? *guest : *plan.routes.at(model), asked, by);
  asked.seed = static_cast<std::uint32_t>(std::stoul(key.substr(0, 7), nullptr, 16));
  asked.in_batch = plan.experiment.batch && !asked.is_embedding() && !guest;
  return {plan.id, unit.id, model, {std::move(key), by.draw.step, by.unit_retries}, std::move(asked), guest};
}

}  // namespace

call chat_call(const run_plan& plan, const studies::unit& unit, int unit_retries, chat_request chat,
               const draw& label) {
  const auto& [own_model, asked, seed, has_default_cap] = plan.voices.at(chat.voice);
  const auto model = chat.guest ? chat.guest->name : own_model;
  const auto temperature = asked.temperature ? asked.temperature : chat.temperature;
  const auto cap = std::min(asked.max_tokens.value(), chat.max_tokens.value_or(INT64_MAX));
  return keyed_call(plan, unit, model,
                    {std::move(chat), cap, temperature, asked.reasoning_effort, asked.top_p, asked.stop,
                     has_default_cap && cap == asked.max_tokens},
                    {.seed = seed, .unit_retries = unit_retries, .draw = label});
}

call embedding_call(const run_plan& plan, const studies::unit& unit, const std::string& model,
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

std::shared_ptr<const llm::request> request_for(const parcel& calls) {
  if (calls.size() == 1) {
    return {calls.front(), &calls.front()->request};
  }
  auto asked = std::make_shared<llm::request>(calls.front()->request);
  for (const auto& other : std::span{calls}.subspan(1)) {
    asked->texts_to_embed.push_back(other->request.texts_to_embed.front());
  }
  return asked;
}

}  // namespace understudy::actors
