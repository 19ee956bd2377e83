#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

TEST(commands, the_daemon_starts_stops_and_refuses_a_second_on_its_home) {
  const lab env;
  EXPECT_THAT(env.command({"daemon", "status"}), exits(1));
  EXPECT_FALSE(exists(env.home / "store"));
  const auto started = env.query({"daemon", "start"});
  EXPECT_EQ(status(env.home / "daemon.sock").permissions(), std::filesystem::perms{0600});

  const auto second = running_command{env.options_for("understudyd", {})}.finish();
  EXPECT_THAT(second, exits(1));
  EXPECT_THAT(second.err, HasSubstr("already running"));
  EXPECT_EQ(env.query({"daemon", "status"}).at("pid"), started.at("pid"));

  env.query({"daemon", "stop"});
  EXPECT_THAT(env.command({"daemon", "status"}), exits(1));
}

TEST(commands, a_program_may_pipe_the_experiment_and_upload_other_files) {
  const lab env;
  env.write_experiment(2);
  rename(env.folder / "reviews.jsonl", env.folder / "elsewhere");
  const auto estimate_with = [&](const std::string& upload) {
    auto options = env.options_for("understudy", {"estimate", "-", "--json", "--upload", upload});
    options.input_file = env.folder / "experiment.toml";
    return running_command{std::move(options)}.finish();
  };
  EXPECT_THAT(estimate_with("reviews=elsewhere"), exits(0));
  EXPECT_THAT(estimate_with("reviews").err, HasSubstr("write NAME=FILE"));
  EXPECT_EQ(estimate_with("items=elsewhere").document().at("error").at("setting"), "data.reviews");

  env.folder.write("reviews.jsonl", "");
  EXPECT_THAT(estimate_with("items=elsewhere").err, HasSubstr("has no data.items"));
  env.folder.write("elsewhere", "{");
  EXPECT_THAT(estimate_with("reviews=elsewhere").err, HasSubstr("reviews.jsonl, line 1"));
  EXPECT_EQ(env.query({"daemon", "status"}).at("socket"), (env.home / "daemon.sock").string());
}

TEST(commands, a_daemon_of_another_version_gets_a_warning_with_the_remedy) {
  const lab env;
  for (const auto& [fields, remedy] : std::vector<std::pair<json, std::string>>{
           {{{"version", "0.1.0"}}, "its runs go on: understudy daemon stop"},
           {{{"version", "0.1.10"}, {"systemd", true}, {"shared", true}},
            "sudo systemctl restart understudy"},
           {{{"version", "10.0.0"}}, "upgrade this one"}}) {
    json status{{"stopping", false}, {"restored_runs", json::array()}};
    status.update(fields);
    const net::http_server other{
        net::unix_socket{env.home / "daemon.sock"}, [&](net::exchange& exchange) {
          exchange.respond({200, {}, exchange.head().target == "/v1/daemon" ? to_text(status) : "[]"});
        }};
    const auto result = env.command({"ls", "--json"});
    EXPECT_THAT(result.document(), IsEmpty());
    EXPECT_THAT(result.err, AllOf(HasSubstr(text_at(fields, "version")), HasSubstr(remedy)));
  }
  EXPECT_THAT(env.command({"ls"}).err, Not(HasSubstr("version")));
}

TEST(commands, pause_sends_no_more_and_an_unfinished_run_exports) {
  lab env;
  env.configure({{"max_in_flight", "2"}});
  env.write_experiment(10, "methods = 'scp'");
  const auto call_gate = hold_after(env, 3);
  const auto id = env.run_detached();
  wait_until([&] { return env.provider.calls() == 5; });
  EXPECT_THAT(env.command({"rm", id}), exits(2));

  EXPECT_EQ(env.query({"pause", id}).at("reason"), "user");
  call_gate->open();
  EXPECT_THAT(env.command({"watch", id}), exits(3));
  EXPECT_EQ(env.provider.calls(), 5);
  env.query({"export", id.substr(0, 4), "--out", "part"});
  EXPECT_EQ(env.read_lines("part/results.jsonl").size(), 5);

  env.query({"resume", id});
  EXPECT_EQ(final_results(env, id), fault_free_results(env));
}

TEST(commands, ctrl_c_pauses_and_run_continues_but_a_closed_terminal_does_not_pause) {
  lab env;
  env.configure({{"max_in_flight", "2"}});
  env.write_experiment(10, "methods = 'scp'");
  auto call_gate = hold_after(env, 0);
  auto running = env.start({"run", "experiment.toml", "--json"});
  wait_until(
      [&] { return env.provider.calls() == 2 && contains(running->stderr_so_far(), "Ctrl-C pauses"); });
  running->signal(SIGINT);
  wait_until([&] { return env.query({"ls"}).at(0).at("state") == "paused"; });
  call_gate->open();
  const auto interrupted = running->finish();
  ASSERT_THAT(interrupted, exits(3));

  call_gate = hold_after(env, 0);
  running = env.start({"run", "experiment.toml"});
  wait_until([&] { return env.provider.calls() == 4; });
  running->signal(SIGHUP);
  running->finish();
  call_gate->open();
  EXPECT_THAT(env.command({"watch", interrupted.document().at("id")}), exits(0));
  EXPECT_EQ(env.query({"ls"}).size(), 1);
}

TEST(commands, cancelling_and_removing_a_run_keep_its_answers_for_the_next) {
  lab env;
  env.configure({{"max_in_flight", "2"}});
  env.write_experiment(10, "methods = 'scp'");
  const auto call_gate = hold_after(env, 3);
  const auto id = env.run_detached();
  wait_until([&] { return env.provider.calls() == 5; });
  EXPECT_EQ(env.query({"cancel", id}).at("state"), "cancelled");
  EXPECT_THAT(env.command({"resume", id}), exits(2));
  env.query({"rm", id});
  call_gate->open();
  EXPECT_THAT(env.command({"status", id}), exits(2));

  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(env.provider.calls(), 10);
}

TEST(commands, runs_side_by_side_share_the_calls_that_they_have_in_common) {
  lab env;
  env.write_experiment(6, "methods = 'scp'");
  const auto call_gate = hold_after(env, 0);
  const auto first = env.run_detached();
  const auto second = env.run_detached({"--set", "reviews.methods=['baseline','scp']"});
  wait_until([&] { return env.provider.calls() == 12; });
  call_gate->open();
  EXPECT_THAT(env.command({"watch", first}), exits(0));
  EXPECT_THAT(env.command({"watch", second}), exits(0));
  EXPECT_EQ(env.provider.calls(), 12);
  EXPECT_EQ(env.query({"status", second}).at("calls").at("reused"), 6);
  EXPECT_THAT(env.command({"ls"}).out, AllOf(HasSubstr(first), HasSubstr(second)));
}

TEST(commands, show_prints_the_exact_conversation) {
  const lab env;
  env.write_experiment(1, "methods = 'scp'");
  const std::string id = env.run().document().at("id");
  const auto output = env.command({"show", id, "u0/scp"}).out;
  for (const auto& turn : env.provider.chat_requests().at(0).turns()) {
    EXPECT_THAT(output, HasSubstr(turn));
  }
  EXPECT_THAT(output, HasSubstr("rouge-l"));
  EXPECT_THAT(env.command({"show", id, "nobody"}), exits(2));
}

TEST(commands, init_leaves_an_edited_file_alone) {
  const lab env;
  env.query({"init", "reviews"});
  env.folder.write("reviews/experiment.toml", "mine");
  EXPECT_THAT(env.command({"init", "reviews"}), exits(2));
  EXPECT_EQ(env.read("reviews/experiment.toml"), "mine");
  EXPECT_THAT(env.command({"init", "revews"}).err, HasSubstr("Did you mean \"reviews\"?"));
}

TEST(bad_input, exits_2_and_names_the_mistake_before_any_call) {
  const lab env;
  env.write_experiment(3);
  const auto reviews = env.read("reviews.jsonl");
  env.folder.write("cut.jsonl", reviews.substr(0, reviews.size() - 20));
  env.folder.write("cut.gz", std::string_view{"\x1f\x8b\x08\0\0\0\0\0\0\x03\xab", 11});
  env.folder.write("other.csv", "a,b\n1,2\n");
  env.folder.write("prompt.txt", "{{titel}}");
  const std::vector<std::pair<std::string, std::string>> errors_by_setting{
      {"reviews.histroy=3", "Did you mean \"history\"?"},
      {"budget=3", "budget is not a setting"},
      {"reviews.methods=['spc']", "\"spc\""},
      {"reviews.turns=5", "reviews.turns must be less than history"},
      {"reviews.users='many'", "reviews.users must be a whole number"},
      {"reviews.history=50", "reviews.jsonl"},
      {"budget_usd=-1", "budget_usd must be"},
      {"data.reviews=absent.jsonl", "absent.jsonl"},
      {"data.items=absent.jsonl", "absent.jsonl"},
      {"data.reviews=cut.jsonl", "cut.jsonl"},
      {"data.reviews=cut.gz", "cut.gz"},
      {"data.reviews=other.csv", "[data.columns]"},
      {"prompts.opening=prompt.txt", "Did you mean \"title\"?"},
      {"model=lab/unpriced", "lab/unpriced has no price"},
      {"model=lba/model", "unknown provider \"lba\""},
  };
  for (const auto& [setting, expected_error] : errors_by_setting) {
    const auto result = env.run({"--set", setting});
    EXPECT_THAT(result, exits(2)) << setting;
    EXPECT_THAT(result.err, HasSubstr(expected_error));
  }
  EXPECT_EQ(env.provider.connections(), 0);
  EXPECT_THAT(env.query({"ls"}), IsEmpty());
  EXPECT_FALSE(exists(env.folder / "out"));
}

TEST(bad_input, a_mistake_in_a_file_is_given_with_its_line) {
  lab env;
  const auto refusal = [&] {
    const auto result = env.run();
    EXPECT_THAT(result, exits(2));
    return result.err;
  };
  EXPECT_THAT(refusal(), HasSubstr("experiment.toml"));
  env.write_experiment(3, "histroy = 3");
  EXPECT_THAT(refusal(), HasSubstr("experiment.toml:9: reviews.histroy"));
  env.write_experiment(3, "", "");
  EXPECT_THAT(refusal(), HasSubstr("budget_usd is missing"));
  env.write_experiment(3);
  env.configure({{"max_in_flihgt", "2"}});
  EXPECT_THAT(refusal(), HasSubstr("config.toml:5: providers.lab.max_in_flihgt"));
  env.configure({{"api_key_env", "'UNSET_KEY'"}});
  EXPECT_THAT(refusal(), HasSubstr("UNSET_KEY"));
  EXPECT_EQ(env.provider.connections(), 0);
}

TEST(commands, pruning_deletes_only_the_answers_of_removed_runs_and_is_refused_during_a_run) {
  lab env;
  env.write_experiment(3);
  const auto first_run = text_at(env.run().document(), "id");
  ASSERT_THAT(env.run({"--set", "reviews.methods=scp"}), exits(0));
  env.query({"rm", first_run});
  EXPECT_EQ(env.query({"cache", "prune"}).at("answers_removed"), 3);

  const auto call_gate = hold_after(env, 0);
  const auto second_run = env.run_detached();
  EXPECT_THAT(env.command({"cache", "prune"}), exits(2));
  call_gate->open();
  final_results(env, second_run);
  EXPECT_EQ(env.provider.calls(), 9);
}

}  // namespace
}  // namespace understudy::testing
