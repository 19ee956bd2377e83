#include <re2/re2.h>

#include <cmath>

#include "tests/programs/panel_setup.hpp"

// A panel that stops early, with a planted leader and with none.
namespace understudy::testing {
namespace {

constexpr std::string_view leader_stop = "question = 'intent'\nleader = true\nmin_size = 30\n";
constexpr std::string_view drinker_screener = R"(
[[panel.questions]]
id = 'drinks'
text = 'Do you drink tea?'
type = 'choice'
options = ['Yes', 'No']
ask = 'before'
screen_out = ['No']
)";

/// Each concept's text says how good it is, as the mean rating that the scripted model gives it.
void write_stopping_panel(const lab& env, std::size_t people, const std::vector<double>& means,
                          std::string_view stop, std::string_view panel = "",
                          std::string_view questions = intent_question) {
  write_panel_experiment(
      env, 0, fmt::format("[panel]\nshow = ['seat']\n{}\n[panel.stopping]\n{}\n{}", panel, stop, questions));
  std::string rows = "id,seat,age,weight\n";
  for (std::size_t seat = 0; seat < people; ++seat) {
    rows += fmt::format("u{0},{0},{1},{2}\n", seat, seat % 4 == 0 ? "old" : "young", seat % 4 == 0 ? 2 : 1);
  }
  env.folder.write("people.csv", rows);
  std::string concepts = "id,text\n";
  for (char id = 'a'; const auto mean : means) {
    concepts += fmt::format("{0},Cup {0} is worth {1:.2f} stars.\n", id++, mean);
  }
  env.folder.write("concepts.csv", concepts);
}

/// A third of the people drink no tea. A rating is its concept's mean, with noise of about a point.
void send_planted_rating(const received_call& call) {
  const auto turns = call.request.turns();
  const auto conversation = join(turns, "\n");
  int seat = 0;
  RE2::PartialMatch(conversation, R"(seat: (\d+))", &seat);
  std::string id;
  double mean = 0;
  RE2::PartialMatch(conversation, R"(Cup (\w) is worth ([\d.]+) stars)", &id, &mean);
  if (contains(turns.back(), "Would you buy it?")) {
    const auto noise = static_cast<double>(seeded_number(seat, {id}) % 1000) / 500 - 1;
    send_text(call, std::to_string(std::lround(mean + noise)));
  } else if (contains(turns.back(), "Which would you buy?")) {
    send_text(call, option_number(seat % 3 == 0 ? "Cup a" : "Cup b", turns.back()));
  } else {
    send_text(call, option_number(seat % 3 == 0 ? "No" : "Yes", turns.back()));
  }
}

class panel_stopping : public ::testing::Test {
protected:
  panel_stopping() { env.provider.set_script(send_planted_rating); }

  json stopping() const { return summary_of(env).at("stopping"); }
  json figure_of(std::string_view id) const {
    return entry_with(stopping().at("figures"), {{"concept", id}});
  }
  void expect_nobody_missing() const {
    const auto summary = summary_of(env);
    EXPECT_THAT(summary.at("warnings"), IsEmpty());
    for (const auto& question : summary.at("questions")) {
      EXPECT_THAT(question.at("dispositions"), IsEmpty());
    }
  }

  lab env;
};

TEST_F(panel_stopping, a_planted_leader_ends_the_panel_and_a_later_whole_run_reuses_every_answer) {
  write_stopping_panel(env, 200, {3.5, 4, 2}, leader_stop);
  const auto run = env.run();
  ASSERT_THAT(run, exits(0));
  const auto stop = stopping();
  const std::size_t people = stop.at("respondents");
  const std::size_t dropped_at = figure_of("c").at("ruled_out_at");
  EXPECT_EQ(stop.at("reason"), "leader");
  EXPECT_EQ(stop.at("leader"), "b");
  EXPECT_LT(dropped_at, people);
  EXPECT_LT(people, 200);
  EXPECT_EQ(env.provider.calls(), 2 * people + dropped_at);
  EXPECT_NEAR(stop.at("saved"), 1 - static_cast<double>(env.provider.calls()) / 600, rounding);
  EXPECT_EQ(run.document().at("state"), "done");
  EXPECT_LT(run.document().at("units").at("done"), run.document().at("units").at("total"));
  EXPECT_EQ(summary_of(env).at("fieldwork").at("invited"), people);
  expect_nobody_missing();

  const auto intent = question_summary(env, "intent");
  for (const auto& result : intent.at("results")) {
    const auto figure = figure_of(text_at(result, "concept"));
    EXPECT_EQ(result.at("n"), figure.at("n"));
    EXPECT_NEAR(result.at("mean"), figure.at("value"), 1e-9);
    EXPECT_NEAR(result.at("ci95").at(0), figure.at("ci95").at(0), 1e-6);
  }
  const auto against_dropped = entry_with(intent.at("comparisons"), {{"concept", "b"}, {"against", "c"}});
  EXPECT_EQ(against_dropped.at("n"), dropped_at);
  EXPECT_EQ(against_dropped.at("significant"), true);
  EXPECT_LT(against_dropped.at("ci95").at(0), 2);
  EXPECT_GT(against_dropped.at("ci95").at(1), 2);
  EXPECT_THAT(
      env.read("out/report.html"),
      AllOf(HasSubstr("b leads on"), HasSubstr("that lead is clear"), HasSubstr("It dropped 1 concept"),
            HasSubstr(fmt::format("stopped after {} of up to 200 respondents", people)),
            HasSubstr("not its error against real people")));

  write_panel_experiment(env, 0, "[panel]\nshow = ['seat']\n" + std::string{intent_question});
  const auto whole_experiment = env.read("experiment.toml");
  write_stopping_panel(env, 200, {3.5, 4, 2}, leader_stop);
  env.folder.write("experiment.toml", whole_experiment);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 600);
  EXPECT_FALSE(summary_of(env).contains("stopping"));
}

TEST_F(panel_stopping, a_tie_goes_through_the_whole_sample_unless_a_margin_ends_it) {
  write_stopping_panel(env, 150, {3, 3}, leader_stop);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(stopping().at("reason"), "whole_sample");
  EXPECT_EQ(stopping().at("saved"), 0);
  EXPECT_EQ(question_summary(env, "intent").at("comparisons").at(0).at("significant"), false);
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("all 150 respondents with no clear leader"));

  write_stopping_panel(env, 150, {3, 3}, std::string{leader_stop} + "margin = 0.4");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(stopping().at("reason"), "margin");
  EXPECT_TRUE(stopping().at("leader").is_null());
  EXPECT_LE(stopping().at("margin"), 0.4);
  EXPECT_LT(stopping().at("respondents"), 150);
  EXPECT_EQ(env.provider.calls(), 300);
}

TEST_F(panel_stopping, results_are_the_same_at_any_concurrency_in_batches_and_across_a_kill) {
  const auto questions = std::string{drinker_screener} + std::string{intent_question};
  write_stopping_panel(env, 400, {3.2, 4, 2}, leader_stop, "weights = 'weight'", questions);
  ASSERT_THAT(env.run(), exits(0));
  ASSERT_LT(figure_of("c").at("ruled_out_at"), stopping().at("respondents"));
  for (const bool in_batches : {false, true}) {
    lab other;
    other.configure({{"max_in_flight", "2"}, {"api", "'openai'"}});
    other.provider.set_script(send_planted_rating);
    other.provider.set_batch_script(send_planted_rating);
    write_stopping_panel(other, 400, {3.2, 4, 2}, leader_stop, "weights = 'weight'", questions);
    auto daemon = other.start_daemon();
    const auto id = other.run_detached({"--set", fmt::format("batch={}", in_batches)});
    wait_until([&] { return other.provider.calls() + other.provider.batches().calls_submitted() > 130; });
    daemon->kill();
    daemon = other.start_daemon();
    EXPECT_EQ(final_results(other, id), env.read("out/results.jsonl"));
    EXPECT_EQ(summary_of(other).at("stopping"), stopping());
  }
}

TEST_F(panel_stopping, only_those_who_were_asked_and_did_not_answer_are_missing) {
  env.provider.set_script([](const received_call& call) {
    const bool refuses = RE2::PartialMatch(join(call.request.turns(), "\n"), R"(seat: \d*7\b)") &&
                         contains(call.request.turns().back(), "Would you buy it?");
    refuses ? send_text(call, "I'd rather not answer that.") : send_planted_rating(call);
  });
  constexpr std::string_view first_question =
      "[[panel.questions]]\nid = 'hot'\ntext = 'Hot?'\ntype = 'choice'\noptions = ['Yes', 'No']\n";
  for (const auto* cells : {"", "concepts_per_person = 1"}) {
    for (const auto screener : {std::string_view{}, drinker_screener}) {
      SCOPED_TRACE(fmt::format("{} {}", cells, screener));
      write_stopping_panel(env, 1500, {3.5, 4.4, 1.6}, leader_stop, cells,
                           fmt::format("{}{}{}", screener, first_question, intent_question));
      ASSERT_THAT(env.run(), exits(0));
      EXPECT_EQ(stopping().at("leader"), "b");
      EXPECT_LT(figure_of("c").at("ruled_out_at"), stopping().at("respondents"));
      std::size_t unanswered = 0;
      const auto intent = question_summary(env, "intent");
      for (const auto& each : intent.at("dispositions")) {
        unanswered += each.at("asked").get<std::size_t>() - each.at("answered").get<std::size_t>();
      }
      EXPECT_GT(unanswered, 0);
      EXPECT_EQ(unanswered, env.read_lines("out/missing.jsonl").size());
      EXPECT_THAT(question_summary(env, "hot").at("dispositions"), IsEmpty());
      const auto fieldwork = summary_of(env).at("fieldwork");
      EXPECT_EQ(fieldwork.at("invited"),
                fieldwork.at("qualified").get<int>() + fieldwork.at("screened_out").get<int>());
    }
  }
}

TEST_F(panel_stopping, the_lowest_top_two_share_can_win) {
  write_stopping_panel(env, 300, {4, 2}, std::string{leader_stop} + "measure = 'top_two'\nbest = 'lowest'");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(stopping().at("leader"), "b");
  EXPECT_EQ(figure_of("b").at("value"), 0);
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("b is lowest on"));
}

TEST_F(panel_stopping, a_choice_among_recalled_concepts_stops_without_dropping_any) {
  write_stopping_panel(env, 300, {3, 3, 3}, "question = 'pick'\nleader = true\nmin_size = 20", "",
                       std::string{intent_question} +
                           "[[panel.questions]]\nid = 'pick'\ntext = 'Which would you buy?'\ntype = "
                           "'choice'\noptions = 'concepts'\nask = 'after'\n");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(stopping().at("leader"), "b");
  EXPECT_LT(figure_of("c").at("ruled_out_at"), stopping().at("respondents"));
  EXPECT_EQ(env.provider.calls(), 4 * stopping().at("respondents").get<std::size_t>());
  expect_nobody_missing();
}

TEST_F(panel_stopping, a_survey_from_quotas_stops_at_its_margin_and_a_smaller_one_pays_only_for_more_people) {
  env.provider.set_script([](const received_call& call) {
    const auto turns = call.request.turns();
    send_text(call, option_number(contains(join(turns, "\n"), "age: old") ? "Yes" : "No", turns.back()));
  });
  std::size_t people = 0;
  for (const double margin : {0.15, 0.1}) {
    env.folder.write(
        "experiment.toml",
        fmt::format(
            "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 100\n[panel]\nsize = 2000\n"
            "quotas.age = {{ old = 0.25, young = 0.75 }}\nstopping = {{ question = 'tea', margin = {} }}\n"
            "[[panel.questions]]\nid = 'tea'\ntext = 'Tea?'\ntype = 'choice'\noptions = ['Yes', 'No']\n",
            margin));
    ASSERT_THAT(env.run(), exits(0));
    EXPECT_GT(stopping().at("respondents"), people);
    people = stopping().at("respondents");
    EXPECT_EQ(env.provider.calls(), people);
    const auto yes = question_summary(env, "tea").at("results").at(0).at("distribution").at(0);
    EXPECT_NEAR(yes.at("share"), 0.25, margin);
    EXPECT_NEAR(yes.at("ci95").at(1),
                entry_with(stopping().at("figures"), {{"label", "Yes"}}).at("ci95").at(1), 1e-6);
    EXPECT_LE(stopping().at("margin"), margin);
    expect_nobody_missing();
  }
}

TEST_F(panel_stopping, an_estimate_runs_from_the_first_look_to_the_whole_sample) {
  const auto estimate_for = [&](std::size_t people) {
    write_stopping_panel(env, people, {4, 2}, "question = 'intent'\nleader = true");
    return env.query({"estimate", "experiment.toml"});
  };
  const auto first_wave = estimate_for(50);
  const auto whole = estimate_for(500);
  EXPECT_EQ(whole.at("calls"), 1000);
  const double least = first_wave.at("cost_usd").at("low");
  EXPECT_NEAR(whole.at("cost_usd").at("low"), least, least / 20);
  EXPECT_THAT(to_text(whole.at("notes")), HasSubstr("as few as 50 of its 500"));

  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.query({"estimate", "experiment.toml"}).at("calls"), 0);
}

TEST_F(panel_stopping, mistakes_are_refused_before_any_call) {
  const auto expect_refusal = [&](std::string_view stop, std::string_view message,
                                  std::string_view more = "") {
    write_stopping_panel(env, 10, {4, 2}, stop, "",
                         fmt::format("{}{}{}{}", drinker_screener, intent_question, other_questions, more));
    const auto refused = env.command({"run", "experiment.toml"});
    EXPECT_THAT(refused, exits(2));
    EXPECT_THAT(refused.err, AllOf(HasSubstr("experiment.toml"), HasSubstr(message)));
  };
  expect_refusal("leader = true", "panel.stopping.question is missing");
  expect_refusal("question = 'intnt'\nleader = true", "intent");
  expect_refusal("question = 'intent'", "Add a margin, or leader = true");
  expect_refusal("question = 'intent'\nmargn = 0.1", "margin");
  expect_refusal("question = 'why'\nleader = true", "Name a closed question");
  expect_refusal("question = 'price'\nleader = true", "Give it a min and a max");
  expect_refusal("question = 'drinks'\nmargin = 0.1", "screens people out");
  expect_refusal("question = 'intent'\nmeasure = 'top_too'\nleader = true", "top_two");
  expect_refusal("question = 'pick'\nmeasure = 'a'\nleader = true", "whose options are the concepts");
  expect_refusal("question = 'intent'\nmeasure = 'top_two'\nmargin = 5", "5 points are 0.05");
  expect_refusal(leader_stop, "cannot be swept", "[sweep]\ntemperature = [0.5, 1]\n");
  EXPECT_EQ(env.provider.calls(), 0);
}

}  // namespace
}  // namespace understudy::testing
