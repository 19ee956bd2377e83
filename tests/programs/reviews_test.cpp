#include "metrics/rouge.hpp"
#include "tests/programs/evolve_setup.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

TEST(reviews_run, all_five_methods_run_over_tls_and_the_account_equals_the_bill) {
  const lab env;
  env.write_experiment(8, all_methods);
  const auto result = env.run({"--calls"});
  ASSERT_THAT(result, exits(0));

  const auto status = result.document();
  EXPECT_EQ(status.at("units"), json::parse(R"({"total": 40, "done": 40, "failed": 0})"));
  EXPECT_EQ(env.provider.calls(), 8 * (4 + 5));
  EXPECT_EQ(status.at("calls").at("sent"), env.provider.calls());
  EXPECT_NEAR(status.at("spent_usd"), env.provider.bill_usd(), rounding);
  EXPECT_EQ(status.at("unconfirmed_usd"), 0);
  EXPECT_EQ(env.read_lines("out/calls.jsonl").size(), env.provider.calls());

  double scp_sum = 0;
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    const double score = row.at("scores").at("rouge-l");
    EXPECT_EQ(score, metrics::rouge_l(text_at(row, "text"), text_at(row, "reference")));
    EXPECT_THAT(text_at(row, "reference"), HasSubstr("heldout" + text_at(row, "user").substr(1)));
    scp_sum += row.at("method") == "scp" ? score : 0;
  }
  const auto scp = summary_of(env).at("conditions").at(1);
  EXPECT_EQ(scp.at("method"), "scp");
  EXPECT_NEAR(scp.at("scores").at("rouge-l").at("mean"), scp_sum / 8, 1e-12);
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("ccp-r-worst"));
  EXPECT_THAT(env.read("out/results.csv"), HasSubstr("user,method,item,text,reference"));
}

TEST(reviews_run, no_prompt_holds_its_users_held_out_review) {
  const lab env;
  env.write_experiment(12, all_methods);
  ASSERT_THAT(env.run({"--calls"}), exits(0));
  for (const auto& call : env.read_lines("out/calls.jsonl")) {
    const auto user = std::string{split(text_at(call, "unit"), '/').front()};
    EXPECT_THAT(to_text(call.at("request")), Not(HasSubstr("heldout" + user.substr(1) + '.')));
  }
}

TEST(reviews_run, running_again_sends_nothing_and_more_methods_or_users_pay_only_for_themselves) {
  const lab env;
  env.write_experiment(10, "methods = ['baseline', 'scp']");
  ASSERT_THAT(env.run({"--set", "reviews.users=6"}), exits(0));
  const auto first = env.read("out/results.jsonl");

  const auto again = env.run({"--set", "reviews.users=6"}).document();
  EXPECT_EQ(env.provider.calls(), 12);
  EXPECT_EQ(again.at("spent_usd"), 0);
  EXPECT_EQ(again.at("calls").at("reused"), 12);
  EXPECT_EQ(env.read("out/results.jsonl"), first);

  const auto bill = env.provider.bill_usd();
  const auto more =
      env.run({"--set", "reviews.users=6", "--set", "reviews.methods=['baseline','scp','ccp-r']"});
  EXPECT_EQ(env.provider.calls(), 18);
  EXPECT_NEAR(more.document().at("spent_usd"), env.provider.bill_usd() - bill, rounding);

  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 26);
}

TEST(reviews_run, another_seed_or_no_cache_asks_afresh) {
  const lab env;
  env.write_experiment(3, "methods = 'scp'");
  for (const auto* change : {"seed=1", "seed=2", "cache=false", "cache=false"}) {
    const auto before = env.provider.calls();
    ASSERT_THAT(env.run({"--set", change}), exits(0));
    EXPECT_EQ(env.provider.calls(), before + 3) << change;
  }
}

TEST(reviews_run, uses_all_eligible_users_when_there_are_too_few_and_says_so) {
  const lab env;
  env.write_experiment(4, "methods = 'baseline'");
  const auto result = env.run({"--set", "reviews.users=200"});
  EXPECT_EQ(result.document().at("units").at("done"), 4);
  EXPECT_THAT(result.err,
              AllOf(HasSubstr("Using 4 users"), HasSubstr("of 200 asked for"), HasSubstr("Left out")));
}

TEST(reviews_run, a_users_template_replaces_the_built_in_one) {
  const lab env;
  env.write_experiment(1, "methods = 'baseline'\n[prompts]\nopening = 'mine.txt'");
  env.folder.write("mine.txt",
                   "\xEF\xBB\xBFWrite of <{{item}}>\r\nafter{{#history}} {{number}}{{/history}}\r\n");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.chat_requests().at(0).turns(), strings{"Write of <item5>\nafter 1 2 3 4 5"});
}

TEST(reviews_run, a_bad_reply_fails_one_unit_until_it_is_retried) {
  lab env;
  env.write_experiment(4, "methods = 'baseline'");
  env.provider.set_script([](const received_call& call) {
    auto reply = default_reply(call.request);
    reply.text = contains(call.request.turns().front(), "Review 2/") ? " " : reply.text;
    call.answer(reply);
  });
  const auto result = env.run();
  ASSERT_THAT(result, exits(4));
  EXPECT_EQ(env.provider.calls(), 3 + 3);
  EXPECT_EQ(result.document().at("calls").at("asked_again"), 2);
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("2 asked again after an unusable reply"));
  EXPECT_EQ(env.read_lines("out/results.jsonl").size(), 3);
  EXPECT_EQ(summary_of(env).at("conditions").at(0).at("failed"), 1);
  const std::string id = result.document().at("id");
  EXPECT_THAT(env.command({"show", id, "--failed"}).out, AllOf(HasSubstr("u2/baseline"), HasSubstr("empty")));

  env.provider.set_script(answer_after(0ms));
  env.query({"resume", id, "--retry-failed"});
  EXPECT_EQ(final_results(env, id), fault_free_results(env));
  EXPECT_EQ(env.provider.calls(), 7);

  EXPECT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 7);
}

TEST(reviews_run, a_models_text_stays_text_everywhere) {
  lab env;
  env.write_experiment(1, "methods = 'baseline'");
  env.provider.set_script(
      [](const received_call& call) { call.answer({"=1+1 <script>alert(1)</script> \x1b[2J"}); });
  const std::string id = env.run().document().at("id");
  EXPECT_THAT(env.read("out/results.csv"), HasSubstr(",\"'=1+1"));
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(HasSubstr("&lt;script&gt;"), Not(HasSubstr("<script>alert"))));
  EXPECT_THAT(env.command({"show", id, "u0"}).out, AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1b"))));
}

TEST(real_model, the_experiment_that_init_writes_runs_with_no_key) {
  lab env;
  env.inherits_environment = true;
  env.query({"init", "reviews", "."});
  ASSERT_THAT(env.run({"--set", "reviews.users=1", "--set", "reviews.history=2", "--set", "max_tokens=24"}),
              exits(0));
  const auto rows = env.read_lines("out/results.jsonl");
  ASSERT_EQ(rows.size(), 2);
  for (const auto& row : rows) {
    EXPECT_GT(split(text_at(row, "text"), ' ').size(), 2) << row;
  }
}

TEST(reviews, a_model_that_pastes_a_strangers_review_scores_what_strangers_do) {
  lab env;
  env.write_experiment(1, "methods = ['scp']\nhistory = 2\nmin_words = 4\nmin_other_reviews = 1");
  std::string rows = "user,item,time,text\n";
  for (int item = 0; item < 3; ++item) {
    rows += fmt::format(
        "me,i{0},{1},this pan {0} is really good\nlong{0},i{0},{1},this pan is rather heavy\n"
        "short{0},i{0},{1},Meh\n",
        item, 1'700'000'000 + item);
  }
  env.folder.write("reviews.jsonl", rows);
  env.provider.set_script([](const received_call& call) { send_text(call, "this pan is rather heavy"); });
  ASSERT_THAT(env.run(), exits(0));
  const auto row = env.read_lines("out/results.jsonl").at(0);
  EXPECT_EQ(row.at("yardsticks").at("rouge-l").at("mean"), row.at("scores").at("rouge-l"));
}

TEST(reviews, a_cut_off_review_is_counted_and_not_scored) {
  lab env;
  env.write_experiment(6);
  env.provider.set_script([](const received_call& call) {
    send_text(call, "Review of", call.request.turns().size() == 1 ? ending::cut_off : ending::complete);
  });
  ASSERT_THAT(env.run(), exits(0));
  const auto summary = summary_of(env);
  EXPECT_TRUE(summary.at("conditions").at(0).at("scores").at("rouge-l").at("mean").is_null());
  EXPECT_EQ(summary.at("conditions").at(1).at("scores").at("rouge-l").at("n"), 6);
  EXPECT_THAT(to_text(summary.at("warnings")),
              AllOf(HasSubstr("baseline gets no score"), HasSubstr("Raise max_tokens")));
}

TEST(reviews, the_yardstick_covers_only_the_people_whose_scores_count) {
  lab env;
  env.write_experiment(2, "methods = ['scp']\nhistory = 2\nmin_words = 4\nmin_other_reviews = 1");
  std::string rows = "user,item,time,text\n";
  for (int item = 0; item < 3; ++item) {
    rows += fmt::format(
        "ann,i{0},{1},this pan {0} is really good\nbob,i{0},{1},alas a dud of kind {0}\n"
        "other{0},i{0},{1},this pan is rather heavy\n",
        item, 1'700'000'000 + item);
  }
  env.folder.write("reviews.jsonl", rows);
  env.provider.set_script([](const received_call& call) {
    send_text(call, "this pan",
              contains(call.request.turns().front(), "alas") ? ending::cut_off : ending::complete);
  });
  ASSERT_THAT(env.run(), exits(0));
  const auto ann = entry_with(env.read_lines("out/results.jsonl"), {{"user", "ann"}});
  EXPECT_EQ(summary_of(env).at("yardsticks").at("rouge-l").at("mean"),
            ann.at("yardsticks").at("rouge-l").at("mean"));
}

TEST(reviews, the_english_sentiment_model_is_not_used_for_another_language) {
  const lab env;
  env.write_experiment(6, "tasks = ['sentiment']", "budget_usd = 1\nlanguage = 'ja'");
  EXPECT_THAT(env.command({"estimate", "experiment.toml"}).err,
              HasSubstr("one that reads Japanese as sentiment_model"));
}

}  // namespace
}  // namespace understudy::testing
