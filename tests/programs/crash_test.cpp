#include <set>

#include "core/hash.hpp"
#include "store/journal.hpp"
#include "tests/programs/panel_setup.hpp"

namespace understudy::testing {
namespace {

/// The conversations whose answers are on disk, read from a copy so that the daemon does its own recovery.
std::set<std::string> committed_calls(const lab& env, const std::string& run) {
  const scratch_folder scratch;
  copy(env.home / "store", scratch / "store");
  const store::journal journal{scratch / "store"};
  const auto stored = journal.latest();
  std::set<std::string> digests;
  stored.for_each_calling_unit(run, [&](std::string_view unit) {
    for (const auto& use : stored.calls(run, unit)) {
      digests.insert(chat_request{vendor::openai, stored.request(use.key)}.digest());
    }
  });
  return digests;
}

TEST(crash, ten_kills_change_no_result_and_buy_no_committed_answer_again) {
  lab env;
  env.configure({{"max_in_flight", "16"}});
  env.write_experiment(80, "methods = ['baseline', 'scp', 'ccp-r', 'ccp-g']");
  // Bounds the calls between restarts, however slow the test is to kill the daemon.
  const auto call_limit = std::make_shared<std::atomic<std::size_t>>(0);
  env.provider.set_script([call_limit](const received_call& call) {
    wait_until([&] { return call.number < *call_limit; });
    std::this_thread::sleep_for(1ms * (seeded_number(call.number, {"delay"}) % 10));
    call.answer();
  });

  auto daemon = env.start_daemon();
  const auto id = env.run_detached();
  std::vector<std::pair<std::size_t, std::set<std::string>>> committed_before_call;
  for (std::uint64_t kill = 0; kill < 10; ++kill) {
    const auto kill_at = env.provider.calls() + 1 + seeded_number(kill, {"moment"}) % 30;
    *call_limit = kill_at + 10;
    wait_until([&] { return env.provider.calls() >= kill_at; });
    daemon->kill();
    committed_before_call.emplace_back(env.provider.calls(), committed_calls(env, id));
    daemon = env.start_daemon();
  }
  EXPECT_EQ(env.query({"status", id}).at("state"), "running");
  *call_limit = SIZE_MAX;

  EXPECT_EQ(final_results(env, id), fault_free_results(env));
  const auto requests = env.provider.chat_requests();
  for (const auto& [first_later, committed] : committed_before_call) {
    for (const auto& later : std::span{requests}.subspan(first_later)) {
      EXPECT_FALSE(committed.contains(later.digest()));
    }
  }
  const auto status = env.query({"status", id});
  expect_bill_matches_accounting(env, status);
  EXPECT_THAT(committed_before_call.back().second, Not(IsEmpty()));
  EXPECT_GT(status.at("unconfirmed_usd"), 0) << "no kill met a call in flight";
}

TEST(crash, sigterm_waits_for_the_calls_in_flight_and_the_run_goes_on_after_it) {
  lab env;
  env.configure({{"max_in_flight", "4"}});
  env.write_experiment(10, "methods = 'scp'");
  const auto call_gate = hold_after(env, 0);
  const auto daemon = env.start_daemon();
  const auto id = env.run_detached();
  wait_until([&] { return env.provider.calls() == 4; });

  daemon->signal(SIGTERM);
  wait_until([&] { return contains(daemon->stderr_so_far(), "waiting for 4 calls"); });
  call_gate->open();
  EXPECT_THAT(daemon->finish(), exits(0));
  EXPECT_EQ(env.provider.calls(), 4);

  EXPECT_EQ(final_results(env, id), fault_free_results(env));
  EXPECT_EQ(env.provider.calls(), 10);
  EXPECT_EQ(env.query({"status", id}).at("unconfirmed_usd"), 0);
}

TEST(crash, a_run_whose_key_was_only_in_memory_pauses_until_resume_supplies_it) {
  lab env;
  env.write_experiment(5, "methods = 'scp'");
  const auto call_gate = hold_after(env, 0);
  const auto key = std::exchange(env.environment["LAB_KEY"], std::nullopt);
  auto daemon = env.start_daemon();
  env.environment["LAB_KEY"] = key;
  const auto id = env.run_detached();
  wait_until([&] { return env.provider.calls() == 5; });
  daemon->kill();
  call_gate->open();

  env.environment["LAB_KEY"].reset();
  daemon = env.start_daemon();
  EXPECT_EQ(env.query({"status", id}).at("reason"), "credentials");
  env.environment["LAB_KEY"] = key;
  env.query({"resume", id});
  EXPECT_EQ(final_results(env, id), fault_free_results(env));
}

TEST(crash, cancelling_while_the_daemon_is_stopped_does_not_let_the_run_go_on_first) {
  lab env;
  env.configure({{"max_in_flight", "2"}});
  env.write_experiment(10, "methods = 'scp'");
  const auto call_gate = hold_after(env, 0);
  const auto daemon = env.start_daemon();
  const auto id = env.run_detached();
  wait_until([&] { return env.provider.calls() == 2; });
  daemon->signal(SIGTERM);
  wait_until([&] { return env.query({"daemon", "status"}).at("stopping") == true; });
  call_gate->open();
  daemon->finish();

  EXPECT_EQ(env.query({"cancel", id}).at("state"), "cancelled");
  env.query({"daemon", "stop"});
  EXPECT_EQ(env.provider.calls(), 2);
}

TEST(crash, a_nearly_full_disk_pauses_the_run_and_loses_no_answer) {
  lab env;
  env.write_experiment(30);
  const auto daemon = env.start_daemon("forgetful_daemon");
  const auto call_gate = hold_after(env, 0);
  const auto run = env.run_detached();
  wait_until([&] { return env.provider.calls() > 0; });
  env.folder.write("home/full", "");
  call_gate->open();
  EXPECT_EQ(env.command({"watch", run, "--json"}).document().at("reason"), "disk");
  remove(env.home / "full");
  env.query({"resume", run});
  EXPECT_EQ(final_results(env, run), fault_free_results(env));
  EXPECT_EQ(env.provider.calls(), 60);
}

TEST(crash, a_large_run_resumes_from_its_checkpoint_and_a_retry_still_finds_early_failures) {
  lab env;
  write_panel_experiment(env, 1300, intent_question);
  env.folder.write("concepts.csv", "id,text\ncup,A cup.\n");
  auto daemon = env.start_daemon();
  const auto call_gate = std::make_shared<gate>();
  env.provider.set_script([call_gate](const received_call& call) {
    if (call.number == 1290) {
      call_gate->wait();
    }
    call.number == 0 ? call.refuse(400, "context_length_exceeded", "Too long.") : send_text(call, "4");
  });
  const auto run = env.run_detached();
  wait_until([&] { return env.query({"status", run}).at("units").at("done") == 1298; });
  daemon->kill();
  call_gate->open();
  EXPECT_THAT(env.command({"watch", run}), exits(4));
  env.query({"resume", run, "--retry-failed"});
  EXPECT_EQ(std::ranges::count(final_results(env, run), '\n'), 1300);
  EXPECT_EQ(env.provider.calls(), 1302);
}

TEST(crash, a_run_resumes_after_its_input_files_are_deleted) {
  lab env;
  env.write_experiment(8, "methods = 'ccp-r'", "budget_usd = 1\nmax_calls = 3");
  const std::string id = env.run().document().at("id");
  env.write_experiment(8, "methods = 'ccp-r'");
  const auto expected = fault_free_results(env);

  env.query({"daemon", "stop"});
  remove(env.folder / "reviews.jsonl");
  remove(env.folder / "experiment.toml");
  env.query({"resume", id, "--max-calls", "8"});
  EXPECT_EQ(final_results(env, id), expected);
}

}  // namespace
}  // namespace understudy::testing
