#include "studies/character/shared_state.hpp"

#include "simulation/ask.hpp"

namespace understudy::character {

task<shared_state::attempt> shared_state::answer(simulation::context& ctx, const rule& tested,
                                                 std::string question, std::vector<std::string> rules,
                                                 double temperature, draw label) const {
  auto request = co_await builder->request(ctx, {{role::user, question}}, std::move(rules));
  request.temperature = temperature;
  auto reply = co_await simulation::ask(ctx, std::move(request), std::move(label));
  const auto check = co_await tested.check(ctx, setup->prompts, std::move(question), reply);
  co_return attempt{std::move(reply), check};
}

std::string shared_state::render(const std::string& name, json values) const {
  values.update({{"name", builder->character().name},
                 {"description", simulation::with_user_name(builder->character().description, "")}});
  return setup->prompts.render(name, std::move(values));
}

}  // namespace understudy::character
