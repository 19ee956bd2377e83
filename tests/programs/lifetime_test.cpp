// The daemon stays up, and stops when it is told to.

#include <csignal>
#include <fstream>
#include <future>

#include "core/files.hpp"
#include "store/journal.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

/// Writes an experiment that takes many minutes to import.
void write_huge_panel(const lab& env) {
  env.folder.write("concepts.csv", "id,text\ncup,A cup that folds.\n");
  env.folder.write(
      "experiment.toml",
      "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\nconcepts = 'concepts.csv'\n"
      "[panel]\nsize = 100000000\nquotas.town = {York = 0.5, Bath = 0.5}\n"
      "[[panel.questions]]\nid = 'why'\ntext = 'Why?'\ntype = 'text'");
}

bool is_reading_an_upload(const lab& env) {
  return exists(env.home / "uploads") && !is_empty(env.home / "uploads");
}

TEST(lifetime, work_ends_with_its_client_and_no_run_starts) {
  for (const auto* command : {"run", "estimate"}) {
    const lab env;
    write_huge_panel(env);
    const auto client = env.start({command});
    wait_until([&] {
      return contains(client->stderr_so_far(), "the data") || contains(client->stderr_so_far(), "Estimating");
    });
    ASSERT_TRUE(is_reading_an_upload(env));
    client->signal(SIGINT);
    client->finish();
    wait_until([&] { return !is_reading_an_upload(env); });
    EXPECT_THAT(env.query({"ls"}), IsEmpty());
    EXPECT_EQ(env.provider.calls(), 0);
  }
}

TEST(lifetime, the_daemon_stops_in_the_middle_of_an_estimate) {
  const lab env;
  write_huge_panel(env);
  const auto daemon = env.start_daemon();
  const auto client = env.start({"estimate"});
  wait_until([&] { return contains(client->stderr_so_far(), "Estimating"); });
  daemon->signal(SIGTERM);
  const auto result = daemon->finish();
  EXPECT_THAT(result, exits(0));
  EXPECT_THAT(result.err, Not(HasSubstr("work under way")));
  EXPECT_THAT(client->finish(), exits(1));
}

TEST(lifetime, an_unfinished_run_of_an_unknown_study_is_paused_and_can_be_removed) {
  const lab env;
  env.write_experiment(1);
  const auto id = text_at(env.run({"--set", "max_calls=0"}).document(), "id");
  env.command({"daemon", "stop"});
  {
    store::journal journal{env.home / "store"};
    auto run = journal.latest().run(id).value();
    run.experiment["study"] = "from-a-later-release";
    journal.commit(std::move(store::transaction{}.put_run(run).put_state_record(id, {run_state::running})));
  }
  const auto status = env.query({"ls"}).at(0);
  EXPECT_EQ(status.at("state"), "paused");
  EXPECT_THAT(text_at(status, "message"), HasSubstr("no study \"from-a-later-release\""));
  EXPECT_THAT(env.command({"resume", id}), exits(2));
  EXPECT_THAT(env.command({"chat", id}), exits(2));
  EXPECT_THAT(env.command({"rm", id}), exits(0));
}

TEST(lifetime, runs_are_listed_while_they_are_being_removed) {
  const lab env;
  env.write_experiment(1, "", "budget_usd = 1\nmax_calls = 0");
  strings runs;
  for (int seed = 0; seed < 25; ++seed) {
    runs.push_back(env.run_detached({"--set", fmt::format("seed={}", seed)}));
    env.query({"cancel", runs.back()});
  }
  auto removing = std::async(std::launch::async, [&] {
    for (const auto& id : std::views::reverse(runs)) {
      env.query({"rm", id});
    }
  });
  while (removing.wait_for(0s) != std::future_status::ready) {
    EXPECT_THAT(env.command({"ls"}), exits(0));
  }
  removing.get();
}

TEST(lifetime, a_backup_is_refused_while_the_stores_disk_is_full_or_failing) {
  const lab env;
  env.write_experiment(1);
  const auto daemon = env.start_daemon("forgetful_daemon");
  env.folder.write("home/full", "");
  EXPECT_THAT(env.command({"backup", "backup.tar"}).err, HasSubstr("Make room"));
  rename(env.home / "full", env.home / "broken");
  EXPECT_THAT(env.run(), Not(exits(0)));
  EXPECT_THAT(env.command({"backup", "backup.tar"}), exits(1));
  EXPECT_THAT(env.command({"daemon", "status"}), exits(0));
  EXPECT_FALSE(exists(env.folder / "backup.tar"));
  daemon->kill();
}

/// Kills the daemon in the middle of a run, and returns the path of the store's write-ahead log.
std::filesystem::path kill_mid_run(lab& env) {
  env.configure({{"max_in_flight", "1"}});
  env.write_experiment(10);
  const auto call_gate = hold_after(env, 12);
  const auto daemon = env.start_daemon();
  env.run_detached();
  wait_until([&] { return env.provider.calls() == 13; });
  daemon->kill();
  call_gate->open();
  const std::vector files(std::filesystem::directory_iterator{env.home / "store"}, {});
  return std::ranges::find_if(files, [](const auto& file) { return file.path().extension() == ".log"; })
      ->path();
}

TEST(recover, opens_a_store_whose_log_ends_in_a_torn_record_and_zeros_with_every_synced_answer) {
  lab env;
  const auto log = kill_mid_run(env);
  // A header whose record never arrived, as where a file's length is synced before its contents.
  std::ofstream{log, std::ios::app} << "\x01\x02\x03\x04\x64" << '\0' << '\x01' << std::string(5000, '\0');
  const auto damaged = read_file(log);
  EXPECT_THAT(env.command({"ls"}).err, AllOf(HasSubstr("understudy recover"), Not(HasSubstr("start empty"))));

  const auto recovery = env.query({"recover"});
  EXPECT_EQ(recovery.at("dropped_bytes"), 5007);
  EXPECT_EQ(recovery.at("dropped_data_bytes"), 6);
  EXPECT_EQ(read_file(text_at(recovery, "damaged_store") / log.filename()), damaged);
  const auto id = recovery.at("paused_runs").at(0);
  env.query({"resume", id});
  EXPECT_EQ(final_results(env, id), fault_free_results(env));
  EXPECT_EQ(env.provider.calls(), 21) << "only the call in flight is bought again";

  EXPECT_THAT(env.command({"recover"}).err, HasSubstr("already running"));
  env.command({"daemon", "stop"});
  EXPECT_EQ(env.query({"recover"}).at("recovered"), false);
}

TEST(recover, says_how_much_data_it_drops_after_damage_within_the_log) {
  lab env;
  const auto log = kill_mid_run(env);
  auto bytes = read_file(log);
  bytes[bytes.size() - 5000] ^= 1;
  write_file(log, bytes);
  const auto recovered = env.command({"recover"});
  EXPECT_THAT(recovered, exits(0));
  EXPECT_THAT(recovered.out, HasSubstr("held data"));
  EXPECT_LT(env.query({"ls"}).at(0).at("calls").at("sent"), 13);
}

}  // namespace
}  // namespace understudy::testing
