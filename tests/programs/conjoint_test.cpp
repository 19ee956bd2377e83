#include "tests/programs/binary_files.hpp"
#include "tests/programs/conjoint_setup.hpp"

namespace understudy::testing {
namespace {

constexpr std::string_view egg_products = R"(
products = [
  { name = 'Ours', size = 'medium', feed = 'grain', price = 3.5 },
  { name = '=Rival', size = 'small', feed = 'organic', price = 3 },
]
)";

void expect_tastes(const json& fit, const egg_tastes& tastes) {
  for (const auto& [entry, truth] : {std::pair{utility_in(fit, "size", "medium"), tastes.medium},
                                     {utility_in(fit, "size", "large"), tastes.large},
                                     {utility_in(fit, "feed", "organic"), tastes.organic},
                                     {utility_in(fit, "price"), tastes.dollar},
                                     {utility_in(fit, "none", "None of these"), tastes.nothing}}) {
    EXPECT_NEAR(entry.at("utility"), truth, 3 * entry.at("se").get<double>()) << entry;
    EXPECT_LT(entry.at("se"), 0.4) << entry;
  }
}

double mean_planted_share(const std::string& product, const std::string& rival) {
  double share = 0;
  for (const auto& tastes : {young_tastes, old_tastes}) {
    const auto odds = std::exp(tastes.utility_of(product));
    share += odds / (odds + std::exp(tastes.utility_of(rival)) + std::exp(tastes.nothing)) / 2;
  }
  return share;
}

void expect_market(const lab& env, const json& market) {
  const auto ours = market.at("products").at(0);
  EXPECT_NEAR(ours.at("share"), mean_planted_share("medium price: 3.5", "organic price: 3"), 0.05);
  EXPECT_GT(ours.at("price_curve").front().at("share"), ours.at("price_curve").back().at("share"));
  EXPECT_GE(market.at("best_share").at("share"), ours.at("share"));
  EXPECT_EQ(market.at("best_share").at("levels").at("price"), 3.5);

  const auto sheet = read_workbook(env.folder / "out/simulator.xlsx").at("Simulator");
  EXPECT_EQ(sheet.at("rows").at(5).at(2), "=Rival");
  EXPECT_FALSE(sheet.at("formulas").contains("C6"));
  EXPECT_THAT(text_at(sheet.at("formulas"), "B8"), HasSubstr("SUMPRODUCT(People!"));
  EXPECT_NEAR(sheet.at("rows").at(7).at(1), ours.at("share"), 1e-9);
  EXPECT_THAT(text_at(sheet.at("formulas"), "B5"), HasSubstr("ISNUMBER(B11),B11>=2,B11<=5"));
  EXPECT_NEAR(sheet.at("rows").at(11).at(1), 3.5 * ours.at("share").get<double>(), 1e-9);
  EXPECT_NEAR(sheet.at("rows").at(13).at(1), ours.at("price_curve").front().at("share"), 1e-9);
}

TEST(conjoint, recovers_two_planted_segments_and_simulates_their_market) {
  lab env;
  write_conjoint(env, 120,
                 "none = true\nformats.price = '${}'\nprohibited = [{ size = 'large', price = 2 }]" +
                     std::string{egg_products});
  env.provider.set_script(choosers_with(young_tastes, old_tastes));
  EXPECT_THAT(to_text(env.query({"estimate", "experiment.toml"})), HasSubstr("1200"));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 1200);
  const auto prompts = all_prompts(env);
  EXPECT_THAT(prompts, AllOf(HasSubstr("prices were drawn at random"), HasSubstr("price: from $2 to $5"),
                             HasSubstr("size: large; price: $3"), HasSubstr("4. None of these")));
  EXPECT_FALSE(RE2::PartialMatch(prompts, R"(size: large; price: \$2)"));

  const auto fit = conjoint_of(env, "simulated");
  const auto by_age = entry_with(fit.at("segments"), {{"column", "age"}});
  expect_tastes(entry_with(by_age.at("groups"), {{"group", "young"}}), young_tastes);
  expect_tastes(entry_with(by_age.at("groups"), {{"group", "old"}}), old_tastes);
  EXPECT_LT(by_age.at("p_two_sided"), 0.001);
  EXPECT_GT(entry_with(fit.at("segments"), {{"column", "town"}}).at("p_two_sided"), 0.05);
  const auto worth = entry_with(
      entry_with(by_age.at("groups"), {{"group", "young"}}).at("willingness_to_pay"), {{"level", "organic"}});
  EXPECT_NEAR(worth.at("amount"), 1.5 / 0.9, 0.5);

  const auto holdout = fit.at("individual").at("holdout");
  EXPECT_EQ(holdout.at("choices"), 240);
  EXPECT_NEAR(holdout.at("pooled").at("chance"), 0.25, 1e-9);
  EXPECT_GT(holdout.at("individual").at("share"), holdout.at("pooled").at("share").get<double>() + 0.05);
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), Not(HasSubstr("position")));
  expect_market(env, fit.at("market"));

  // Other products cost no call, and the exported choices are a valid file of real ones.
  const auto individuals = env.read("out/utilities.csv");
  ASSERT_THAT(env.run({"--set", "conjoint.products=[{size='large',feed='grain',price=4}]"}), exits(0));
  EXPECT_EQ(env.read("out/utilities.csv"), individuals);
  EXPECT_EQ(
      conjoint_of(env, "simulated").at("market").at("products").at(0).at("price_curve").front().at("price"),
      3)
      << "2 is prohibited";
  EXPECT_THAT(env.command({"run", "experiment.toml"}).out, HasSubstr("Tastes"));
  env.folder.write("again.csv", env.read("out/choices.csv"));
  env.folder.write("experiment.toml",
                   "study = 'conjoint'\ndata.human_choices = 'again.csv'\nconjoint.individual = false");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_NEAR(conjoint_of(env, "human").at("log_likelihood"), fit.at("log_likelihood"), 1e-6);
  EXPECT_EQ(conjoint_of(env, "simulated"), nullptr);
  EXPECT_EQ(env.provider.calls(), 1200);
}

TEST(conjoint, finds_nothing_in_a_model_that_takes_the_first_option_and_counts_what_is_missing) {
  lab env;
  write_conjoint(env, 40, "tasks = 6\nnone = true" + std::string{egg_products});
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    const auto kind = seeded_number(0, {turns.at(0), turns.at(1)}) % 20;
    const strings replies{"I'm sorry, but as an AI I cannot help with that.",
                          "Hard to say, they all look fine."};
    send_text(call, kind < 2 ? replies[kind] : R"({"answer": "1"})");
  });
  ASSERT_THAT(env.run(), exits(0));
  const auto fit = conjoint_of(env, "simulated");
  EXPECT_THAT(text_at(summary_of(env), "finding"), HasSubstr("no preference that can be told from chance"));
  EXPECT_EQ(fit.at("willingness_to_pay"), nullptr);
  EXPECT_EQ(fit.at("willingness_to_pay_refused"), "A higher price does not clearly lower demand.");
  EXPECT_EQ(fit.at("market").at("best_share"), nullptr);
  EXPECT_THAT(to_text(summary_of(env).at("warnings")),
              AllOf(HasSubstr("buying nothing is understated"), Not(HasSubstr("ever chose"))));
  EXPECT_EQ(fit.at("positions").at(0).at("share"), 1);
  const auto missing = std::ranges::count_if(env.read_lines("out/results.jsonl"),
                                             [](const json& row) { return row.at("answer").is_null(); });
  EXPECT_GT(missing, 10);
  EXPECT_EQ(fit.at("tasks"), 240 - missing);
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(HasSubstr("favours position 1"),
                    HasSubstr(fmt::format("no usable answer to {} of 240 tasks", missing))));
}

TEST(conjoint, the_best_product_keeps_its_brand_and_says_when_its_price_is_the_highest_tested) {
  lab env;
  write_conjoint(
      env, 30,
      "individual = false\nproducts = [{brand = 'small', feed = 'grain', price = 2}, {brand = 'large', feed "
      "= 'grain', price = 3}]",
      "",
      "[conjoint.attributes]\nbrand = ['small', 'large']\nfeed = ['grain', 'organic']\nprice = [2, 2.5, 3]");
  const egg_tastes tastes{.large = 1, .organic = 3, .dollar = -1};
  env.provider.set_script(choosers_with(tastes, tastes));
  const auto best = [&](const char* name) { return conjoint_of(env, "simulated").at("market").at(name); };
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(best("best_revenue").at("levels"), (json{{"brand", "small"}, {"feed", "organic"}, {"price", 3}}));
  EXPECT_EQ(best("best_price").at("levels").at("feed"), "grain");
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("price: 3 (highest tested); feed: organic"));
  ASSERT_THAT(env.run({"--set", "conjoint.fixed=[]"}), exits(0));
  EXPECT_EQ(best("best_share").at("levels").at("brand"), "large");
}

TEST(conjoint, recommends_no_price_from_choices_that_cannot_support_one) {
  for (const auto& [reply, percent, message] :
       {std::tuple{R"({"answer": "1"})", 45U, "No price is recommended"},
        {R"({"answer": "4"})", 100U, "everybody always chose to buy nothing"},
        {"Hard to say.", 80U, "There is no finding"}}) {
    lab env;
    write_conjoint(env, 30, "none = true\nindividual = false" + std::string{egg_products});
    env.provider.set_script([text = reply, share = percent](const received_call& call) {
      const auto turns = call.request.turns();
      const egg_tastes tastes{1, 2, 1, -1.5, -6};
      seeded_number(0, {turns.at(0), turns.at(1)}) % 100 < share ? send_text(call, text)
                                                                 : choosers_with(tastes, tastes)(call);
    });
    env.run();
    EXPECT_THAT(env.read("out/report.html"), HasSubstr(message));
    EXPECT_EQ(conjoint_of(env, "simulated").at("market").at("best_revenue"), nullptr);
    EXPECT_EQ(conjoint_of(env, "simulated").at("market").at("best_price"), nullptr);
  }
}

TEST(conjoint, a_model_that_always_takes_the_cheapest_gets_a_warning_and_no_willingness_to_pay) {
  lab env;
  write_conjoint(env, 12, "tasks = 4");
  env.provider.set_script(choosers_with({.dollar = -50}, {.dollar = -50}));
  const auto run = env.run();
  ASSERT_THAT(run, exits(0));
  EXPECT_EQ(conjoint_of(env, "simulated").at("separated"), true);
  EXPECT_EQ(conjoint_of(env, "simulated").at("willingness_to_pay"), nullptr);
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("always wins or always loses"));

  env.provider.set_script([](const received_call& call) { send_text(call, "It was cheap."); });
  const auto id = text_at(run.document(), "id");
  EXPECT_THAT(chat_with(env, {id, "--as", "u3"}, "Why?\n").out, HasSubstr("It was cheap."));
  EXPECT_THAT(env.provider.chat_requests().back().turns().front(),
              AllOf(HasSubstr("flat: 3"), HasSubstr("You chose: feed: ")));
  EXPECT_THAT(chat_with(env, {id}, "Why?\n").err, HasSubstr("--as u"));
}

TEST(conjoint, only_what_has_no_finite_estimate_is_refused) {
  lab env;
  const std::string attributes =
      "[conjoint.attributes]\nsize = ['small', 'medium', 'large']\nprice = ['$2', '$3', '$4']";
  const std::string settings = "tasks = 5\nnone = true\nindividual = false\nsegments = ['town']\n";
  write_conjoint(env, 40,
                 settings +
                     "products = [{size = 'small', price = 2.5}, {size = 'small', price = 3}]\n"
                     "prohibited = [{size = 'large', price = 2}]",
                 "", attributes);
  const egg_tastes tastes{.medium = -50, .large = 1.5, .dollar = -1, .nothing = -100};
  env.provider.set_script(choosers_with(tastes, tastes));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(all_prompts(env), HasSubstr("price: from $2 to $4"));
  const auto fit = conjoint_of(env, "simulated");
  EXPECT_EQ(fit.at("unbounded"), json::array({"size: medium", "buying nothing"}));
  EXPECT_EQ(entry_with(fit.at("willingness_to_pay"), {{"level", "medium"}}).at("amount"), nullptr);
  EXPECT_NEAR(entry_with(fit.at("willingness_to_pay"), {{"level", "large"}}).at("amount"), 1.5, 0.6);
  EXPECT_EQ(fit.at("market").at("best_revenue").at("levels").at("size"), "large");
  EXPECT_EQ(fit.at("market").at("best_share").at("levels").at("size"), "small") << "large is prohibited";
  EXPECT_GT(fit.at("segments").at(0).at("p_two_sided"), 0.01);
  EXPECT_EQ(fit.at("segments").at(0).at("groups").at(0).at("separated"), true);
  EXPECT_THAT(env.read("out/report.html"), AllOf(HasSubstr("their size: size: medium; buying nothing."),
                                                 HasSubstr("(no finite estimate)")));

  write_conjoint(env, 40, settings + "prohibited = [{size = 'large', price = 3}]", "", attributes);
  env.provider.set_script(choosers_with({0.5, 2, 0, -1, -100}, {0.5, 2, 0, -1, -100}));
  ASSERT_THAT(env.run({"--set", "conjoint.product='Eggs'"}), exits(0));
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), HasSubstr("ever chose to buy nothing"));
  const auto rows = read_workbook(env.folder / "out/simulator.xlsx").at("Simulator").at("rows");
  EXPECT_FALSE(rows.at(8).at(1) == "large" && rows.at(9).at(1) == 3);
}

TEST(conjoint, a_respondent_with_no_answer_fails_and_a_retry_fits_everybody_again) {
  lab env;
  write_conjoint(env, 30, "tasks = 2");
  env.provider.set_script([](const received_call& call) {
    contains(call.request.turns().front(), "flat: 7\n") ? send_text(call, "Who knows?")
                                                        : choosers_with(young_tastes, old_tastes)(call);
  });
  const auto run = env.run();
  ASSERT_THAT(run, exits(4));
  EXPECT_THAT(env.read("out/utilities.csv"), AllOf(HasSubstr(",u6,"), Not(HasSubstr(",u7,"))));
  EXPECT_THAT(to_text(summary_of(env).at("warnings")), HasSubstr("no usable answer to 2 of 60 tasks"));
  env.provider.set_script(choosers_with(young_tastes, old_tastes));
  env.query({"resume", run.document().at("id"), "--retry-failed"});
  final_results(env, run.document().at("id"));
  EXPECT_THAT(env.read("out/utilities.csv"), HasSubstr(",u7,"));
}

TEST(conjoint, a_maxdiff_recovers_the_order_of_its_items) {
  lab env;
  write_conjoint(env, 30, "tasks = 5\nitems = ['item 3', 'item 1', 'item 5', 'item 2', 'item 6', 'item 4']",
                 "", "");
  env.provider.set_script([](const received_call& call) {
    const auto seen = questions_in(call.request).at("answer");
    std::vector<double> odds;
    odds.reserve(seen.options.size());
    for (const auto& [label, text] : seen.options) {
      odds.push_back(std::exp((seen.is("least") ? -1 : 1) * (text.back() - '0')));
    }
    send_text(call, seen.options.at(seeded_rng{0, {seen.conversation}}.by_weight(odds)).first);
  });
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 300);
  EXPECT_THAT(env.read("out/report.html"), Not(HasSubstr("on price")));
  const auto fit = conjoint_of(env, "simulated");
  for (int item = 1; item <= 6; ++item) {
    const auto entry = utility_in(fit, "item", fmt::format("item {}", item));
    EXPECT_NEAR(entry.at("utility"), item - 3, 3 * entry.at("se").get<double>()) << entry;
  }
  EXPECT_GT(entry_with(fit.at("scores"), {{"item", "item 6"}}).at("score"), 0.5);

  env.folder.write("again.csv", env.read("out/choices.csv"));
  env.folder.write(
      "experiment.toml",
      "study = 'conjoint'\ndata.human_choices = 'again.csv'\n[conjoint]\nmaxdiff = true\nindividual = false");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_NEAR(conjoint_of(env, "human").at("log_likelihood"), fit.at("log_likelihood"), 1e-6);
}

TEST(conjoint, real_choices_correct_a_good_model_and_are_not_moved_by_a_biased_one) {
  for (const bool is_good : {true, false}) {
    lab env;
    write_conjoint(env, 160, "individual = false", "human_choices = 'real.csv'");
    write_real_choices(env, 40, 6);
    const egg_tastes biased{3, 3, -2, 0.3};
    env.provider.set_script(is_good ? choosers_with(young_tastes, old_tastes)
                                    : choosers_with(biased, biased));
    ASSERT_THAT(env.run(), exits(0));
    EXPECT_EQ(conjoint_of(env, "simulated").at("respondents"), 160);
    EXPECT_EQ(conjoint_of(env, "human").at("respondents"), 40);
    const auto real = utility_in(conjoint_of(env, "human"), "size", "large");
    const auto corrected = utility_in(conjoint_of(env, "corrected"), "size", "large");
    EXPECT_NEAR(corrected.at("utility"), real.at("utility"), 2 * real.at("se").get<double>());
    EXPECT_LT(corrected.at("se"), (is_good ? 0.9 : 1.03) * real.at("se").get<double>());
    EXPECT_EQ(utility_in(conjoint_of(env, "simulated"), "size", "large").at("utility") > 2, !is_good);
    const auto agreement = conjoint_of(env, "agreement");
    EXPECT_EQ(agreement.at("respondents"), 40);
    EXPECT_EQ(agreement.at("model").at("share") > 0.45, is_good);
    EXPECT_THAT(env.read("out/report.html"),
                AllOf(HasSubstr("Corrected"), HasSubstr("Real people"), HasSubstr("Simulated")));
  }
}

TEST(conjoint, without_the_real_peoples_ids_the_model_does_their_tasks_and_corrects_nothing) {
  lab env;
  env.provider.set_script(choosers_with(young_tastes, old_tastes));
  write_conjoint(env, 25, "individual = false", "human_choices = 'real.csv'");
  write_real_choices(env, 20, 3, "other");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(to_text(summary_of(env).at("notes")), HasSubstr("0 have the id of a real one"));
  EXPECT_EQ(conjoint_of(env, "corrected").at("uses_model"), false);
  EXPECT_EQ(conjoint_of(env, "corrected").at("utilities"), conjoint_of(env, "human").at("utilities"));
  EXPECT_EQ(conjoint_of(env, "agreement"), nullptr);

  env.folder.write("experiment.toml",
                   "study = 'conjoint'\nmodel = 'lab/model'\nbudget_usd = 1\n"
                   "data.human_choices = 'real.csv'\nconjoint.individual = false");
  EXPECT_THAT(env.run().err, HasSubstr(R"(attributes = { "size" = [], "feed" = [], "price" = [] })"));
  env.folder.write("experiment.toml",
                   env.read("experiment.toml") + "\nconjoint.attributes = { size = [], price = [] }");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 75 + 60);
  EXPECT_THAT(to_text(json(env.provider.chat_requests().back().turns())), Not(HasSubstr("feed:")));
  EXPECT_THAT(env.provider.chat_requests().back().turns().front(), Not(HasSubstr("as this person")));
  EXPECT_EQ(conjoint_of(env, "agreement").at("respondents"), 20);
  EXPECT_THAT(env.command({"run", "experiment.toml"}).out, HasSubstr("Chance"));
}

TEST(conjoint, takes_the_users_own_design) {
  lab env;
  env.provider.set_script(choosers_with(young_tastes, old_tastes));
  env.folder.write("design.csv", "task,size,price\n1,small,$2.50\n1,large,$4\n2,large,$2.50\n2,small,$3\n");
  write_conjoint(env, 20, "none = 'Neither'\nindividual = false", "design = 'design.csv'", "");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 40);
  EXPECT_THAT(all_prompts(env),
              AllOf(HasSubstr("1. size: small; price: $2.50\n2. size: large; price: $4\n3. Neither"),
                    HasSubstr("1. size: large; price: $4\n2. size: small; price: $2.50\n3. Neither")));
}

}  // namespace
}  // namespace understudy::testing
