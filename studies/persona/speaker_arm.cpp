#include "studies/persona/speaker_arm.hpp"

#include "simulation/ask.hpp"
#include "studies/persona/annotation.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {

simulation::unit speaker_arm::unit(std::string_view rest,
                                   std::function<task<>(simulation::context&)> body) const {
  return {fmt::format("{}/{}/{}", person->slug, arm_names[method], rest),
          {{"method", arm_names[method]}},
          std::move(body)};
}

std::string speaker_arm::system_prompt(const std::function<dialogue(const std::string& id)>& annotated,
                                       bool may_know_traits) const {
  if (method != arm::prompted) {
    return prompts->render("chat", json::object());
  }
  auto values =
      may_know_traits ? person_values(person->traits, person->gender) : json{{"gender", person->gender}};
  const auto& training = person->part(split_part::train);
  for (const auto& id : std::span{training}.first(std::min(training.size(), settings->examples))) {
    json example;
    for (const auto& each : annotated(id)) {
      example["lines"].push_back({{"is_own", each.is_own}, {"text", with_thought(each)}});
    }
    values["examples"].push_back(std::move(example));
  }
  return prompts->render("prompted", std::move(values));
}

chat_request speaker_arm::opening_request(simulation::context& ctx, bool may_know_traits) const {
  if (is_tuned(method) && !model) {
    throw simulation::unit_failure{"There is no model to ask, because its tuning failed."};
  }
  const auto annotated = [&](const std::string& id) { return load_annotated(ctx, *person, id); };
  return {.messages = {{role::system, system_prompt(annotated, may_know_traits)}},
          .shared_messages = method == arm::prompted ? 1U : 0U,
          .temperature = 0,
          .model_override = model};
}

std::vector<message> speaker_arm::as_messages(std::span<const line> lines) const {
  std::vector<message> messages;
  for (const auto& each : lines) {
    if (each.is_own && messages.empty()) {
      messages.push_back({role::user, prompts->render("opener", json::object())});
    } else if (each.is_own && messages.back().speaker == role::assistant) {
      messages.push_back({role::user, "…"});
    }
    messages.push_back({each.is_own ? role::assistant : role::user, with_thought(each)});
  }
  return messages;
}

std::vector<json> speaker_arm::training_rows(simulation::context& ctx, split_part part) const {
  std::vector<json> rows;
  std::vector<json> skipped;
  for (const auto& id : person->part(part)) {
    auto lines = method == arm::thinking ? load_annotated(ctx, *person, id) : person->load(ctx, id);
    while (!lines.back().is_own) {
      lines.pop_back();
    }
    auto messages = as_messages(lines);
    messages.insert(messages.begin(), {role::system, system_prompt({}, false)});
    const bool is_skipped = method == arm::thinking &&
                            std::ranges::all_of(lines, [](const line& each) { return each.thought.empty(); });
    (is_skipped ? skipped : rows).push_back({{"messages", messages}});
  }
  // A dry run annotates only a sample.
  if (rows.empty() && part == split_part::train && !ctx.is_dry_run()) {
    throw simulation::unit_failure{
        "No training dialogue has a thought: thoughts.jsonl says why. Name another annotator or "
        "thought_judge."};
  }
  // Validation scores only the spoken words, so dialogues without thoughts serve if there are no others.
  return rows.empty() ? skipped : rows;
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
