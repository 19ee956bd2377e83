#include "tests/programs/tavern.hpp"

namespace understudy::testing {
namespace {

TEST(backup, one_taken_mid_run_restores_paused_in_a_new_home_and_the_run_finishes_there) {
  lab here;
  here.configure({{"max_in_flight", "2"}});
  here.write_experiment(10, "methods = 'scp'");
  const auto held = hold_after(here, 4);
  const auto run = here.run_detached();
  wait_until([&] { return here.provider.calls() == 6; });
  here.query({"backup", "backup.tar"});
  EXPECT_EQ(status(here.folder / "backup.tar").permissions(), std::filesystem::perms{0600});
  EXPECT_THAT(here.files_with(scripted_provider::key), IsEmpty());
  held->open();
  const auto original = final_results(here, run);

  const lab there;
  there.configure({{"moved_from", to_text(here.provider.base_url())}});
  const auto restored = there.query({"restore", here.folder / "backup.tar"});
  EXPECT_EQ(restored.at("paused_runs"), json::array({run}));
  EXPECT_EQ(restored.at("kept_settings"), json::array({there.home / "config.toml"}));
  const auto status = there.query({"status", run});
  EXPECT_EQ(status.at("state"), "paused");
  EXPECT_GT(status.at("unconfirmed_usd"), 0) << "two calls were in flight";
  EXPECT_EQ(there.provider.calls(), 0);

  there.query({"resume", run});
  EXPECT_EQ(final_results(there, run), original);
  EXPECT_EQ(there.provider.calls(), 6);
}

TEST(backup, a_damaged_one_or_a_home_in_use_is_refused_and_nothing_is_changed) {
  lab here;
  EXPECT_THAT(here.command({"backup", "backup.tar"}).err, HasSubstr("There is no store"));
  here.write_experiment(1);
  ASSERT_THAT(here.run(), exits(0));
  here.query({"backup", "backup.tar"});
  EXPECT_THAT(here.command({"restore", "backup.tar"}).err, HasSubstr("holds a store already"));
  EXPECT_EQ(here.query({"ls"}).size(), 1);
  here.query({"daemon", "stop"});

  const auto whole = here.read("backup.tar");
  auto altered = whole;
  altered.at(altered.find("[providers.lab]")) = '#';
  const auto new_home = here.folder / "new";
  here.environment["UNDERSTUDY_HOME"] = new_home;
  for (const auto& bytes : {whole.substr(0, whole.size() / 2), whole.substr(0, whole.find("SHA256SUMS")),
                            altered, std::string{"a,b\n"}, std::string{}}) {
    const auto ended = here.command({"restore", here.folder.write("bad.tar", bytes)});
    EXPECT_THAT(ended, exits(2));
    EXPECT_THAT(ended.err, HasSubstr("bad.tar is no whole backup"));
    EXPECT_FALSE(exists(new_home / "store") || exists(new_home / "config.toml"));
  }
  EXPECT_EQ(here.query({"restore", "backup.tar"}).at("runs"), 1);
  EXPECT_EQ(here.read("new/config.toml"), here.read("home/config.toml"));
}

TEST(backup, a_served_character_spends_nothing_until_it_is_served_again) {
  lab here;
  write_tavern(here, "", "budget_usd = 1", "");
  const std::string run = here.run().document().at("id");
  const auto port = to_text(here.query({"serve", run, "--port", "0", "--budget", "1"}).at("port"));
  here.query({"backup", "backup.tar"});
  here.query({"daemon", "stop"});

  const lab there;
  there.configure({{"moved_from", to_text(here.provider.base_url())}});
  const auto restored = there.query({"restore", here.folder / "backup.tar"});
  EXPECT_EQ(restored.at("held_services"), 1);
  EXPECT_EQ(restored.at("other_users_runs"), 0);
  EXPECT_THAT(text_at(there.query({"serve"}).at(0), "problem"), HasSubstr("restored"));
  EXPECT_EQ(there.query({"serve", run, "--port", port, "--budget", "0.5"}).at("problem"), nullptr);
}

}  // namespace
}  // namespace understudy::testing
