#include "studies/character/shared_state.hpp"

#include "simulation/ask.hpp"

namespace understudy::character {

task<chat_request> shared_state::request(simulation::context& ctx, std::vector<message> conversation,
                                         std::vector<std::string> wordings) const {
  for (std::size_t index = 0; index < wordings.size(); ++index) {
    if (const auto& each = settings->rules[index]; each.has_situation()) {
      wordings[index] = with_situation(setup->prompts, each, std::move(wordings[index]));
    }
  }
  auto built = co_await builder->request(ctx, std::move(conversation), std::move(wordings));
  built.model_override = tuned;
  co_return built;
}

task<shared_state::attempt> shared_state::answer(simulation::context& ctx, const rule& tested,
                                                 std::string question, std::vector<std::string> rules,
                                                 double temperature, draw label) const {
  auto request = co_await this->request(ctx, {{role::user, question}}, std::move(rules));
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
