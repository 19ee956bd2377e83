#include "tests/programs/examples.hpp"
#include "tests/programs/panel_setup.hpp"
#include "tests/provider/quirks.hpp"

namespace understudy::testing {
namespace {

constexpr std::string_view open_question = R"(
[[panel.questions]]
id = 'why'
text = 'Why?'
type = 'text'
)";

/// Open answers have from 5 to 60 words.
std::string reply_of_any_length(const chat_request& request) {
  const auto number = seeded_number(0, {request.digest()});
  if (contains(request.turns().back(), "Why?")) {
    return join(strings(5 + number % 56, "word"), " ");
  }
  return to_text({{"answer", std::to_string(1 + number % 5)}});
}

std::string screener(std::string_view points_out) {
  return fmt::format(
      "[[panel.questions]]\nid = 'uses'\ntext = 'Tea?'\ntype = 'scale'\nask = 'before'\nscreen_out = {}\n",
      points_out);
}

void write_survey(lab& env, std::size_t people, std::string_view first_question = "") {
  write_panel_experiment(env, people,
                         fmt::format("[panel]\nthemes = false\nbaseline = 0\n{}{}{}", first_question,
                                     intent_question, open_question));
  env.provider.set_script(
      [](const received_call& call) { send_text(call, reply_of_any_length(call.request)); });
}

json pilot(const lab& env, std::size_t people, const strings& more = {}) {
  strings arguments{"estimate", "--pilot", std::to_string(people)};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return env.query(arguments);
}

/// Runs the experiment, and returns the estimate's high cost over its low.
double expect_run_reuses_pilot_and_costs_as_quoted(const lab& env, const json& estimate,
                                                   const strings& more = {}) {
  const auto& bought = estimate.at("pilot");
  EXPECT_NEAR(bought.at("spent_usd"), env.provider.bill_usd(), 1e-9);
  const auto status = env.run(more).document();
  EXPECT_EQ(status.at("state"), "done");
  EXPECT_GE(status.at("calls").at("reused"), bought.at("calls"));
  EXPECT_EQ(env.query({"cache", "prune"}).at("answers_removed"), 0);
  const auto& cost = estimate.at("cost_usd");
  EXPECT_LE(cost.at("low"), status.at("spent_usd")) << estimate << status;
  EXPECT_GE(cost.at("high"), status.at("spent_usd")) << estimate << status;
  return cost.at("high").get<double>() / cost.at("low").get<double>();
}

TEST(pilot, buys_its_people_once_and_quotes_the_rest_closely) {
  lab env;
  write_survey(env, 200);
  const auto plain = env.query({"estimate"}).at("cost_usd");
  EXPECT_GT(plain.at("high"), 5 * plain.at("low").get<double>());

  const auto estimate = pilot(env, 30);
  EXPECT_EQ(env.provider.calls(), 30 * 4);
  EXPECT_EQ(estimate.at("pilot").at("people"), 30);
  EXPECT_EQ(estimate.at("calls"), 170 * 4);
  EXPECT_THAT(env.query({"ls"}), IsEmpty());

  EXPECT_EQ(pilot(env, 30).at("cost_usd"), estimate.at("cost_usd"));
  EXPECT_EQ(env.provider.calls(), 30 * 4);
  const auto larger = pilot(env, 40);
  EXPECT_EQ(env.provider.calls(), 40 * 4);

  EXPECT_LT(expect_run_reuses_pilot_and_costs_as_quoted(env, larger), 1.3);
  EXPECT_EQ(env.provider.calls(), 200 * 4);
  EXPECT_EQ(pilot(env, 30).at("cost_usd").at("high"), 0);
}

TEST(pilot, allows_for_screening_and_for_repairs) {
  lab env;
  write_survey(env, 300, screener("[1]"));
  env.provider.set_script(quirky(reply_of_any_length));
  EXPECT_LT(expect_run_reuses_pilot_and_costs_as_quoted(env, pilot(env, 60)), 2);
  EXPECT_THAT(env.command({"estimate", "--pilot", "60"}).out, HasSubstr("Nothing has to be paid for"));
}

TEST(pilot, carries_the_screeners_rate_to_the_later_waves_of_a_panel_that_may_stop) {
  lab env;
  write_survey(env, 600, screener("[1, 2, 3]"));
  const double whole = pilot(env, 30).at("cost_usd").at("high");
  const auto stopping = pilot(env, 30, {"--set", "panel.stopping={question = 'intent', leader = true}"});
  EXPECT_LT(stopping.at("cost_usd").at("high"), 1.5 * whole);
  EXPECT_LT(stopping.at("pilot").at("calls_left").at("high"), 0.85 * stopping.at("calls").get<double>());
}

TEST(projection, allows_for_those_whom_a_screener_turns_away) {
  lab env;
  env.configure({{"max_in_flight", "4"}});
  write_survey(env, 400, screener("[1, 2, 3, 4]"));
  const auto early = env.run({"--set", "max_calls=400"}).document();
  env.query({"resume", early.at("id"), "--max-calls", "9000"});
  ASSERT_THAT(env.command({"watch", early.at("id")}), exits(0));
  EXPECT_NEAR(early.at("projected_usd"), env.provider.bill_usd(), 0.15 * env.provider.bill_usd());
}

TEST(pilot, prices_only_what_an_earlier_run_has_not_bought) {
  lab env;
  write_survey(env, 150);
  const auto longer = env.read("experiment.toml");
  env.folder.write("experiment.toml", longer.substr(0, longer.find(open_question)));
  ASSERT_THAT(env.run(), exits(0));
  env.folder.write("experiment.toml", longer);

  const auto estimate = pilot(env, 30);
  EXPECT_EQ(estimate.at("pilot").at("calls"), 30 * 2);
  const auto spent = env.run().document().at("spent_usd");
  EXPECT_LT(estimate.at("cost_usd").at("low"), spent);
  EXPECT_GT(estimate.at("cost_usd").at("high"), spent);
}

TEST(pilot, quotes_nothing_once_it_has_bought_all_steps_of_a_run) {
  lab env;
  env.query({"init", "recommend", "."});
  use_scripted_model(env, ".");
  EXPECT_EQ(pilot(env, 30).at("cost_usd").at("high"), 0);
  EXPECT_EQ(env.run().document().at("calls").at("sent"), 0);
}

TEST(pilot, measures_the_rankings_that_need_no_other_users_profile) {
  lab env;
  env.query({"init", "recommend", "."});
  use_scripted_model(env, ".");
  const auto estimate = pilot(env, 2);
  EXPECT_THAT(to_text(estimate.at("notes")), Not(HasSubstr("assumed, not measured")));
  expect_run_reuses_pilot_and_costs_as_quoted(env, estimate);
}

TEST(pilot, buys_whole_focus_groups_and_so_sees_that_later_turns_are_longer) {
  lab env;
  env.query({"init", "focus_group", "."});
  use_scripted_model(env, ".");
  std::string people = "id,age,job,household,about\n";
  for (int number = 0; number < 60; ++number) {
    people += fmt::format("p{0},{1},cook,{2},Person {0}.\n", number, 20 + number, number % 3);
  }
  env.folder.write("people.csv", people);
  env.provider.set_script([](const received_call& call) {
    const auto prompt = call.request.turns().back();
    const auto topics_begun =
        1 + (contains(prompt, "put you off it") ? 1 : 0) + (contains(prompt, "worth its price") ? 1 : 0);
    send_text(call, call.request.body.contains("response_format")
                        ? R"({"answer": "3"})"
                        : join(strings(20UL * topics_begun, "word"), " "));
  });
  const auto estimate = pilot(env, 14);
  // Three groups of six hold that many. Each person answers in private three times, and speaks on three
  // topics in their group and alone.
  EXPECT_EQ(estimate.at("pilot").at("calls"), 18 * (3 + 2 * 3));
  EXPECT_EQ(estimate.at("pilot").at("people"), 18);
  EXPECT_LT(expect_run_reuses_pilot_and_costs_as_quoted(env, estimate), 1.5);
}

TEST(pilot, replays_the_review_histories_of_the_focus_groups_that_it_takes) {
  lab env;
  env.write_experiment(12);
  env.folder.write(
      "experiment.toml",
      "study = 'focus_group'\nmodel = 'lab/model'\nbudget_usd = 9\ndata.reviews = 'reviews.jsonl'\n"
      "[focus_group]\nguide = ['Tea?', 'Coffee?']\ngroup_size = 3\nmethod = 'ccp-g'\nmin_words = 1\n"
      "questions = [{id = 'likes', text = 'Do you like it?', type = 'scale'}]\n");
  env.provider.set_script(answer_in_requested_format);
  const auto estimate = pilot(env, 6);
  EXPECT_EQ(estimate.at("pilot").at("people"), 6);
  // It has bought half of the run, and some retries.
  EXPECT_LE(estimate.at("calls"), estimate.at("reused_calls"));
  expect_run_reuses_pilot_and_costs_as_quoted(env, estimate);
}

TEST(pilot, counts_its_calls_as_the_provider_does_and_max_calls_will) {
  lab env;
  env.query({"init", "recommend", "."});
  use_scripted_model(env, ".");
  const auto estimate = pilot(env, 3);
  // Besides the chat calls, each user's three profiles are embedded together.
  EXPECT_THAT(estimate.at("pilot").at("calls").get<std::size_t>() - env.provider.calls(),
              ::testing::AnyOf(1, 2, 3));
  EXPECT_LE(estimate.at("calls_min"), env.run().document().at("calls").at("sent"));
}

TEST(estimate, finds_the_answers_of_a_paused_run_that_has_no_cache) {
  lab env;
  write_survey(env, 10);
  ASSERT_THAT(env.run({"--set", "cache=false", "--set", "max_calls=30"}), exits(3));
  EXPECT_EQ(env.query({"estimate", "--set", "cache=false"}).at("calls"), 10 * 4 - 30);
}

TEST(estimate, does_not_count_twice_the_calls_that_wait_in_a_batch) {
  lab env;
  env.write_experiment(5, "methods = 'baseline'");
  env.provider.batches().set_rules({.held = true});
  env.run_detached({"--set", "batch=true"});
  wait_until([&] { return env.provider.batches().calls_submitted() == 5; });
  const auto rest = env.query({"estimate", "--set", "batch=true"});
  EXPECT_TRUE(rest.at("continues").is_string());
  EXPECT_EQ(rest.at("calls"), 5);
  EXPECT_EQ(rest.at("calls_used"), 0);
  EXPECT_EQ(rest.at("budget_used_usd"), 0);
}

TEST(estimate, holds_the_cost_against_what_pilots_and_a_paused_run_have_left_of_the_limits) {
  lab env;
  write_survey(env, 200);
  pilot(env, 30);
  EXPECT_NEAR(env.query({"estimate"}).at("budget_used_usd"), env.provider.bill_usd(), 1e-9);

  const strings limited{"estimate", "--set", "max_calls=100"};
  const std::string run = env.run({"--set", "max_calls=100"}).document().at("id");
  env.query({"resume", run, "--max-calls", "600", "--budget", "7"});
  ASSERT_THAT(env.command({"watch", run}), exits(3));
  const auto rest = env.query(limited);
  EXPECT_EQ(rest.at("budget_usd"), 7);
  EXPECT_NEAR(rest.at("budget_used_usd"), env.provider.bill_usd(), 1e-9);
  EXPECT_EQ(rest.at("calls"), 170 * 4 - 600);
  const auto shown = env.command(limited);
  EXPECT_THAT(shown.out, HasSubstr("max_calls of 600, of which 600 are used, will not reach the end"));
  EXPECT_THAT(shown.err, HasSubstr("would continue run " + run));
}

TEST(pilot, samples_each_point_of_a_sweep) {
  lab env;
  write_survey(env, 60);
  const strings sweep{"--set", "sweep.temperature=[0.2, 0.9]"};
  const auto estimate = pilot(env, 20, sweep);
  EXPECT_EQ(env.provider.calls(), 2 * 20 * 4);
  EXPECT_LT(expect_run_reuses_pilot_and_costs_as_quoted(env, estimate, sweep), 1.5);
}

TEST(pilot, asks_at_once_for_a_batch_run_and_quotes_the_batch_price) {
  lab env;
  write_survey(env, 100);
  env.provider.set_batch_script(
      [](const received_call& call) { send_text(call, reply_of_any_length(call.request)); });
  const strings in_batches{"--set", "batch=true"};
  const auto estimate = pilot(env, 30, in_batches);
  EXPECT_EQ(env.provider.batches().calls_submitted(), 0);
  EXPECT_LT(expect_run_reuses_pilot_and_costs_as_quoted(env, estimate, in_batches), 1.5);
}

TEST(pilot, shares_one_budget_with_the_run_across_a_restart) {
  lab env;
  write_survey(env, 200);
  const strings small_budget{"--set", "budget_usd=0.004"};
  EXPECT_THAT(to_text(pilot(env, 100, small_budget).at("notes")), HasSubstr("ended early"));
  EXPECT_GT(env.provider.bill_usd(), 0.002);
  EXPECT_LE(env.provider.bill_usd(), 0.004);
  EXPECT_THAT(env.run({"--set", "budget_usd=0.001"}), exits(2));

  env.query({"daemon", "stop"});
  const auto paused = env.run({"--set", "budget_usd=0.006"});
  EXPECT_THAT(paused, exits(3));
  EXPECT_NEAR(
      paused.document().at("pilot_usd").get<double>() + paused.document().at("spent_usd").get<double>(),
      env.provider.bill_usd(), 1e-9);
  EXPECT_THAT(env.command({"status", paused.document().at("id")}).out, HasSubstr("Its pilot spent"));
  EXPECT_GT(env.provider.bill_usd(), 0.004);
  EXPECT_LE(env.provider.bill_usd(), 0.006);
  EXPECT_THAT(env.command({"estimate", "--pilot", "5"}).err, HasSubstr("would continue run"));
}

TEST(pilot, is_refused_before_any_call_if_it_has_no_budget_or_could_not_be_reused) {
  lab env;
  env.write_experiment(10, all_methods, "");
  for (const auto& [arguments, message] : std::vector<std::pair<strings, std::string>>{
           {{"estimate", "--pilot", "3"}, "budget_usd"},
           {{"estimate", "--pilot", "0"}, "--pilot"},
           {{"estimate", "--pilot", "3", "--set", "budget_usd=1", "--set", "cache=false"},
            "could not reuse"}}) {
    const auto refused = env.command(arguments);
    EXPECT_THAT(refused, exits(2));
    EXPECT_THAT(refused.err, HasSubstr(message));
  }
  EXPECT_EQ(env.provider.calls(), 0);

  env.environment["LAB_KEY"] = "sk-wrong-0123456789";
  const auto failed = env.command({"estimate", "--pilot", "3", "--set", "budget_usd=1"});
  EXPECT_THAT(failed, exits(1));
  EXPECT_THAT(failed.err, AllOf(HasSubstr("The pilot stopped"), HasSubstr("401")));
}

TEST(pilot, stops_paying_for_replies_that_are_all_unusable) {
  lab env;
  env.configure({{"max_in_flight", "2"}});
  write_survey(env, 200);
  env.provider.set_script([](const received_call& call) { send_text(call, ""); });
  const auto estimate = pilot(env, 100);
  EXPECT_THAT(to_text(estimate.at("notes")), HasSubstr("were unusable"));
  EXPECT_LT(env.provider.calls(), 70);
  EXPECT_THAT(env.command({"estimate", "--pilot", "100"}).out,
              HasSubstr("would mostly pay for unusable replies"));
}

TEST(pilot, sends_nothing_more_once_it_is_interrupted) {
  lab env;
  env.configure({{"max_in_flight", "1"}});
  write_survey(env, 200);
  const auto call_gate = hold_after(env, 5);
  const auto client = env.start({"estimate", "--pilot", "100"});
  wait_until([&] { return env.provider.calls() > 5; });
  client->signal(SIGINT);
  EXPECT_THAT(client->finish().err, HasSubstr("keeps what it has bought"));
  wait_until(
      [&] { return contains(env.command({"daemon", "metrics"}).out, "waiting{model=\"lab/model\"} 0"); });
  call_gate->open();
  env.query({"daemon", "stop"});
  EXPECT_EQ(env.provider.calls(), 6);
}

class pilot_of_example : public ::testing::TestWithParam<std::string> {};

TEST_P(pilot_of_example, buys_only_calls_that_the_run_reuses) {
  lab env;
  env.query({"init", GetParam(), "."});
  use_scripted_model(env, ".");
  const auto estimate = pilot(env, 3);
  const auto bought = env.provider.calls();
  EXPECT_GT(bought, 0);
  expect_run_reuses_pilot_and_costs_as_quoted(env, estimate);
  EXPECT_GT(env.provider.calls(), bought);
}

INSTANTIATE_TEST_SUITE_P(each, pilot_of_example, ::testing::ValuesIn(example_studies),
                         [](const auto& study) { return study.param; });

}  // namespace
}  // namespace understudy::testing
