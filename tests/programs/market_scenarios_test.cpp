#include <atomic>
#include <set>

#include "tests/programs/market_setup.hpp"

// A market's scenarios: what they cost, and the differences that are found between them.
namespace understudy::testing {
namespace {

TEST(market, a_scenario_and_more_rounds_pay_only_for_what_is_new) {
  lab env;
  const std::string settings = "advertising = 0.03\ntalk = 0.3\nnetwork.ties = 4\n";
  env.provider.set_script(consumers_who(buy_at_random));
  const auto rounds_paid_for = [&](const std::string& more) {
    write_market(env, 80, flask_and_cup, settings + more);
    const auto before = env.provider.calls();
    const auto forecast = env.query({"estimate", "experiment.toml"});
    EXPECT_THAT(env.run({"--calls"}), exits(0));
    std::set<std::string> steps;
    std::size_t paid = 0;
    for (const auto& call : env.read_lines("out/calls.jsonl")) {
      if (call.at("reused") == false) {
        const auto unit = split_trimmed(text_at(call, "unit"), '/');
        steps.insert(unit[0] + ' ' + unit[2]);
        ++paid;
      }
    }
    EXPECT_EQ(env.provider.calls() - before, paid);
    EXPECT_GE(forecast.at("calls"), paid);
    return steps;
  };
  EXPECT_TRUE(rounds_paid_for("rounds = 12").contains("base 011"));
  EXPECT_THAT(rounds_paid_for("rounds = 14"), ::testing::ElementsAre("base 012", "base 013"));
  EXPECT_THAT(rounds_paid_for(
                  "rounds = 14\n[[market.scenarios]]\nname = 'cut'\nround = 10\nconcept = 'cup'\nprice = 9"),
              ::testing::ElementsAre("cut 010", "cut 011", "cut 012", "cut 013"));
  const auto again = env.query({"estimate", "experiment.toml"});
  EXPECT_EQ(again.at("calls"), 0);
}

TEST(market, finds_a_planted_effect_of_price_and_none_of_a_change_that_consumers_ignore) {
  lab env;
  write_market(env, 60, one_flask, R"(rounds = 3
worlds = 5
advertising = 0.3
talk = 0
scenarios = [{ name = 'cut', price = 10 }, { name = 'reworded', text = 'A flask of steel.' }])");
  env.provider.set_script(consumers_who([](const seen_decision& decision) {
    const auto& offer = decision.offers.front();
    // The other wording sways as many people away as it wins over.
    const auto taste = (std::stoi(decision.user.substr(1)) + (offer.says("of steel") ? 1 : 0)) % 4;
    return first_if(taste < (offer.says("$10") ? 3 : 1));
  }));
  ASSERT_THAT(env.run(), exits(0));
  const auto cut = market_scenario(env, "cut");
  const auto reached = 1 - std::pow(0.7, 3);
  EXPECT_EQ(cut.at("difference").at("is_clear"), true);
  EXPECT_LT(cut.at("difference").at("adoption").at("ci95").at(0), 0.5 * reached);
  EXPECT_GT(cut.at("difference").at("adoption").at("ci95").at(1), 0.5 * reached);
  EXPECT_EQ(mean_at(cut, "/cascade_difference/adoption"), 0);
  EXPECT_NEAR(mean_at(cut, "/simulated/revenue"), 10 * 60 * mean_at(cut, "/simulated/adoption"), 1e-9);
  EXPECT_EQ(market_scenario(env, "reworded").at("difference").at("is_clear"), false);
  EXPECT_THAT(text_at(summary_of(env), "finding"),
              HasSubstr(R"(largest clear change in buyers came from "cut")"));
}

TEST(market, finds_buyers_who_only_switch_or_come_sooner_and_gives_first_buyers_no_credit) {
  lab env;
  env.provider.set_script(consumers_who([](const seen_decision& decision) {
    const auto cheapest = std::ranges::min_element(
        decision.offers, {}, [](const seen_offer& each) { return each.number_after("$"); });
    return std::optional<std::size_t>{cheapest - decision.offers.begin()};
  }));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"advertising = 1\nscenarios = [{ name = 'x', concept = 'flask', price = 5 }]",
       "but \"x\" changed those of flask by +100.0"},
      {"advertising = 0\nscenarios = [{ name = 'base', round = 2, advertising = 1 }, { name = 'x', "
       "advertising = 1 }]",
       "they bought sooner"},
      {"advertising = 0\nscenarios = [{ name = 'x', first_buyers = 3 }]",
       "No scenario changed the number of buyers beyond luck."}};
  for (const auto& [tables, finding] : cases) {
    write_market(env, 4, flask_and_cup, "rounds = 3\nworlds = 5\ntalk = 0\n" + tables);
    ASSERT_THAT(env.run(), exits(0));
    EXPECT_THAT(text_at(summary_of(env), "finding"), HasSubstr(finding));
  }
}

TEST(market, with_probabilities_a_concept_that_gains_takes_buyers_and_gives_none_away) {
  lab env;
  write_market(env, 150, flask_and_cup,
               "rounds = 2\nadvertising = 1\ntalk = 0\nelicit = 'probabilities'\n"
               "scenarios = [{ name = 'cut', round = 1, concept = 'flask', price = 5 }]");
  const auto review = consumers_who(never_buy);
  env.provider.set_script([review](const received_call& call) {
    const auto decision = decision_in(call.request);
    json chances;
    for (const auto& offer : decision.offers) {
      const auto weight = offer.says("$5") ? 6.0 : 1.0;
      chances[offer.label] =
          (offer.says("Buy nothing") ? 8 : weight) / (contains(decision.prompt, "$5") ? 15 : 10);
    }
    decision.offers.empty() ? review(call) : send_text(call, to_text({{"answer", chances}}));
  });
  ASSERT_THAT(env.run(), exits(0));
  const auto changes = market_scenario(env, "cut").at("difference").at("concepts");
  EXPECT_NEAR(mean_at(market_scenario(env), "/simulated/adoption"), 0.2, 0.08);
  EXPECT_NEAR(mean_at(changes.at(0), "/adoption"), 0.27, 0.09);
  EXPECT_EQ(mean_at(changes.at(1), "/adoption"), 0);
  EXPECT_NEAR(mean_at(changes.at(0), "/revenue"), 5 * 150 * mean_at(changes.at(0), "/adoption"), 1e-9);
}

TEST(market, a_call_that_fails_once_fails_in_every_scenario_that_shares_it) {
  lab env;
  write_market(env, 20, one_flask,
               "rounds = 2\nadvertising = 1\ntalk = 0\nscenarios = [{ name = 'a', round = 1, talk = 0.5 }, { "
               "name = 'b', round = 1, talk = 1 }]");
  const auto refusals = std::make_shared<std::atomic<int>>();
  const auto answer = consumers_who(never_buy);
  env.provider.set_script([=](const received_call& call) {
    if (decision_in(call.request).user == "u7" && (*refusals)++ == 0) {
      std::this_thread::sleep_for(50ms);
      call.refuse(400, "content_filter", "The prompt was filtered.");
    } else {
      answer(call);
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  for (const auto* name : {"base", "a", "b"}) {
    EXPECT_EQ(market_scenario(env, name).at("decisions").at("answered"), 19) << name;
  }
  EXPECT_EQ(env.provider.calls(), 20);
}

TEST(market, scenarios_launch_withdraw_seed_and_plant_reviews_from_their_round) {
  lab env;
  write_market(env, 30, flask_and_cup, R"(rounds = 5
advertising = 0.25
talk = 0
network.kind = 'scale_free'
network.ties = 2
scenarios = [{ name = 'rival', round = 2, concept = 'cup', launch = true, advertising = 1 },
             { name = 'rival', round = 3, concept = 'flask', withdraw = true },
             { name = 'seeded', round = 1, first_buyers = 3, seeding = 'most_ties' },
             { name = 'slur', round = 2, concept = 'flask', review = 'It rusts.', stars = 1 }])");
  env.provider.set_script(consumers_who(
      [](const seen_decision& decision) { return first_if(!decision.offers.front().says("It rusts.")); }));
  ASSERT_THAT(env.run(), exits(0));
  std::map<std::string, std::set<int>> rounds;
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    rounds[fmt::format("{} {} {}", text_at(row, "scenario"), text_at(row, "concept"), text_at(row, "source"))]
        .insert(row.at("round").get<int>());
  }
  EXPECT_FALSE(rounds.contains("base cup advertising"));
  EXPECT_EQ(rounds["rival cup advertising"], std::set{2});
  EXPECT_EQ(rounds["seeded flask first_buyer"], std::set{1});
  EXPECT_EQ(rounds["slur flask advertising"], (std::set{0, 1}));
  EXPECT_GT(rounds["base flask advertising"].size(), 3);
}

}  // namespace
}  // namespace understudy::testing
