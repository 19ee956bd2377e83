#include "tests/programs/character_setup.hpp"

namespace understudy::testing {
namespace {

TEST(backup, a_backup_taken_mid_run_restores_the_run_paused_and_it_then_finishes) {
  lab env;
  env.configure({{"max_in_flight", "2"}});
  env.write_experiment(10, "methods = 'scp'");
  const auto call_gate = hold_after(env, 4);
  const auto run = env.run_detached();
  wait_until([&] { return env.provider.calls() == 6; });
  env.query({"backup", "backup.tar"});
  EXPECT_EQ(status(env.folder / "backup.tar").permissions(), std::filesystem::perms{0600});
  EXPECT_THAT(env.files_with(scripted_provider::key), IsEmpty());
  call_gate->open();
  const auto original = final_results(env, run);

  const lab new_env;
  new_env.configure({{"moved_from", to_text(env.provider.base_url())}});
  const auto restored = new_env.query({"restore", env.folder / "backup.tar"});
  EXPECT_EQ(restored.at("paused_runs"), json::array({run}));
  EXPECT_EQ(restored.at("kept_settings"), json::array({new_env.home / "config.toml"}));
  const auto status = new_env.query({"status", run});
  EXPECT_EQ(status.at("state"), "paused");
  EXPECT_GT(status.at("unconfirmed_usd"), 0) << "two calls were in flight";
  EXPECT_EQ(new_env.provider.calls(), 0);

  new_env.query({"resume", run});
  EXPECT_EQ(final_results(new_env, run), original);
  EXPECT_EQ(new_env.provider.calls(), 6);
}

TEST(backup, restore_refuses_a_damaged_backup_or_a_home_in_use_and_changes_nothing) {
  lab env;
  EXPECT_THAT(env.command({"backup", "backup.tar"}).err, HasSubstr("There is no store"));
  env.write_experiment(1);
  ASSERT_THAT(env.run(), exits(0));
  env.query({"backup", "backup.tar"});
  EXPECT_THAT(env.command({"restore", "backup.tar"}).err, HasSubstr("holds a store already"));
  EXPECT_EQ(env.query({"ls"}).size(), 1);
  env.query({"daemon", "stop"});

  const auto archive = env.read("backup.tar");
  auto altered = archive;
  altered.at(altered.find("[providers.lab]")) = '#';
  const auto new_home = env.folder / "new";
  env.environment["UNDERSTUDY_HOME"] = new_home;
  for (const auto& bytes :
       {archive.substr(0, archive.size() / 2), archive.substr(0, archive.find("SHA256SUMS")), altered,
        std::string{"a,b\n"}, std::string{}}) {
    const auto result = env.command({"restore", env.folder.write("bad.tar", bytes)});
    EXPECT_THAT(result, exits(2));
    EXPECT_THAT(result.err, HasSubstr("bad.tar is no whole backup"));
    EXPECT_FALSE(exists(new_home / "store") || exists(new_home / "config.toml"));
  }
  EXPECT_EQ(env.query({"restore", "backup.tar"}).at("runs"), 1);
  EXPECT_EQ(env.read("new/config.toml"), env.read("home/config.toml"));
}

TEST(backup, a_served_character_spends_nothing_until_it_is_served_again) {
  lab env;
  write_character_experiment(env, "", "budget_usd = 1", "");
  const std::string run = env.run().document().at("id");
  const auto port = to_text(env.query({"serve", run, "--port", "0", "--budget", "1"}).at("port"));
  env.query({"backup", "backup.tar"});
  env.query({"daemon", "stop"});

  const lab new_env;
  new_env.configure({{"moved_from", to_text(env.provider.base_url())}});
  const auto restored = new_env.query({"restore", env.folder / "backup.tar"});
  EXPECT_EQ(restored.at("held_services"), 1);
  EXPECT_EQ(restored.at("other_users_runs"), 0);
  EXPECT_THAT(text_at(new_env.query({"serve"}).at(0), "problem"), HasSubstr("restored"));
  EXPECT_EQ(new_env.query({"serve", run, "--port", port, "--budget", "0.5"}).at("problem"), nullptr);
}

}  // namespace
}  // namespace understudy::testing
