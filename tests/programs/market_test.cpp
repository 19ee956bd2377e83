#include "tests/programs/market_setup.hpp"

// A market's input, estimate, status and failures.
namespace understudy::testing {
namespace {

TEST(market, results_are_the_same_at_any_concurrency_and_in_batches) {
  strings exports;
  for (const auto& [in_flight, batch] :
       {std::pair{"1", "batch=false"}, {"32", "batch=false"}, {"4", "batch=true"}}) {
    lab env;
    env.configure({{"max_in_flight", in_flight}});
    write_small_market(env, 30, 4);
    env.provider.set_script(consumers_who(buy_at_random));
    env.provider.set_batch_script(consumers_who(buy_at_random));
    ASSERT_THAT(env.run({"--set", batch}), exits(0));
    exports.push_back(env.read("out/results.jsonl") + env.read("out/decisions.jsonl") +
                      env.read("out/themes.jsonl") + to_text(summary_of(env).at("market")));
  }
  EXPECT_THAT(exports, ::testing::Each(exports.front()));
}

TEST(market, an_unusable_answer_is_missing_and_the_rounds_go_on) {
  lab env;
  write_market(env, 40, one_flask, "rounds = 2\nadvertising = 1\ntalk = 0");
  const auto answer = consumers_who(always_buy);
  env.provider.set_script([answer](const received_call& call) {
    const auto user = decision_in(call.request).user;
    const bool is_review = contains(join(call.request.turns(), "\n"), "You bought it");
    if (user == "u1") {
      call.refuse(400, "content_filter", "The prompt was filtered.");
    } else if (user == "u2" || (user == "u3" && is_review)) {
      send_text(call, "Well, it depends: 1 or 2.");
    } else {
      answer(call);
    }
  });
  ASSERT_THAT(env.run(), exits(0));
  const auto decisions = market_scenario(env).at("decisions");
  EXPECT_EQ(decisions.at("bought"), 38);
  EXPECT_EQ(decisions.at("missing").size(), 2) << decisions;
  EXPECT_EQ(entry_with(env.read_lines("out/results.jsonl"), {{"user", "u3"}}).at("stars"), nullptr);
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), HasSubstr("5% of the decisions"));
}

TEST(market, the_estimate_holds_the_cost_whatever_consumers_do) {
  // The last script is the dearest: each buys only once several ties have spoken.
  for (const consumer_script& script : std::vector<consumer_script>{
           never_buy, always_buy, [](const seen_decision& decision) {
             return first_if(decision.offers.front().number_after("bought it: ") > 1 ||
                             decision.draw("early") < 0.3);
           }}) {
    lab env;
    write_small_market(env, 20, 6);
    env.provider.set_script(consumers_who(script));
    const auto forecast = env.query({"estimate", "experiment.toml"});
    const auto status = env.run().document();
    EXPECT_GE(forecast.at("calls"), env.provider.calls());
    EXPECT_LE(forecast.at("cost_usd").at("low"), status.at("spent_usd"));
    EXPECT_GE(forecast.at("cost_usd").at("worst"), status.at("spent_usd"));
    EXPECT_EQ(status.at("units").at("total"), status.at("units").at("done"));
  }
}

TEST(market, a_pilot_narrows_the_estimate_and_it_still_holds_the_cost) {
  const auto buy_if_told = [](const seen_decision& decision) {
    return first_if(decision.draw("buys") <
                    (decision.offers.front().number_after("bought it: ") > 0 ? 0.7 : 0.1));
  };
  for (const consumer_script& script :
       std::vector<consumer_script>{never_buy, always_buy, buy_at_random, buy_if_told}) {
    lab env;
    write_market(
        env, 150, flask_and_cup,
        "rounds = 5\nworlds = 2\nfirst_buyers = 2\nadvertising = 0.05\ntalk = 0.3\nnetwork.ties = 4\n"
        "[[market.scenarios]]\nname = 'cut'\nround = 2\nconcept = 'flask'\nprice = 20");
    env.provider.set_script(consumers_who(script));
    const auto plain = env.query({"estimate"});
    const auto estimate = env.query({"estimate", "--pilot", "30"});
    const auto bought = env.provider.calls();
    EXPECT_EQ(env.query({"estimate", "--pilot", "30"}).at("cost_usd"), estimate.at("cost_usd"));
    EXPECT_EQ(env.provider.calls(), bought);
    const auto status = env.run().document();
    const auto& cost = estimate.at("cost_usd");
    EXPECT_LE(cost.at("low"), status.at("spent_usd"));
    EXPECT_GE(cost.at("high"), status.at("spent_usd"));
    EXPECT_LT(cost.at("high"), 8 * cost.at("low").get<double>());
    EXPECT_GT(plain.at("cost_usd").at("high"), 50 * plain.at("cost_usd").at("low").get<double>());
  }
}

TEST(market, status_shows_the_round_and_chat_interviews_a_consumer) {
  lab env;
  write_market(env, 3, flask_and_cup, "advertising = 0\nfirst_buyers = ['u0']\nthemes = true",
               "ties = 'ties.csv'");
  env.folder.write("ties.csv", "from,to\nu0,u1\nu1,u2\n");
  const auto held = std::make_shared<gate>();
  env.provider.set_script(consumers_who([held](const seen_decision& decision) {
    if (decision.user == "u2") {
      held->wait();
    }
    return first_if(decision.user == "u1");
  }));
  const auto run = env.run_detached();
  wait_until([&] { return contains(text_at(env.query({"status", run}), "message"), "In round 2"); });
  env.query({"export", run, "--out", "early"});
  EXPECT_THAT(env.read("early/report.html"),
              AllOf(HasSubstr("simulated, round 1"), Not(HasSubstr("simulated, round 2"))));
  EXPECT_THAT(env.command({"status", run}).out,
              HasSubstr(R"(2 of 3 had bought in world 1 of "base": flask sold 2, cup sold 0.)"));
  env.query({"export", run, "--out", "out"});
  EXPECT_THAT(market_scenario(env).at("cascade").at("by_round"), IsEmpty())
      << "a baseline would have more rounds";
  held->open();
  final_results(env, run);
  EXPECT_EQ(entry_with(market_scenario(env).at("themes"), {{"name", "Keen"}}).at("by_round").at(1), 1);

  env.provider.set_script([](const received_call& call) { call.answer(); });
  const auto told = [&](const std::string& who) {
    EXPECT_THAT(chat_with(env, {run, "--as", who}, "Why?\n"), exits(0));
    return env.provider.chat_requests().back().turns().front();
  };
  EXPECT_THAT(told("u1"), AllOf(HasSubstr("You bought the product \"flask\""), HasSubstr("[u0]"),
                                HasSubstr("It stays hot."), Not(HasSubstr("folds"))));
  EXPECT_THAT(told("u2@base"),
              AllOf(HasSubstr("did not buy"), HasSubstr("[u1]"), Not(HasSubstr("It stays hot."))));
  EXPECT_THAT(chat_with(env, {run, "--as", "u9"}, "").err, HasSubstr("The market has no consumer \"u9\""));
}

TEST(market, bad_input_is_refused_with_its_place_before_any_call) {
  const lab env;
  env.folder.write("ties.csv", "source,target\nu0,u1\nu1,zed\n");
  env.folder.write("pairs.csv", "a,b\nu0,u1\n");
  const std::vector<std::array<std::string, 3>> cases{
      {"", "ties = 'ties.csv'", "ties.csv, line 3: \"zed\" is not the id"},
      {"", "ties = 'pairs.csv'", "source"},
      {"network.ties = 2", "ties = 'ties.csv'", "market.network generates ties"},
      {"directed = true", "", "market.directed is for the ties"},
      {"first_buyers = ['nobody']", "", "market.first_buyers has \"nobody\""},
      {"first_buyers = 9", "", "the market has 4 consumers"},
      {"advertising = 0", "", "Nobody would ever hear"},
      {"weights = 'age'", "", "weights"},
      {"segments = []\nnetwork.kind = 'alike'", "", "market.segments"},
      {"scenarios = [{ name = 'x', price = 3 }]", "", "market.scenarios[0].concept is missing"},
      {"scenarios = [{ name = 'x', concept = 'flasc', price = 3 }]", "", "Did you mean \"flask\""},
      {"scenarios = [{ name = 'x', round = 20, talk = 0 }]", "", "the last round is 19"},
      {"hide = ['price']\nscenarios = [{ name = 'x', concept = 'cup', price = 3 }]", "",
       "consumers are shown none"},
      {"scenarios = [{ name = 'x', concept = 'cup', price = '20% off' }]", "", "Write the new price in full"},
      {"scenarios = [{ name = 'x', concept = 'cup', review = 'Lovely.' }]", "", "stars is missing"},
      {"scenarios = [{ name = 'x', concept = 'cup', launch = true }, { name = 'y', concept = 'cup', price = "
       "3 }]",
       "", "never on sale in \"y\""},
      {"scenarios = [{ name = 'x' }]", "", "changes nothing"},
      {"scenarios = [{ name = 'x', shop = { ranking = 'best' } }]", "", "market.scenarios[0].shop.ranking"}};
  for (const auto& [tables, data, message] : cases) {
    write_market(env, 4, flask_and_cup, tables, data);
    const auto result = env.command({"run", "experiment.toml"});
    EXPECT_THAT(result, exits(2)) << tables << data;
    EXPECT_THAT(result.err, HasSubstr(message)) << tables << data;
  }
  EXPECT_EQ(env.provider.calls(), 0);
}

}  // namespace
}  // namespace understudy::testing
