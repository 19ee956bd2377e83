#include "studies/character/drift.hpp"

#include "simulation/ask.hpp"
#include "studies/character/rows.hpp"

namespace understudy::character {
namespace {

/// Enough for the simulated user to keep to the subject.
constexpr std::size_t partner_memory_tokens = 1000;

task<std::string> next_from_partner(simulation::context& ctx, const shared_state& state,
                                    std::vector<message> conversation, int turn) {
  json values;
  for (const auto& [speaker, text, pictures] :
       simulation::recent_messages(std::move(conversation), partner_memory_tokens)) {
    values["turns"].push_back({{"is_own", speaker == role::user}, {"text", text}});
  }
  const auto reply = co_await simulation::ask(
      ctx, simulation::message_to("partner", state.render("partner", values), 1), {"partner", turn});
  co_return reply.text;
}

}  // namespace

task<> run_drift_conversation(simulation::context& ctx, shared_state state, drift_conversation plan) {
  const auto& settings = *state.settings;
  const auto saved = ctx.restore();
  std::vector<message> conversation{member(saved, "talk").begin(), member(saved, "talk").end()};
  for (auto turn = static_cast<int>(count_at(saved, "turns").value_or(0)) + 1;
       std::cmp_less_equal(turn, settings.drift_turns); ++turn) {
    const auto user_text =
        turn == 1 ? plan.first_message : co_await next_from_partner(ctx, state, conversation, turn);
    conversation.push_back({role::user, user_text});
    const auto reply =
        co_await simulation::ask(ctx, co_await state.request(ctx, conversation, plan.rules), {"reply", turn});
    conversation.push_back({role::assistant, reply.text});

    for (const auto index : settings.checked()) {
      const auto& tested = settings.rules[index];
      rule_check check;
      if (co_await tested.holds_for(ctx, state.setup->prompts, user_text)) {
        check = co_await tested.check(ctx, state.setup->prompts, user_text, reply);
      }
      ctx.emit_to(drift_file,
                  drift_row{plan.method, tested.id, plan.number, turn, user_text, reply.text, check});
    }
    conversation = simulation::recent_messages(
        std::move(conversation), std::max(settings.retrieval.memory_tokens, partner_memory_tokens));
    co_await ctx.checkpoint({{"turns", turn}, {"talk", conversation}});
  }
}

}  // namespace understudy::character
