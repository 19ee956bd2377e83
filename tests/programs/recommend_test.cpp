#include <set>

#include "tests/programs/recommend_setup.hpp"

namespace understudy::testing {
namespace {

constexpr std::string_view nine_methods =
    "methods = ['llmrank', 'pure', 'random', 'recent-item', 'vector', 'llm-select', 'feedback', "
    "'popularity', 'item-knn']\n";

std::map<std::string, json> conditions_by_method(const lab& env) {
  std::map<std::string, json> conditions;
  for (const auto summary = summary_of(env); const auto& condition : summary.at("conditions")) {
    conditions[text_at(condition, "method")] = condition;
  }
  return conditions;
}

TEST(recommend, with_planted_tastes_and_a_model_that_follows_neighbours_vector_beats_random) {
  lab env;
  write_recommend_experiment(env, "methods = ['random', 'vector', 'item-knn']\ntargets = 24\npool = 24");
  env.provider.set_script(script_from(rank_like_neighbours));
  ASSERT_THAT(env.run(), exits(0));
  const auto test = summary_of(env).at("tests").at(0);
  EXPECT_EQ(to_text(test.at("condition")) + to_text(test.at("against")),
            R"({"method":"vector"}{"method":"random"})");
  EXPECT_LT(test.at("p_holm"), 0.01);
  EXPECT_EQ(test.at("n"), 24) << "repeats are not people";

  auto conditions = conditions_by_method(env);
  EXPECT_GT(conditions["item-knn"].at("scores").at("ndcg@10").at("mean"), 0.7);
  EXPECT_EQ(conditions["item-knn"].at("cost_usd"), 0);
  EXPECT_GT(conditions["vector"].at("shared_cost_usd"), conditions["random"].at("shared_cost_usd"));
  EXPECT_EQ(env.read_lines("out/profiles.jsonl").size(), 48 * 4);
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("Position bias"));

  const auto first = env.read_lines("out/results.jsonl").at(6);
  EXPECT_TRUE(env.read("out/run.vector.trec")
                  .starts_with(fmt::format("{}:1 Q0 {} 1 10 vector\n", text_at(first, "user"),
                                           to_display_string(first.at("ranking").at(0)))));
  EXPECT_EQ(split(trim(env.read("out/qrels.txt")), '\n').size(), 24 * 3);
}

TEST(recommend, with_a_model_that_returns_the_list_as_given_every_method_is_at_chance_and_nothing_leaks) {
  lab env;
  write_recommend_experiment(
      env,
      std::string{nine_methods} + "targets = 24\npool = 24\nrepeats = 2\nrounds = 2\nshow_profiles = true");
  env.provider.set_script(script_from(keep_given_order));
  const auto status = env.run().document();
  ASSERT_EQ(status.at("units").at("done"), status.at("units").at("total"));

  std::map<std::string, json> lists;
  std::set<std::string> targets;
  const auto rows = env.read_lines("out/results.jsonl");
  std::ranges::transform(rows, std::inserter(targets, targets.end()),
                         [](const json& row) { return text_at(row, "user"); });
  for (const auto& row : rows) {
    const auto& shown =
        lists.try_emplace(text_at(row, "user") + to_text(row.at("repeat")), row.at("candidates"))
            .first->second;
    EXPECT_EQ(row.at("candidates"), shown);
    EXPECT_EQ(shown.at(row.at("position").get<std::size_t>() - 1), row.at("target"));
    EXPECT_TRUE(std::ranges::none_of(row.at("neighbours"),
                                     [&](const json& other) { return targets.contains(other); }));
  }
  const double chance = summary_of(env).at("yardsticks").at("ndcg@10").at("chance");
  EXPECT_NEAR(chance, 0.45435593, 1e-8);
  for (const auto& [method, condition] : conditions_by_method(env)) {
    if (method != "popularity" && method != "item-knn") {
      const auto& interval = condition.at("scores").at("ndcg@10").at("ci95");
      EXPECT_TRUE(interval.at(0) < chance && chance < interval.at(1)) << method << interval;
    }
  }
  for (const auto& request : env.provider.requests()) {
    EXPECT_THAT(request.body, Not(HasSubstr("heldout")));
  }
  // A feedback round ranks the latest item of the history from the three before it, and never shows the
  // held-out one.
  std::size_t rounds = 0;
  for (const auto& row : rows) {
    const auto unit = fmt::format("{}/feedback/1", text_at(row, "user"));
    if (rounds > 3 || row.at("method") != "feedback") {
      continue;
    }
    for (const auto shown = env.query({"show", status.at("id"), unit});
         const auto& call : (shown.is_array() ? shown.at(0) : shown).at("calls")) {
      if (const auto text = text_at(call.at("request").at("messages").at(0), "content");
          call.at("step") == "practise") {
        ++rounds;
        EXPECT_EQ(lines_after(text.substr(0, text.find("Shopper 1")), "- ").size(), 3);
        EXPECT_THAT(text.substr(text.find("Candidates:")), Not(HasSubstr(text_at(row, "target"))));
      }
    }
  }
  EXPECT_GT(rounds, 0);
}

TEST(recommend, builds_only_the_profiles_that_are_needed_and_later_runs_and_sweeps_reuse_them) {
  lab env;
  write_recommend_experiment(env, "targets = 4\npool = 20\nrepeats = 1\nneighbours = 1");
  env.provider.set_script(script_from(keep_given_order));
  const auto profiled_for = [&](const std::string& methods, const std::string& more = "seed=1") {
    EXPECT_THAT(env.run({"--set", "recommend.methods=" + methods, "--set", more}), exits(0));
    return env.read_lines("out/profiles.jsonl").size() / 4;
  };
  EXPECT_EQ(profiled_for("['llmrank', 'popularity']"), 0);
  EXPECT_EQ(profiled_for("['random']"), 4);
  EXPECT_THAT(profiled_for("['random']", "recommend.show_profiles=true"),
              AllOf(::testing::Gt(4), ::testing::Le(8)));
  EXPECT_EQ(profiled_for("['vector']"), 24);

  const auto before = env.provider.calls();
  write_recommend_experiment(
      env,
      "methods = 'vector'\ntargets = 4\npool = 20\nrepeats = 1\n[sweep]\n'recommend.neighbours' = [1, 2]");
  const auto status = env.run().document();
  EXPECT_EQ(status.at("units").at("done"), status.at("units").at("total"));
  EXPECT_EQ(env.provider.calls(), before + 4);
  EXPECT_EQ(env.query({"estimate", "experiment.toml"}).at("calls"), 0);
}

TEST(recommend, time_cut_keeps_later_events_out) {
  lab env;
  write_recommend_experiment(
      env,
      "methods = ['random', 'recent-item', 'vector']\ntargets = 24\npool = 24\ntime_cut = true\nrepeats = 1");
  env.provider.set_script(script_from(keep_given_order));
  ASSERT_THAT(env.run(), exits(0));
  std::size_t neighbours = 0;
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    for (const std::string other : row.at("neighbours")) {
      ++neighbours;
      // Their second event is the earliest that can be shown as next.
      EXPECT_LT(1000 + 100 * std::stoi(other.substr(1)),
                4000 + 100 * std::stoi(text_at(row, "user").substr(1)));
    }
  }
  EXPECT_GT(neighbours, 100);
}

TEST(recommend, a_kill_in_the_middle_of_profile_building_changes_no_result) {
  const auto prepare = [](lab& env, const std::shared_ptr<gate>& call_gate) {
    write_recommend_experiment(env, "methods = 'vector'\ntargets = 6\npool = 18\nrepeats = 1");
    // Every review adds a note, so each version takes a call.
    env.provider.set_script([call_gate](const received_call& call) {
      if (call.number >= 24 * 4 + 20) {
        call_gate->wait();
      }
      const json notes{{"likes", {call.request.digest().substr(0, 6)}},
                       {"dislikes", json::array()},
                       {"features", json::array()}};
      call.answer({call.request.body.contains("response_format") ? to_text(notes) : "2, 1",
                   ending::complete,
                   {.input = 100}});
    });
  };
  lab env;
  const auto call_gate = std::make_shared<gate>();
  prepare(env, call_gate);
  const auto daemon = env.start_daemon();
  const auto id = env.run_detached();
  wait_until([&] { return env.provider.calls() > 24 * 4 + 20; });
  daemon->kill();
  call_gate->open();
  const auto restarted = env.start_daemon();
  const auto results = final_results(env, id);

  lab reference;
  prepare(reference, call_gate);
  ASSERT_THAT(reference.run(), exits(0));
  EXPECT_EQ(results, reference.read("out/results.jsonl"));
  EXPECT_EQ(env.read("out/profiles.jsonl"), reference.read("out/profiles.jsonl"));
  EXPECT_EQ(conditions_by_method(env), conditions_by_method(reference));
}

TEST(recommend, ranks_the_users_own_items_with_nothing_held_out) {
  lab env;
  write_recommend_experiment(env, "methods = 'vector'\nrepeats = 1", 8);
  env.folder.write("mine.csv", "item,title\nnew-1,Tent\nnew-2,Stove\nnew-1,Tent\n");
  env.provider.set_script(script_from(keep_given_order));
  ASSERT_THAT(env.run({"--set", "data.candidates=mine.csv"}), exits(0));
  const auto rows = env.read_lines("out/results.jsonl");
  ASSERT_EQ(rows.size(), 8);
  for (const auto& row : rows) {
    EXPECT_TRUE(row.at("target").is_null());
    EXPECT_THAT(row.at("ranking").get<strings>(), ::testing::UnorderedElementsAre("new-1", "new-2"));
    EXPECT_THAT(row.at("neighbours").get<strings>(),
                AllOf(::testing::SizeIs(3), Not(::testing::Contains(text_at(row, "user")))));
  }
  EXPECT_THAT(env.files_with("by-u0-4 heldout"), ::testing::SizeIs(::testing::Gt(1)));
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("Stove"));
}

TEST(recommend, benchmarks_a_retrievers_lists_from_the_history_before_their_targets) {
  for (const auto* lists :
       {"user,candidates,target\nu0,g1-1 g0-2,g0-2\nu1,g2-2;g3-3,g1-4\nnobody,g0-0,g0-0\n",
        "user,item,target\nu0,g1-1,0\nu0,g0-2,1.0\nu1,g2-2,0\nu1,g3-3,0\n"}) {
    lab env;
    write_recommend_experiment(env, "methods = ['pure', 'retriever']\nrepeats = 1", 8);
    env.folder.write("mine.csv", lists);
    env.provider.set_script(script_from(keep_given_order));
    ASSERT_THAT(env.run({"--set", "data.candidates=mine.csv"}), exits(0));
    const auto rows = env.read_lines("out/results.jsonl");
    ASSERT_EQ(rows.size(), 4);
    EXPECT_EQ(rows[1].at("rank"), 2);
    EXPECT_EQ(rows[3].at("scores").at("ndcg@20"), contains(lists, "nobody") ? json(0) : json());
    for (const auto& request : env.provider.requests()) {
      EXPECT_THAT(request.body, AllOf(Not(HasSubstr("by-u0-2")), Not(HasSubstr("by-u0-3"))));
    }
  }
}

TEST(recommend, ratings_alone_serve_the_methods_that_need_no_text_and_mistakes_are_refused) {
  const lab env;
  write_recommend_experiment(env, "methods = ['popularity', 'item-knn']");
  auto ratings = env.read("reviews.csv");
  env.folder.write("reviews.csv", ratings.replace(ratings.find("text"), 4, "note"));
  EXPECT_THAT(env.run().err, HasSubstr("split in proportion: 9 targets, and a pool of 39"));
  EXPECT_EQ(env.read_lines("out/results.jsonl").size(), 9 * 2 * 3);
  for (const auto& [setting, expected_error] : {std::pair{"methods=['pure']", "needs the texts of reviews"},
                                                {"methods=['retriever']", "candidates = \"FILE\""},
                                                {"history=9", "The most is 5"},
                                                {"candidates=40", "only 28 to choose from"}}) {
    const auto refused = env.run({"--set", std::string{"recommend."} + setting});
    EXPECT_THAT(refused, exits(2));
    EXPECT_THAT(refused.err, HasSubstr(expected_error));
  }
  EXPECT_EQ(env.provider.calls(), 0);
}

TEST(recommend, all_nine_methods_run_on_public_reviews) {
  const auto folder = public_data("amazon2023_all_beauty");
  if (!folder) {
    GTEST_SKIP() << "The public data is not here.";
  }
  lab env;
  env.folder.write("experiment.toml",
                   fmt::format("study = 'recommend'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\nreviews "
                               "= '{0}/All_Beauty.jsonl.gz'\n"
                               "items = '{0}/meta_All_Beauty.jsonl.gz'\n[recommend]\n{1}embedding_model = "
                               "'lab/model'\nhistory = 7\n"
                               "targets = 5\npool = 15\nrepeats = 1\n",
                               folder->string(), nine_methods));
  env.provider.set_script(script_from([](const chat_request& request) {
    const json notes{
        {"likes", {request.digest().substr(0, 6)}}, {"dislikes", json::array()}, {"features", json::array()}};
    return request.body.contains("response_format") ? to_text(notes) : "3, 1, 2";
  }));
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.read_lines("out/results.jsonl").size(), 5 * 9);
}

TEST(recommend, by_default_nothing_later_than_the_held_out_event_is_used_and_ties_are_reported) {
  const lab env;
  write_recommend_experiment(env, "methods = ['popularity']\ntargets = 40\npool = 0\nrepeats = 1", 1, 2);
  // Everybody's held-out item is a hit, but only years later, among people with too little history.
  std::string rows = "user,item,time\n";
  for (int user = 0; user < 40; ++user) {
    rows += fmt::format("u{0},old{0},2020-01-01\nu{0},new{0},2020-01-{1:02}\n", user, user < 10 ? 1 : 2);
    for (int fan = 0; fan < 3; ++fan) {
      rows += fmt::format("fan{0}-{1},new{0},2024-01-01\nfan{0}-{1}x,old{0},2024-01-01\n", user, fan);
    }
  }
  for (int item = 0; item < 400; ++item) {
    rows += fmt::format("early{0},classic{0},2019-01-01\n", item);
  }
  env.folder.write("reviews.csv", rows);
  const auto ndcg_with = [&](const strings& settings) {
    EXPECT_THAT(env.run(settings).err, HasSubstr("For 10 of 40 targets the held-out item ties in time"));
    return summary_of(env).at("conditions").at(0).at("scores").at("ndcg@5").at("mean");
  };
  EXPECT_LT(ndcg_with({}), 0.1);
  EXPECT_GT(ndcg_with({"--set", "recommend.time_cut=false"}), 0.5);
}

TEST(recommend, the_feedback_picker_does_not_see_the_item_that_it_practises_on) {
  lab env;
  write_recommend_experiment(env,
                             "methods = ['feedback']\ntargets = 4\npool = 40\nrepeats = 1\ntime_cut = false");
  env.provider.set_script(script_from(keep_given_order));
  ASSERT_THAT(env.run(), exits(0));
  std::size_t picks = 0;
  for (const auto& request : env.provider.chat_requests()) {
    if (const auto text = request.turns().front(); contains(text, "Pick the")) {
      EXPECT_EQ(lines_after(text.substr(0, text.find("Shopper 1")), "- ").size(), 3) << "of a history of 4";
      ++picks;
    }
  }
  EXPECT_GE(picks, 4);
}

TEST(recommend, a_sweep_of_neighbours_keeps_each_rows_list_of_neighbours) {
  lab env;
  write_recommend_experiment(env,
                             "methods = ['random']\ntargets = 2\nrepeats = 1\ntime_cut = "
                             "false\n[sweep]\n'recommend.neighbours' = [1, 2]");
  env.provider.set_script(script_from(keep_given_order));
  ASSERT_THAT(env.run(), exits(0));
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    EXPECT_EQ(row.at("neighbours").size(), row.at("sweep").at("neighbours"));
  }
  EXPECT_GT(entry_with(summary_of(env).at("conditions"), {{"neighbours", 2}}).at("rows"), 0);
}

}  // namespace
}  // namespace understudy::testing
