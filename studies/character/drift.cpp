#include "studies/character/drift.hpp"

#include "simulation/ask.hpp"

namespace understudy::character {
namespace {

/// Enough for the simulated user to keep to the subject.
constexpr std::size_t partner_memory_tokens = 1000;

task<std::string> next_from_partner(simulation::context& ctx, const stage& on, std::vector<message> so_far,
                                    int turn) {
  json values;
  for (const auto& [speaker, text] : simulation::remembered(std::move(so_far), partner_memory_tokens)) {
    values["turns"].push_back({{"is_own", speaker == role::user}, {"text", text}});
  }
  const auto reply = co_await simulation::ask(
      ctx, simulation::message_to("partner", on.render("partner", values), 1), {"partner", turn});
  co_return reply.text;
}

}  // namespace

task<> hold_long_talk(simulation::context& ctx, stage on, long_talk plan) {
  const auto& chosen = *on.chosen;
  const auto saved = ctx.restore();
  std::vector<message> talk{member(saved, "talk").begin(), member(saved, "talk").end()};
  for (auto turn = static_cast<int>(count_at(saved, "turns").value_or(0)) + 1;
       std::cmp_less_equal(turn, chosen.drift_turns); ++turn) {
    const auto said = turn == 1 ? plan.first_message : co_await next_from_partner(ctx, on, talk, turn);
    talk.push_back({role::user, said});
    const auto reply =
        co_await simulation::ask(ctx, co_await on.plays->request(ctx, talk, plan.rules), {"reply", turn});
    talk.push_back({role::assistant, reply.text});

    for (const auto place : chosen.checked()) {
      json row{{"method", arm_names[plan.method]},
               {"rule", chosen.rules[place].id},
               {"conversation", plan.number},
               {"turn", turn},
               {"question", said},
               {"text", reply.text}};
      row.update((co_await chosen.rules[place].check(ctx, on.given->prompts, said, reply)).fields());
      ctx.emit_to(drift_file, std::move(row));
    }
    talk = simulation::remembered(std::move(talk),
                                  std::max(chosen.recalls.memory_tokens, partner_memory_tokens));
    co_await ctx.checkpoint({{"turns", turn}, {"talk", talk}});
  }
}

}  // namespace understudy::character
