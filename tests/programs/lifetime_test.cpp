// The daemon stays up, and stops when it is told to.

#include <csignal>
#include <fstream>
#include <future>

#include "core/files.hpp"
#include "store/journal.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

/// Its import takes many minutes.
void write_huge_panel(const lab& here) {
  here.folder.write("concepts.csv", "id,text\ncup,A cup that folds.\n");
  here.folder.write(
      "experiment.toml",
      "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\nconcepts = 'concepts.csv'\n"
      "[panel]\nsize = 100000000\nquotas.town = {York = 0.5, Bath = 0.5}\n"
      "[[panel.questions]]\nid = 'why'\ntext = 'Why?'\ntype = 'text'");
}

bool is_reading_an_upload(const lab& here) {
  return exists(here.home / "uploads") && !is_empty(here.home / "uploads");
}

TEST(lifetime, work_ends_with_its_client_and_no_run_starts) {
  for (const auto* command : {"run", "estimate"}) {
    const lab here;
    write_huge_panel(here);
    const auto client = here.start({command});
    wait_until([&] {
      return contains(client->err_so_far(), "the data") || contains(client->err_so_far(), "Rehearsing");
    });
    ASSERT_TRUE(is_reading_an_upload(here));
    client->signal(SIGINT);
    client->finish();
    wait_until([&] { return !is_reading_an_upload(here); });
    EXPECT_THAT(here.query({"ls"}), IsEmpty());
    EXPECT_EQ(here.provider.calls(), 0);
  }
}

TEST(lifetime, the_daemon_stops_in_the_middle_of_an_estimate) {
  const lab here;
  write_huge_panel(here);
  const auto daemon = here.start_daemon();
  const auto client = here.start({"estimate"});
  wait_until([&] { return contains(client->err_so_far(), "Rehearsing"); });
  daemon->signal(SIGTERM);
  const auto ended = daemon->finish();
  EXPECT_THAT(ended, exits(0));
  EXPECT_THAT(ended.err, Not(HasSubstr("work under way")));
  EXPECT_THAT(client->finish(), exits(1));
}

TEST(lifetime, an_unfinished_run_of_an_unknown_study_is_paused_and_can_be_removed) {
  const lab here;
  here.write_experiment(1);
  const auto id = text_at(here.run({"--set", "max_calls=0"}).document(), "id");
  here.command({"daemon", "stop"});
  {
    store::journal journal{here.home / "store"};
    auto run = journal.latest().run(id).value();
    run.experiment["study"] = "from-a-later-release";
    journal.commit(std::move(store::transaction{}.put_run(run).put_standing(id, {run_state::running})));
  }
  const auto status = here.query({"ls"}).at(0);
  EXPECT_EQ(status.at("state"), "paused");
  EXPECT_THAT(text_at(status, "message"), HasSubstr("no study \"from-a-later-release\""));
  EXPECT_THAT(here.command({"resume", id}), exits(2));
  EXPECT_THAT(here.command({"chat", id}), exits(2));
  EXPECT_THAT(here.command({"rm", id}), exits(0));
}

TEST(lifetime, runs_are_listed_while_they_are_being_removed) {
  const lab here;
  here.write_experiment(1, "", "budget_usd = 1\nmax_calls = 0");
  words runs;
  for (int seed = 0; seed < 25; ++seed) {
    runs.push_back(here.run_detached({"--set", fmt::format("seed={}", seed)}));
    here.query({"cancel", runs.back()});
  }
  auto removing = std::async(std::launch::async, [&] {
    for (const auto& id : std::views::reverse(runs)) {
      here.query({"rm", id});
    }
  });
  while (removing.wait_for(0s) != std::future_status::ready) {
    EXPECT_THAT(here.command({"ls"}), exits(0));
  }
  removing.get();
}

TEST(lifetime, a_backup_is_refused_while_the_stores_disk_is_full_or_failing) {
  const lab here;
  here.write_experiment(1);
  const auto daemon = here.start_daemon("forgetful_daemon");
  here.folder.write("home/full", "");
  EXPECT_THAT(here.command({"backup", "backup.tar"}).err, HasSubstr("Make room"));
  rename(here.home / "full", here.home / "broken");
  EXPECT_THAT(here.run(), Not(exits(0)));
  EXPECT_THAT(here.command({"backup", "backup.tar"}), exits(1));
  EXPECT_THAT(here.command({"daemon", "status"}), exits(0));
  EXPECT_FALSE(exists(here.folder / "backup.tar"));
  daemon->signal(SIGKILL);
  daemon->finish();
}

/// Kills the daemon while a run has answers and more to buy. Gives the store's log.
std::filesystem::path kill_mid_run(lab& here) {
  here.configure({{"max_in_flight", "1"}});
  here.write_experiment(10);
  const auto held = hold_after(here, 12);
  const auto daemon = here.start_daemon();
  here.run_detached();
  wait_until([&] { return here.provider.calls() == 13; });
  daemon->signal(SIGKILL);
  daemon->finish();
  held->open();
  const std::vector files(std::filesystem::directory_iterator{here.home / "store"}, {});
  return std::ranges::find_if(files, [](const auto& file) { return file.path().extension() == ".log"; })
      ->path();
}

TEST(recover, opens_a_store_whose_log_ends_in_a_torn_record_and_zeros_with_every_synced_answer) {
  lab here;
  const auto log = kill_mid_run(here);
  // A header whose record never arrived, as where a file's length is synced before its contents.
  std::ofstream{log, std::ios::app} << "\x01\x02\x03\x04\x64" << '\0' << '\x01' << std::string(5000, '\0');
  const auto damaged = read_file(log);
  EXPECT_THAT(here.command({"ls"}).err,
              AllOf(HasSubstr("understudy recover"), Not(HasSubstr("start empty"))));

  const auto done = here.query({"recover"});
  EXPECT_EQ(done.at("dropped_bytes"), 5007);
  EXPECT_EQ(done.at("dropped_data_bytes"), 6);
  EXPECT_EQ(read_file(text_at(done, "damaged_store") / log.filename()), damaged);
  const auto id = done.at("paused_runs").at(0);
  here.query({"resume", id});
  EXPECT_EQ(final_results(here, id), calm_results(here));
  EXPECT_EQ(here.provider.calls(), 21) << "only the call in flight is bought again";

  EXPECT_THAT(here.command({"recover"}).err, HasSubstr("already running"));
  here.command({"daemon", "stop"});
  EXPECT_EQ(here.query({"recover"}).at("recovered"), false);
}

TEST(recover, says_how_much_data_it_drops_after_damage_within_the_log) {
  lab here;
  const auto log = kill_mid_run(here);
  auto bytes = read_file(log);
  bytes[bytes.size() - 5000] ^= 1;
  write_file(log, bytes);
  const auto recovered = here.command({"recover"});
  EXPECT_THAT(recovered, exits(0));
  EXPECT_THAT(recovered.out, HasSubstr("held data"));
  EXPECT_LT(here.query({"ls"}).at(0).at("calls").at("sent"), 13);
}

}  // namespace
}  // namespace understudy::testing
