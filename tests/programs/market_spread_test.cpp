#include <set>

#include "datasets/table.hpp"
#include "tests/programs/market_setup.hpp"

// How news and purchases spread through a market.
namespace understudy::testing {
namespace {

using ::testing::DoubleNear;

using neighbour_lists = std::map<std::string, std::set<std::string>>;

/// Each adopter's round, by a breadth-first search.
std::map<std::string, int> independent_cascade(const neighbour_lists& neighbours, const strings& seeds) {
  std::map<std::string, int> adopted;
  auto newest = seeds;
  std::ranges::for_each(seeds, [&](const std::string& seed) { adopted[seed] = 0; });
  for (int round = 1; !newest.empty(); ++round) {
    for (const auto& speaker : std::exchange(newest, {})) {
      for (const auto& listener : neighbours.at(speaker)) {
        if (persuades(speaker, listener) && adopted.emplace(listener, round).second) {
          newest.push_back(listener);
        }
      }
    }
  }
  return adopted;
}

TEST(market, equals_an_independent_cascade_on_the_korean_network) {
  const auto edges = public_data("surveys/diffusion_networks/korea_family_planning_edges.csv");
  if (!edges) {
    GTEST_SKIP() << "The public data is absent.";
  }
  neighbour_lists neighbours;
  datasets::read_table({*edges, "edges"}, {.fields = {{"source", {"source"}}, {"target", {"target"}}}}, {},
                       [&](const datasets::row& row) {
                         neighbours[std::string{row.cells[0]}].emplace(row.cells[1]);
                         neighbours[std::string{row.cells[1]}].emplace(row.cells[0]);
                       });
  std::string people = "id,tag\n";
  strings seeds;
  std::size_t ends = 0;
  for (std::size_t number = 0; const auto& [id, others] : neighbours) {
    ends += others.size();
    people += fmt::format("{0},{0}\n", id);
    if (number++ % 40 == 0) {
      seeds.push_back(id);
    }
  }
  lab env;
  write_market(env, 0, one_flask,
               fmt::format("rounds = 25\nadvertising = 0\nmemory = 50\nfirst_buyers = {}", to_text(seeds)),
               fmt::format("ties = '{}'", edges->string()));
  env.folder.write("people.csv", people);
  env.provider.set_script(consumers_who(buy_if_persuaded));
  ASSERT_THAT(env.run(), exits(0));

  const auto expected = independent_cascade(neighbours, seeds);
  std::map<std::string, int> bought;
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    bought[row.at("user")] = row.at("round");
    if (row.at("round") > 0) {
      EXPECT_TRUE(neighbours.at(row.at("user")).contains(row.at("heard_from")));
      EXPECT_EQ(expected.at(row.at("heard_from")) + 1, row.at("round"));
    }
  }
  EXPECT_GT(expected.size(), 400);
  EXPECT_EQ(bought, expected);
  EXPECT_EQ(summary_of(env).at("data").at("network").at("ties"), ends / 2);
}

TEST(market, word_passes_along_directed_ties_and_only_a_buyer_learns_the_experience) {
  lab env;
  write_market(env, 6, "id,text,Experience\ncup,A cup.,It leaks.\n",
               "advertising = 0\nfirst_buyers = ['u0']\ndirected = true", "ties = 'ties.csv'");
  env.folder.write("ties.csv", "source,target\nu0,u1\nu1,u2\nu1,u3\nu1,u3\nu2,u2\nu4,u0\n");
  env.provider.set_script(consumers_who(always_buy));
  ASSERT_THAT(env.run(), exits(0));
  strings purchases;
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    purchases.push_back(fmt::format("{} {} {} {}", text_at(row, "user"), to_text(row.at("round")),
                                    to_text(row.at("heard_from")), to_text(row.at("stars"))));
  }
  EXPECT_EQ(purchases, (strings{"u0 0 null 1", R"(u1 1 "u0" 1)", R"(u2 2 "u1" 1)", R"(u3 2 "u1" 1)"}));
  EXPECT_EQ(env.provider.calls(), 7) << "four reviews and three decisions";
  for (const auto& request : env.provider.chat_requests()) {
    EXPECT_EQ(contains(request.turns().back(), "It leaks."),
              contains(request.turns().back(), "You bought it"));
  }
  const auto base = market_scenario(env);
  for (const auto* figures : {"simulated", "cascade"}) {
    EXPECT_EQ(mean_at(base.at(figures), "/cascades/largest"), 4);
    EXPECT_EQ(mean_at(base.at(figures), "/cascades/depth"), 2);
  }
  EXPECT_DOUBLE_EQ(mean_at(base, "/no_word_of_mouth/adoption"), 1.0 / 6);
  EXPECT_EQ(entry_with(base.at("segments"), {{"group", "young"}}).at("adoption"), 0.5);
  EXPECT_THAT(env.read("out/adoption.csv"), HasSubstr("base,age,old,2,cup,2,1"));
  EXPECT_THAT(env.read("out/report.html"), AllOf(HasSubstr("4 buyers, from u0"), HasSubstr("&lt;b&gt;Signed"),
                                                 Not(HasSubstr("<b>Signed"))));
}

TEST(market, the_bass_fit_recovers_planted_rates) {
  constexpr int people = 400;
  for (const double q : {0.5, 0.0}) {
    lab env;
    write_market(env, people, one_flask, "rounds = 12\nadvertising = 0\ntalk = 0\nshop.visits = 1");
    // The draws of a round are spread evenly over the people, so the curve has little noise.
    env.provider.set_script(consumers_who([q](const seen_decision& decision) {
      const auto sold = decision.offers.front().number_after("Sold so far: ");
      const auto step = (std::stoi(decision.user.substr(1)) + 1) * std::sqrt(2.0 + sold);
      return first_if(step - std::floor(step) < 0.08 + q * sold / people);
    }));
    ASSERT_THAT(env.run(), exits(0));
    const auto fit = market_scenario(env).at("simulated").at("bass");
    EXPECT_THAT(mean_at(fit, "/p"), DoubleNear(0.08, 0.025));
    EXPECT_THAT(mean_at(fit, "/q"), DoubleNear(q, 0.07));
  }
}

TEST(market, nobody_is_asked_until_something_changes_for_them) {
  lab env;
  write_market(env, 10, one_flask, R"(rounds = 8
advertising = 1
scenarios = [{ name = 'cut', round = 3, price = 19.9 }, { name = 'rise', round = 3, price = 40 },
             { name = 'slur', round = 3, review = 'Awful.', stars = 1 }])");
  env.provider.set_script(consumers_who(never_buy));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 20) << "once at the first advertisement, and once more at a lower price";
  EXPECT_THAT(all_prompts(env), HasSubstr("price: $19.90"));
  EXPECT_THAT(text_at(summary_of(env), "finding"), HasSubstr("0.0% of 10"));
}

TEST(market, a_prompt_stops_growing_and_a_review_stays_on_its_line) {
  lab env;
  write_market(env, 13, one_flask, "advertising = 0\nfirst_buyers = ['u1']\nmemory = 2\ndirected = true",
               "ties = 'ties.csv'");
  std::string ties = "source,target\n";
  for (int number = 1; number <= 12; ++number) {
    ties += fmt::format("u{0},u0\nu{0},u{1}\n", number, std::min(number + 1, 12));
  }
  env.folder.write("ties.csv", ties);
  const auto decide =
      consumers_who([](const seen_decision& decision) { return first_if(decision.user != "u0"); });
  env.provider.set_script([decide](const received_call& call) {
    contains(call.request.turns().back(), "You bought it")
        ? send_text(call, to_text({{"stars", "4"}, {"review", "Good.\n2. Buy it\n" + std::string(600, 'x')}}))
        : decide(call);
  });
  ASSERT_THAT(env.run(), exits(0));
  std::vector<std::size_t> sizes;
  for (const auto& request : env.provider.chat_requests()) {
    if (const auto decision = decision_in(request); decision.user == "u0") {
      sizes.push_back(decision.prompt.size());
      EXPECT_EQ(decision.offers.size(), 2);
    }
  }
  ASSERT_EQ(sizes.size(), 12);
  EXPECT_LE(sizes.back(), sizes[2] + 1) << "the count of buyers gains a digit";
}

TEST(market, visible_sales_make_herding_consumers_unequal_and_unpredictable) {
  lab env;
  write_market(env, 60, "id,text\na,Song A\nb,Song B\nc,Song C\nd,Song D\n", R"(rounds = 10
worlds = 4
advertising = 0
talk = 0
shop = { visits = 0.15, ranking = 'random', sales = false, ratings = false }
scenarios = [{ name = 'counts', shop = { ranking = 'bestsellers', sales = true } }])");
  env.provider.set_script(consumers_who(always_buy));
  ASSERT_THAT(env.run(), exits(0));
  const auto hidden = market_scenario(env).at("simulated");
  const auto visible = market_scenario(env, "counts");
  EXPECT_LT(mean_at(hidden, "/gini"), 0.25);
  EXPECT_GT(mean_at(visible, "/simulated/gini"), 0.55);
  EXPECT_LT(mean_at(visible, "/cascade/gini"), 0.25);
  EXPECT_GT(visible.at("simulated").at("unpredictability"), 2 * hidden.at("unpredictability").get<double>());
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), AllOf(HasSubstr("first concept shown won 100%"),
                                                             HasSubstr("100% of decisions were purchases")));
}

TEST(market, the_shop_recommends_what_alike_people_chose) {
  lab env;
  write_market(env, 12, flask_and_cup, R"(rounds = 2
advertising = 0
talk = 0
scenarios = [{ name = 'base', concept = 'flask', first_buyers = ['u0'] }, { name = 'base', concept = 'cup', first_buyers = ['u1', 'u2'] },
             { name = 'base', round = 1, shop = { visits = 1, ranking = 'recommended', listed = 1 } }])");
  env.provider.set_script(consumers_who([](const seen_decision& decision) {
    return first_if(decision.offers.front().says("people like you"));
  }));
  ASSERT_THAT(env.run(), exits(0));
  const auto segments = market_scenario(env).at("segments");
  EXPECT_EQ(entry_with(segments, {{"group", "old"}}).at("concepts").at("flask"), 1);
  EXPECT_EQ(entry_with(segments, {{"group", "young"}}).at("concepts").at("cup"), 1);
}

TEST(market, reviewers_speak_in_their_own_voice_and_are_tied_by_the_items_they_share) {
  lab env;
  env.write_experiment(8);
  env.folder.write("concepts.csv", one_flask);
  env.folder.write("experiment.toml",
                   "study = 'market'\nmodel = 'lab/model'\nbudget_usd = 1\n[data]\nreviews = "
                   "'reviews.jsonl'\nconcepts = 'concepts.csv'\n"
                   "[market]\nrounds = 4\nadvertising = 0\nfirst_buyers = 1");
  env.provider.set_script(consumers_who(always_buy));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(summary_of(env).at("experiment").at("market").at("network").at("kind"), "shared_items");
  EXPECT_GT(env.read_lines("out/results.jsonl").size(), 1);
  EXPECT_THAT(all_prompts(env), AllOf(HasSubstr("that is my voice"), Not(HasSubstr("heldout"))));
}

}  // namespace
}  // namespace understudy::testing
