#include <set>

#include "core/hash.hpp"
#include "store/journal.hpp"
#include "tests/programs/high_street.hpp"

namespace understudy::testing {
namespace {

/// The conversations whose answers are on disk, read from a copy so that the daemon does its own recovery.
std::set<std::string> committed_calls(const lab& here, const std::string& run) {
  const scratch_folder copied;
  copy(here.home / "store", copied / "store");
  const store::journal journal{copied / "store"};
  const auto stored = journal.latest();
  std::set<std::string> digests;
  stored.for_each_calling_unit(run, [&](std::string_view unit) {
    for (const auto& use : stored.calls(run, unit)) {
      digests.insert(question{vendor::openai, stored.request(use.key)}.digest());
    }
  });
  return digests;
}

TEST(crash, ten_kills_change_no_result_and_buy_no_committed_answer_again) {
  lab here;
  here.configure({{"max_in_flight", "16"}});
  here.write_experiment(80, "methods = ['baseline', 'scp', 'ccp-r', 'ccp-g']");
  // Each life gets only so far, however slow the test is to kill it.
  const auto allowed = std::make_shared<std::atomic<std::size_t>>(0);
  here.provider.follow([allowed](const received_call& call) {
    wait_until([&] { return call.number < *allowed; });
    std::this_thread::sleep_for(1ms * (seeded_number(call.number, {"delay"}) % 10));
    call.answer();
  });

  auto daemon = here.start_daemon();
  const auto id = here.run_detached();
  std::vector<std::pair<std::size_t, std::set<std::string>>> committed_before_call;
  for (std::uint64_t kill = 0; kill < 10; ++kill) {
    const auto moment = here.provider.calls() + 1 + seeded_number(kill, {"moment"}) % 30;
    *allowed = moment + 10;
    wait_until([&] { return here.provider.calls() >= moment; });
    daemon->signal(SIGKILL);
    daemon->finish();
    committed_before_call.emplace_back(here.provider.calls(), committed_calls(here, id));
    daemon = here.start_daemon();
  }
  EXPECT_EQ(here.query({"status", id}).at("state"), "running");
  *allowed = SIZE_MAX;

  EXPECT_EQ(final_results(here, id), calm_results(here));
  const auto asked = here.provider.questions();
  for (const auto& [first_later, committed] : committed_before_call) {
    for (const auto& later : std::span{asked}.subspan(first_later)) {
      EXPECT_FALSE(committed.contains(later.digest()));
    }
  }
  const auto status = here.query({"status", id});
  expect_bill_within_account(here, status);
  EXPECT_THAT(committed_before_call.back().second, Not(IsEmpty()));
  EXPECT_GT(status.at("unconfirmed_usd"), 0) << "no kill met a call in flight";
}

TEST(crash, sigterm_waits_for_the_calls_in_flight_and_the_run_goes_on_after_it) {
  lab here;
  here.configure({{"max_in_flight", "4"}});
  here.write_experiment(10, "methods = 'scp'");
  const auto held = hold_after(here, 0);
  const auto daemon = here.start_daemon();
  const auto id = here.run_detached();
  wait_until([&] { return here.provider.calls() == 4; });

  daemon->signal(SIGTERM);
  wait_until([&] { return contains(daemon->err_so_far(), "waiting for 4 calls"); });
  held->open();
  EXPECT_THAT(daemon->finish(), exits(0));
  EXPECT_EQ(here.provider.calls(), 4);

  EXPECT_EQ(final_results(here, id), calm_results(here));
  EXPECT_EQ(here.provider.calls(), 10);
  EXPECT_EQ(here.query({"status", id}).at("unconfirmed_usd"), 0);
}

TEST(crash, a_run_whose_key_was_only_in_memory_pauses_and_resume_hands_it_over) {
  lab here;
  here.write_experiment(5, "methods = 'scp'");
  const auto held = hold_after(here, 0);
  const auto key = std::exchange(here.environment["LAB_KEY"], std::nullopt);
  auto daemon = here.start_daemon();
  here.environment["LAB_KEY"] = key;
  const auto id = here.run_detached();
  wait_until([&] { return here.provider.calls() == 5; });
  daemon->signal(SIGKILL);
  daemon->finish();
  held->open();

  here.environment["LAB_KEY"].reset();
  daemon = here.start_daemon();
  EXPECT_EQ(here.query({"status", id}).at("reason"), "credentials");
  here.environment["LAB_KEY"] = key;
  here.query({"resume", id});
  EXPECT_EQ(final_results(here, id), calm_results(here));
}

TEST(crash, cancelling_while_the_daemon_is_stopped_does_not_let_the_run_go_on_first) {
  lab here;
  here.configure({{"max_in_flight", "2"}});
  here.write_experiment(10, "methods = 'scp'");
  const auto held = hold_after(here, 0);
  const auto daemon = here.start_daemon();
  const auto id = here.run_detached();
  wait_until([&] { return here.provider.calls() == 2; });
  daemon->signal(SIGTERM);
  wait_until([&] { return here.query({"daemon", "status"}).at("stopping") == true; });
  held->open();
  daemon->finish();

  EXPECT_EQ(here.query({"cancel", id}).at("state"), "cancelled");
  here.query({"daemon", "stop"});
  EXPECT_EQ(here.provider.calls(), 2);
}

TEST(crash, a_nearly_full_disk_pauses_the_run_and_loses_no_answer) {
  lab here;
  here.write_experiment(30);
  const auto daemon = here.start_daemon("forgetful_daemon");
  const auto held = hold_after(here, 0);
  const auto run = here.run_detached();
  wait_until([&] { return here.provider.calls() > 0; });
  here.folder.write("home/full", "");
  held->open();
  EXPECT_EQ(here.command({"watch", run, "--json"}).document().at("reason"), "disk");
  remove(here.home / "full");
  here.query({"resume", run});
  EXPECT_EQ(final_results(here, run), calm_results(here));
  EXPECT_EQ(here.provider.calls(), 60);
}

TEST(crash, a_large_cast_goes_on_from_its_note_and_a_retry_still_finds_early_failures) {
  lab here;
  write_street(here, 1300, intent_question);
  here.folder.write("concepts.csv", "id,text\ncup,A cup.\n");
  auto daemon = here.start_daemon();
  const auto held = std::make_shared<gate>();
  here.provider.follow([held](const received_call& call) {
    if (call.number == 1290) {
      held->pass();
    }
    call.number == 0 ? call.refuse(400, "context_length_exceeded", "Too long.") : say(call, "4");
  });
  const auto run = here.run_detached();
  wait_until([&] { return here.query({"status", run}).at("units").at("done") == 1298; });
  daemon->signal(SIGKILL);
  daemon->finish();
  held->open();
  EXPECT_THAT(here.command({"watch", run}), exits(4));
  here.query({"resume", run, "--retry-failed"});
  EXPECT_EQ(std::ranges::count(final_results(here, run), '\n'), 1300);
  EXPECT_EQ(here.provider.calls(), 1302);
}

TEST(crash, a_run_owns_its_inputs) {
  lab here;
  here.write_experiment(8, "methods = 'ccp-r'", "budget_usd = 1\nmax_calls = 3");
  const std::string id = here.run().document().at("id");
  here.write_experiment(8, "methods = 'ccp-r'");
  const auto expected = calm_results(here);

  here.query({"daemon", "stop"});
  remove(here.folder / "reviews.jsonl");
  remove(here.folder / "experiment.toml");
  here.query({"resume", id, "--max-calls", "8"});
  EXPECT_EQ(final_results(here, id), expected);
}

}  // namespace
}  // namespace understudy::testing
