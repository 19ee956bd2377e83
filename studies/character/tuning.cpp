#include "studies/character/tuning.hpp"

#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "studies/character/rows.hpp"

namespace understudy::character {
namespace {

/// One pair in this many is kept for validation, so there must be as many.
constexpr std::size_t pairs_per_validation = 10;

/// A pair in which the character spoke first is no answer to learn.
std::vector<datasets::dialogue_pair> tuning_pairs(const simulation::character_file& character) {
  auto pairs = character.dialogues;
  std::erase_if(pairs, [](const auto& pair) { return trim(pair.prompt).empty(); });
  return pairs;
}

}  // namespace

void check_tuning_pairs(const simulation::character_file& character, report::result_schema& schema) {
  const auto count = tuning_pairs(character).size();
  if (count < pairs_per_validation) {
    throw input_error{
        "{} has {} with a prompt, and tuning takes at least {}. Add some under [data] dialogues, or "
        "remove tune_epochs.",
        character.name, counted(count, "pair"), pairs_per_validation};
  }
  schema.notes.push_back(fmt::format("The model is tuned on {}, a tenth of which are kept for validation.",
                                     counted(count, "pair")));
}

task<> tune_character(simulation::context& ctx, shared_state state) {
  const auto& settings = *state.settings;
  auto pairs = tuning_pairs(state.builder->character());
  seeded_rng{state.setup->seed, {"tuning"}}.shuffle(pairs);
  // Retrieval would show each pair its own answer, and rules that the pairs do not keep would teach the model
  // to ignore rules.
  auto bare = state.builder->character();
  bare.retrieval.dialogues = bare.retrieval.documents = 0;
  const simulation::prompt_builder builder{std::move(bare)};

  const json options{{"learning_rates", {settings.tune_learning_rate.value_or(2e-4)}},
                     {"lora_rank", 16},
                     {"lora_alpha", 32},
                     {"validation_replies", 20},
                     {"max_tokens", state.setup->caps.at("")}};
  tuning_request order{
      .epochs = settings.tune_epochs.value_or(1), .seed = state.setup->seed, .options = to_text(options)};
  for (std::size_t number = 1; const auto& [prompt, response] : pairs) {
    auto chat = co_await builder.request(ctx, {{role::user, simulation::with_user_name(prompt, "")}}, {});
    chat.messages.push_back({role::assistant, simulation::with_user_name(response, "")});
    (number++ % pairs_per_validation == 0 ? order.validation : order.training) +=
        to_text({{"messages", chat.messages}}) + '\n';
  }
  const auto [model, details] = co_await ctx.tune(order);
  ctx.emit_to(tuned_file, {{"name", model.name}, {"details", json::parse(details)}});
  ctx.set_result(model.name);
}

}  // namespace understudy::character
