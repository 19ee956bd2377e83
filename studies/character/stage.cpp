#include "studies/character/stage.hpp"

#include "simulation/ask.hpp"

namespace understudy::character {

task<stage::attempt> stage::answer(simulation::context& ctx, const rule& tested, std::string question,
                                   std::vector<std::string> rules, double temperature, draw label) const {
  auto request = co_await plays->request(ctx, {{role::user, question}}, std::move(rules));
  request.temperature = temperature;
  auto reply = co_await simulation::ask(ctx, std::move(request), std::move(label));
  const auto shown = co_await tested.check(ctx, given->prompts, std::move(question), reply);
  co_return attempt{std::move(reply), shown};
}

std::string stage::render(const std::string& name, json values) const {
  values.update({{"name", plays->who().name}, {"description", plays->who().description}});
  return given->prompts.render(name, std::move(values));
}

}  // namespace understudy::character
