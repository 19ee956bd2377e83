#include "studies/persona/speaker_arm.hpp"

#include "simulation/ask.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {

simulation::unit speaker_arm::unit(std::string_view rest,
                                   std::function<task<>(simulation::context&)> body) const {
  return {fmt::format("{}/{}/{}", person->slug, arm_names[method], rest),
          {{"method", arm_names[method]}},
          std::move(body)};
}

chat_request speaker_arm::opening_request(simulation::context& ctx, bool may_know_traits) const {
  if (is_tuned(method) && !model) {
    throw simulation::unit_failure{"There is no model to ask, because its tuning failed."};
  }
  chat_request request{.temperature = 0, .model_override = model};
  if (method != arm::prompted) {
    request.messages = {{role::system, prompts->render("chat", json::object())}};
    return request;
  }
  auto values =
      may_know_traits ? person_values(person->traits, person->gender) : json{{"gender", person->gender}};
  const auto& training = person->part(split_part::train);
  for (const auto& id : std::span{training}.first(std::min(training.size(), settings->examples))) {
    json example;
    for (const auto& each : load_annotated(ctx, *person, id)) {
      example["lines"].push_back({{"is_own", each.is_own}, {"text", with_thought(each)}});
    }
    values["examples"].push_back(std::move(example));
  }
  request.messages = {{role::system, prompts->render("prompted", std::move(values))}};
  request.shared_messages = 1;
  return request;
}

std::vector<json> speaker_arm::training_rows(simulation::context& ctx, split_part part) const {
  std::vector<json> rows;
  for (const auto& id : person->part(part)) {
    auto lines = method == arm::thinking ? load_annotated(ctx, *person, id) : person->load(ctx, id);
    while (!lines.back().is_own) {
      lines.pop_back();
    }
    std::vector<message> messages{{role::system, prompts->render("chat", json::object())}};
    for (const auto& each : lines) {
      messages.push_back({each.is_own ? role::assistant : role::user, with_thought(each)});
    }
    rows.push_back({{"messages", messages}});
  }
  return rows;
}

task<chat_reply> ask_for_speech(simulation::context& ctx, chat_request request, draw label) {
  const auto validate = [](const chat_reply& reply) {
    return reply_parts{reply.text}.spoken.empty() ? "It has a thought, but says nothing." : "";
  };
  return simulation::ask(
      ctx, std::move(request), std::move(label),
      {.validate = validate, .is_persons_words = true, .thinking = simulation::thinking_tag::content});
}

}  // namespace understudy::persona
