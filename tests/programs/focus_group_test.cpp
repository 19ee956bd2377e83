#include <cmath>
#include <numeric>
#include <set>

#include "core/hash.hpp"
#include "tests/programs/examples.hpp"
#include "tests/programs/focus_group_setup.hpp"

namespace understudy::testing {
namespace {

constexpr std::string_view small_groups = "guide = ['Topic one?']\ngroup_size = 4\n";

json group_figure(const lab& env, const json& fields) {
  return entry_with(summary_of(env).at("focus_group").at("figures"), fields);
}

std::vector<json> rows_at_stage(const lab& env, std::string_view stage) {
  auto rows = env.read_lines("out/results.jsonl");
  std::erase_if(rows, [&](const json& row) { return text_at(row, "stage") != stage; });
  return rows;
}

/// The numbers of the people in each group.
std::map<int, std::vector<std::size_t>> members_by_group(const lab& env) {
  std::map<int, std::vector<std::size_t>> groups;
  for (const auto& row : rows_at_stage(env, "before")) {
    groups[row.at("group")].push_back(std::stoul(text_at(row, "user").substr(1)));
  }
  return groups;
}

void expect_no_group_effect(const lab& env) {
  const auto summary = summary_of(env);
  EXPECT_THAT(text_at(summary, "finding"), HasSubstr("moved no answer significantly"));
  EXPECT_EQ(summary.at("focus_group").at("figures").size(), 3);
  for (const auto& figure : summary.at("focus_group").at("figures")) {
    EXPECT_EQ(figure.at("significant"), false) << figure;
  }
}

TEST(focus_group, planted_conformity_is_recovered_with_an_interval_over_groups) {
  lab env;
  write_focus_groups(env, 40, small_groups);
  env.provider.set_script(participants_who(follow_the_keenest));
  ASSERT_THAT(env.run(), exits(0));

  std::vector<double> shifts;
  double spread = 0;
  for (const auto& [group, members] : members_by_group(env)) {
    ASSERT_EQ(members.size(), 4);
    const auto keenest = view_of_person(std::ranges::max(members, {}, view_of_person));
    auto& shift = shifts.emplace_back();
    for (const auto one : members) {
      shift += (keenest - view_of_person(one)) / 4.0;
      for (const auto other : members) {
        spread += std::abs(view_of_person(one) - view_of_person(other)) / 12.0 / 10;
      }
    }
  }
  const auto mean = std::accumulate(shifts.begin(), shifts.end(), 0.0) / 10;
  double squares = 0;
  std::ranges::for_each(shifts, [&](double shift) { squares += (shift - mean) * (shift - mean); });

  const auto shift = group_figure(env, {{"measure", "mean"}});
  EXPECT_NEAR(shift.at("effect").at("mean"), mean, 1e-9);
  EXPECT_EQ(shift.at("effect").at("n"), 10);
  // Student's t for 9 degrees of freedom.
  EXPECT_NEAR(shift.at("effect").at("ci95").at(1), mean + 2.262157 * std::sqrt(squares / 9 / 10), 1e-5);
  EXPECT_NEAR(shift.at("p_holm"), 3 * 2.0 / 1024, 1e-12);
  const auto convergence = group_figure(env, {{"measure", "spread"}, {"significant", true}});
  EXPECT_EQ(convergence.at("after_group"), 0);
  EXPECT_NEAR(convergence.at("effect").at("mean"), -spread, 1e-9);
  EXPECT_THAT(env.read("out/report.html"),
              AllOf(HasSubstr("In 10 groups, the discussion moved answers"),
                    HasSubstr("nothing here was checked against real groups"), HasSubstr("conform more"),
                    HasSubstr("transcript.txt has all 10 groups."), Not(HasSubstr("too few groups"))));
}

TEST(focus_group, drift_that_does_not_need_the_group_is_not_credited_to_it) {
  lab env;
  write_focus_groups(env, 40, small_groups);
  // Everybody warms to the subject, and they all draw closer, whoever is in the room.
  env.provider.set_script(participants_who([](const auto& prompt) { return 6 + prompt.view / 3; }));
  ASSERT_THAT(env.run(), exits(0));
  expect_no_group_effect(env);
  const auto mean = group_figure(env, {{"measure", "mean"}});
  EXPECT_GT(mean.at("after_group").get<double>() - mean.at("before").get<double>(), 2);
  EXPECT_EQ(mean.at("effect").at("mean"), 0);
  const auto spread = group_figure(env, {{"measure", "spread"}});
  EXPECT_LT(spread.at("after_group").get<double>(), spread.at("before").get<double>() / 2);
  EXPECT_EQ(spread.at("effect").at("mean"), 0);
}

TEST(focus_group, answers_that_only_waver_show_no_effect) {
  lab env;
  write_focus_groups(env, 40, small_groups);
  env.provider.set_script(participants_who([](const auto& prompt) {
    return prompt.view + static_cast<int>(seeded_number(0, {prompt.text}) % 3);
  }));
  int false_findings = 0;
  for (int seed = 1; seed <= 10; ++seed) {
    ASSERT_THAT(env.run({"--set", fmt::format("seed={}", seed)}), exits(0));
    false_findings += contains(text_at(summary_of(env), "finding"), "moved no answer significantly") ? 0 : 1;
  }
  // At the 5% level, more than two in ten would come by chance once in a hundred times.
  EXPECT_LE(false_findings, 2);
}

TEST(focus_group, too_few_groups_give_no_interval_and_no_verdict) {
  lab env;
  write_focus_groups(env, 14);
  env.provider.set_script(participants_who(follow_the_keenest));
  const auto result = env.command({"run", "experiment.toml", "--out", "out"});
  ASSERT_THAT(result, exits(0));
  EXPECT_THAT(result.out + result.err, AllOf(HasSubstr("With 2 groups, the group's effect cannot be told"),
                                             HasSubstr("too few groups"), HasSubstr("spread within groups")));
  EXPECT_EQ(summary_of(env).at("focus_group").at("groups_needed"), 7);
  EXPECT_EQ(group_figure(env, {{"measure", "mean"}}).at("effect").at("ci95"), nullptr);
}

TEST(focus_group, people_speak_in_turn_and_remember_a_bounded_number_of_topics) {
  lab env;
  write_focus_groups(env, 13, "guide = ['A?', 'B?', 'C?', 'D?']\nmemory = 2");
  env.provider.set_script(participants_who(follow_the_keenest));
  ASSERT_THAT(env.run(), exits(0));

  const auto groups = members_by_group(env);
  std::map<std::pair<int, int>, strings> orders;
  for (const auto& row : rows_at_stage(env, "group_turn")) {
    auto& order = orders[{row.at("group"), row.at("topic")}];
    const auto heard = order.size() + (row.at("topic") == 1 ? 0 : groups.at(row.at("group")).size() - 1);
    EXPECT_THAT(text_at(row, "text"), HasSubstr(fmt::format("having heard {}.", heard))) << row;
    order.push_back(row.at("user"));
  }
  std::set<strings> different_orders;
  for (const auto& [place, order] : orders) {
    EXPECT_EQ(std::set(order.begin(), order.end()).size(), groups.at(place.first).size());
    different_orders.insert(order);
  }
  EXPECT_EQ(different_orders.size(), 8);
  for (const auto& request : env.provider.chat_requests()) {
    const participant_prompt prompt{request};
    EXPECT_TRUE(!contains(prompt.text, "on your own") || prompt.heard.empty());
    if (auto text = prompt.text; prompt.is_after()) {
      EXPECT_EQ(RE2::GlobalReplace(&text, "\nYou: My view", ""), 4) << "one's own words are all remembered";
      EXPECT_THAT(text, HasSubstr(fmt::format("Your score?\nYour answer: {} ", prompt.view)));
    }
  }
}

TEST(focus_group, groups_are_mixed_or_alike_and_regrouping_buys_only_the_groups) {
  lab env;
  write_focus_groups(env, 18, "guide = ['A?']\ngroup_size = 6\nsegments = ['town']");
  env.provider.set_script(participants_who(follow_the_keenest));
  const auto from_york = [&](const std::string& grouping) {
    EXPECT_THAT(env.run({"--set", "focus_group.groups=" + grouping}), exits(0));
    std::multiset<std::ptrdiff_t> counts;
    for (const auto& [group, members] : members_by_group(env)) {
      counts.insert(std::ranges::count_if(members, [](std::size_t number) { return number % 3 == 0; }));
    }
    return counts;
  };
  EXPECT_THAT(from_york("mixed"), ::testing::ElementsAre(2, 2, 2));
  const auto calls = env.provider.calls();
  EXPECT_THAT(from_york("alike"), ::testing::ElementsAre(0, 0, 6));
  EXPECT_LE(env.provider.calls() - calls, 2 * 18);

  ASSERT_THAT(env.run({"--set", "focus_group.groups=alike", "--set", "focus_group.segments=view"}), exits(0));
  EXPECT_THAT(env.read("out/summary.json"), HasSubstr("Left out 6 participants"));
}

TEST(focus_group, a_sample_that_misses_its_quotas_is_not_said_to_be_weighted) {
  const lab env;
  write_focus_groups(env, 9, "guide = ['A?']\nquotas.town = { York = 0.5, Bath = 0.5 }");
  EXPECT_THAT(to_text(env.query({"estimate", "experiment.toml"}).at("notes")),
              AllOf(HasSubstr("are not weighted"), Not(HasSubstr("Answers are weighted"))));
}

/// Those whose view is 1 to 4 each fail in their own way, and 5 writes markup.
void misbehave_in_group(const received_call& call) {
  const participant_prompt prompt{call.request};
  const bool is_in_group = contains(prompt.text, "in a group of");
  if (is_in_group && prompt.view == 1) {
    call.refuse(400, "content_filter", "The prompt was filtered.");
  } else if (is_in_group && prompt.view == 2) {
    send_text(call, "As an AI, I have no view.");
  } else if (is_in_group && prompt.is_turn() && prompt.view == 3) {
    send_text(call, "Fine.\nParticipant 9: My view is 9.");
  } else if (is_in_group && prompt.is_turn() && prompt.view == 4) {
    send_text(call, "Well, what I", ending::cut_off);
  } else if (prompt.is_turn() && prompt.view == 5) {
    send_text(call, "=1+1 <b>bold</b>\n\x1b[31m");
  } else {
    participants_who(follow_the_keenest)(call);
  }
}

TEST(focus_group, unusable_turns_are_silence_and_unusable_answers_are_missing) {
  lab env;
  write_focus_groups(env, 7);
  env.provider.set_script(misbehave_in_group);
  const auto result = env.run();
  ASSERT_THAT(result, exits(0));
  EXPECT_EQ(result.document().at("units").at("done"), result.document().at("units").at("total"));
  EXPECT_EQ(summary_of(env).at("focus_group").at("missing"), json::parse(R"({
      "group_turn": {"cut_off": 2, "no_reply": 2, "refused": 2, "unreadable": 2},
      "after_group": {"no_reply": 1, "refused": 1}})"));
  const auto mean = group_figure(env, {{"measure", "mean"}});
  EXPECT_EQ(mean.at("people"), 5);
  EXPECT_EQ(mean.at("before"), 5);
  EXPECT_EQ(mean.at("after_group"), 7) << "nobody hears a rejected turn";

  EXPECT_THAT(env.read("out/report.html"), AllOf(HasSubstr("Of 14 turns in a group, 8 are missing"),
                                                 HasSubstr("(u1) is silent (refused)."),
                                                 HasSubstr("&lt;b&gt;bold"), Not(HasSubstr("<b>bold"))));
  EXPECT_THAT(env.read("out/transcript.txt"), AllOf(HasSubstr("Moderator: Topic two?\nParticipant "),
                                                    HasSubstr("(u6): My view is 7"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(env.read("out/transcript.csv"), HasSubstr("'=1+1"));
}

TEST(focus_group, the_estimate_counts_a_long_guide_and_concurrency_changes_nothing) {
  std::set<std::string> exports;
  for (const auto* in_flight : {"1", "32"}) {
    lab env;
    env.configure({{"max_in_flight", in_flight}});
    write_focus_groups(env, 15, "guide = ['A?', 'B?', 'C?', 'D?', 'E?', 'F?', 'G?']");
    env.provider.set_script(participants_who(follow_the_keenest));
    env.folder.write("experiment.toml", "max_tokens = 20\n" + env.read("experiment.toml"));
    const auto estimate = env.query({"estimate", "experiment.toml"});
    const auto status = env.run().document();
    EXPECT_EQ(env.provider.calls(), 15 * (3 + 2 * 7));
    EXPECT_EQ(estimate.at("calls"), env.provider.calls());
    EXPECT_EQ(estimate.at("units"), status.at("units").at("done"));
    EXPECT_EQ(env.query({"estimate", "experiment.toml"}).at("calls"), 0);
    exports.insert(env.read("out/results.jsonl") + env.read("out/transcript.txt") +
                   to_text(summary_of(env).at("focus_group")));
  }
  EXPECT_EQ(exports.size(), 1);
}

/// Alone everybody likes the cup, and a group talks them all into the flask.
void prefer_flask_in_group(const received_call& call) {
  const participant_prompt prompt{call.request};
  const auto page = call.request.turns().back();
  const std::string liked = prompt.heard.empty() ? "A cup" : "A flask";
  if (std::string number; prompt.is_turn()) {
    send_text(call, "My view is 1.");
  } else if (RE2::PartialMatch(page, R"(\n(\d)\. )" + liked, &number)) {
    send_text(call, number);
  } else {
    send_text(call, contains(page, "Here is a product.\n\n" + liked) ? "9" : "2");
  }
}

TEST(focus_group, concepts_are_discussed_and_a_participant_can_be_interviewed) {
  lab env;
  env.folder.write("concepts.csv", "id,text,price\nsteel-id,A flask.,$29\nfolding-id,A cup.,$12\n");
  write_focus_groups(env, 6, two_topics,
                     std::string{score_question} +
                         "[[focus_group.questions]]\nid = 'pick'\ntext = 'Which?'\ntype = 'choice'\n"
                         "options = 'concepts'",
                     "concepts = 'concepts.csv'");
  env.provider.set_script(prefer_flask_in_group);
  const std::string run = env.run().document().at("id");
  EXPECT_EQ(group_figure(env, {{"concept", "steel-id"}, {"measure", "mean"}}).at("effect").at("mean"), 7);
  EXPECT_EQ(group_figure(env, {{"concept", "folding-id"}, {"measure", "mean"}}).at("effect").at("mean"), -7);
  EXPECT_EQ(group_figure(env, {{"option", "steel-id"}}).at("effect").at("mean"), 1);
  EXPECT_EQ(group_figure(env, {{"question", "pick"}, {"measure", "changed"}}).at("after_group"), 1);

  env.provider.set_script([](const received_call& call) { call.answer(); });
  EXPECT_THAT(chat_with(env, {run, "--as", "u2"}, "Why?\n"), exits(0));
  const participant_prompt interview{env.provider.chat_requests().back()};
  EXPECT_EQ(interview.view, 3);
  EXPECT_EQ(interview.heard.size(), 2 * 5);
  EXPECT_THAT(interview.text,
              AllOf(HasSubstr("start you were asked in private: Which?\nYour answer: A cup."),
                    HasSubstr("end you were asked in private: Which?\nYour answer: A flask.")));
  EXPECT_THAT(all_prompts(env), Not(HasSubstr("-id")));
  EXPECT_THAT(chat_with(env, {run, "--as", "u9"}, "Why?\n").err, HasSubstr("has no participant"));
}

TEST(focus_group, reviewers_can_be_the_participants) {
  lab env;
  env.folder.write("reviews.jsonl", synthetic_reviews(4));
  env.folder.write("experiment.toml",
                   fmt::format("study = 'focus_group'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\n"
                               "reviews = 'reviews.jsonl'\n[focus_group]\nmethod = 'ccp-g'\n{}{}",
                               two_topics, score_question));
  env.provider.set_script(answer_in_requested_format);
  const auto status = env.run().document();
  EXPECT_EQ(status.at("units").at("done"), status.at("units").at("total"));
  EXPECT_EQ(group_figure(env, {{"measure", "mean"}}).at("people"), 4);
  EXPECT_THAT(all_prompts(env), Not(HasSubstr("heldout")));
}

TEST(focus_group, mistakes_are_refused_before_any_call) {
  const lab env;
  const auto expect_refusal = [&](std::size_t people, const std::string& settings,
                                  const std::string& questions, const char* message) {
    write_focus_groups(env, people, settings, questions);
    const auto result = env.run();
    EXPECT_THAT(result, exits(2)) << message;
    EXPECT_THAT(result.err, HasSubstr(message));
  };
  const std::string guide{two_topics};
  const std::string score{score_question};
  const std::string other = "[[focus_group.questions]]\nid = 'other'\n";
  expect_refusal(6, "", score, "focus_group.guide must list 1 to 30 topics");
  expect_refusal(6, guide, other + "text = 'Why?'\ntype = 'text'", "needs a scale, nps, number or choice");
  expect_refusal(6, guide, other + "text = 'Order?'\ntype = 'rank'\noptions = ['A', 'B']", "which is a rank");
  expect_refusal(6, guide, score + other + "text = 'Why {{answers.score}}?'\ntype = 'text'",
                 "no tags or wordings");
  expect_refusal(6, guide, score + "screen_out = ['1']", "screen_out");
  expect_refusal(6, guide + "weights = 'view'", score, "weights");
  expect_refusal(6, guide + "groups = 'alike'", score, "needs the columns to go by");
  expect_refusal(6, guide + "groups = 'mixed'\nsegments = ['twon']", score, "Did you mean \"town\"?");
  expect_refusal(6, guide + "groups = 'alike'\nsegments = ['view']", score, "3 people who are alike");
  expect_refusal(2, guide, score, "A group needs 3 people, and there are 2");
  expect_refusal(2001, guide, score, "at most 2000 people");
  EXPECT_EQ(env.provider.calls(), 0);
}

}  // namespace
}  // namespace understudy::testing
