#include "actors/engine.hpp"

#include <gmock/gmock.h>

#include <future>
#include <semaphore>

#include "tests/lab/lab.hpp"
#include "tests/support/gossip.hpp"

namespace understudy::actors {
namespace {

using body = std::function<task<>(simulation::context&)>;

class study_of final : public simulation::study {
public:
  explicit study_of(body main) : main_{std::move(main)} {}

  json resolved_settings() const override { return {}; }
  report::result_schema import(const simulation::data_files&, const simulation::input_sink&) const override {
    return {};
  }
  task<> run(simulation::context& ctx) const override { return main_(ctx); }

private:
  body main_;
};

using child = task<> (*)(simulation::context&, std::string id);

task<> map_children(simulation::context& ctx, const std::string& parent, std::size_t count, child work) {
  const auto units_of = [=](std::size_t member) {
    const auto id = fmt::format("{}{}", parent, member);
    return std::vector<simulation::unit>{{id, nullptr, [=](auto& inner) { return work(inner, id); }}};
  };
  return ctx.map({count, units_of});
}

task<> leaf(simulation::context& ctx, std::string id) {
  if (id == "11") {
    throw simulation::unit_failure{"bad luck"};
  }
  ctx.emit(co_await ctx.compute([id] { return json(id); }));
}

task<> branch(simulation::context& ctx, std::string id) {
  co_await map_children(ctx, id, 3, leaf);
  ctx.emit("after " + id);
}

task<> broken(simulation::context& ctx, std::string) {
  co_await ctx.compute([]() -> json { throw std::logic_error{"a bug"}; });
}

/// Returns once the journal's writer is asleep.
void stall(store::journal& journal) {
  const auto has_begun = std::make_shared<std::promise<void>>();
  journal.commit({}, [has_begun](const auto&) {
    has_begun->set_value();
    std::this_thread::sleep_for(std::chrono::milliseconds{200});
  });
  has_begun->get_future().wait();
}

task<> set_result_slowly(simulation::context& ctx, store::journal& journal) {
  stall(journal);
  ctx.set_result("found");
  co_return;
}

task<> emit_result_of_child(simulation::context& ctx, store::journal& journal) {
  const simulation::unit slow{"child", nullptr,
                              [&](auto& inner) { return set_result_slowly(inner, journal); }};
  co_await ctx.map({1, [slow](std::size_t) { return std::vector{slow}; }});
  ctx.emit(ctx.result_of("child"));
}

/// Blocks an evaluator until the gate opens.
task<> wait_if(simulation::context& ctx, bool must_wait, testing::gate& gate) {
  if (must_wait) {
    co_await ctx.compute([&gate] {
      gate.wait();
      return json();
    });
  }
}

/// Keeps the unit from ever ending, without blocking a thread.
task<> hang_if(bool must_hang) {
  if (must_hang) {
    co_await oneshot<ack>{};
  }
}

task<> fail_if(bool must_fail) {
  if (must_fail) {
    throw simulation::unit_failure{"No reply."};
  }
  co_return;
}

task<ack> map_four(simulation::context& ctx, std::string prefix, body work) {
  co_await ctx.map({4, [=](std::size_t member) {
                      return std::vector<simulation::unit>{{prefix + std::to_string(member), nullptr, work}};
                    }});
  co_return ack{};
}

task<> map_concurrently(simulation::context& ctx, body work) {
  std::vector<task<ack>> maps;
  maps.reserve(4);
  for (const auto* prefix : {"a", "b", "c", "d"}) {
    maps.push_back(map_four(ctx, prefix, work));
  }
  co_await when_all(std::move(maps));
}

task<> run_programs(simulation::context& ctx, std::vector<std::string> names, std::function<json()> program) {
  std::vector<task<json>> jobs;
  jobs.reserve(names.size());
  for (const auto& name : names) {
    jobs.push_back(ctx.job(name, program));
  }
  ctx.emit(co_await when_all(std::move(jobs)));
}

task<> count_when_waiting(std::atomic<int>& count, task<> work) {
  work.start();
  ++count;
  co_await work;
}

std::vector<std::string> distinct_names(std::size_t count) {
  std::vector<std::string> names(count);
  std::ranges::generate(names, [number = 0]() mutable { return std::to_string(number++); });
  return names;
}

class engine_test : public ::testing::Test {
protected:
  /// The run's window is two units.
  void start(const std::string& run, body main, const start_options& options = {}) {
    auto route = std::make_shared<gateway::route>();
    route->provider.in_flight_max = 1;
    if (!stored().state_record(run)) {
      actors->journal().commit(store::transaction{}.put_state_record(run, {}));
    }
    actors->start(std::make_shared<run_plan>(run_plan{{.id = run, .routes = {{"p/m", route}}},
                                                      {.study = "reviews", .model = {"p", "m"}},
                                                      std::make_shared<study_of>(std::move(main))}),
                  options);
  }

  store::run_state_record wait_for_end(const std::string& run) const {
    testing::wait_until([&] { return stored().state_record(run)->state != run_state::running; });
    return *stored().state_record(run);
  }

  store::run_state_record run_to_end(body main, const start_options& options = {}) {
    start("run", std::move(main), options);
    return wait_for_end("run");
  }

  void restart() {
    actors.reset();
    actors.emplace(std::make_unique<store::journal>(folder / "store"), models::server_options{});
  }

  /// Member 1 waits at the gate in round 0, and so ends last.
  body gossip_with_slow_member() {
    return [this](auto& ctx) {
      return ctx.run_rounds(testing::gossip([this](auto& inner, const auto& input) {
        ++started;
        return wait_if(inner, input.member == 1, gate);
      }));
    };
  }

  store::reader stored() const { return actors->journal().latest(); }
  void SetUp() override { restart(); }
  void TearDown() override { gate.open(); }

  testing::scratch_folder folder;
  testing::gate gate;
  std::atomic<int> started = 0;
  std::optional<engine> actors;
};

TEST_F(engine_test, parents_wait_for_their_children_without_holding_the_window) {
  EXPECT_EQ(run_to_end([](auto& ctx) { return map_children(ctx, "", 5, branch); }).state, run_state::done);
  EXPECT_EQ(stored().totals("run").units_done, 5 + 14);
  EXPECT_EQ(stored().unit("run", "11")->error, "bad luck");
  EXPECT_THAT(stored().rows("run", "1"), ::testing::ElementsAre("after 1"));
  EXPECT_THAT(stored().rows("run", "42"), ::testing::ElementsAre("42"));
}

TEST_F(engine_test, a_parent_finds_what_its_child_left_however_slow_the_journal) {
  run_to_end([&](auto& ctx) { return emit_result_of_child(ctx, actors->journal()); });
  EXPECT_THAT(stored().rows("run", "main"), ::testing::ElementsAre("found"));
}

TEST_F(engine_test, any_other_exception_fails_the_run_and_says_why) {
  const auto ended = run_to_end([](auto& ctx) { return map_children(ctx, "", 5, broken); });
  EXPECT_EQ(ended.state, run_state::failed);
  EXPECT_EQ(ended.cause.message, "a bug");
}

TEST_F(engine_test, concurrent_maps_of_one_unit_share_the_window) {
  std::atomic<int> spawned = 0;
  start("run", [&](auto& ctx) {
    return map_concurrently(ctx, [&](auto&) {
      ++spawned;
      return hang_if(true);
    });
  });
  // Another run goes from start to end meanwhile, so this one has had every chance to spawn more.
  start("other", [](auto& ctx) { return map_children(ctx, "", 5, branch); });
  wait_for_end("other");
  testing::wait_until([&] { return spawned >= 2; });
  restart();
  EXPECT_EQ(spawned, 2);
}

TEST_F(engine_test, a_long_computation_holds_up_no_other_while_an_evaluator_is_idle) {
  start("slow", [&](auto& ctx) { return wait_if(ctx, true, gate); });
  EXPECT_EQ(run_to_end([](auto& ctx) { return map_children(ctx, "", 9, branch); }).state, run_state::done);
  EXPECT_EQ(stored().state_record("slow")->state, run_state::running);
}

TEST_F(engine_test, programs_run_concurrently_in_a_bounded_pool_and_delay_no_scoring) {
  start("slow", [&](auto& ctx) {
    return run_programs(ctx, distinct_names(20), [&] {
      ++started;
      gate.wait();
      return json(1);
    });
  });
  testing::wait_until([&] { return started >= 2; });
  EXPECT_EQ(run_to_end([](auto& ctx) { return map_children(ctx, "", 3, branch); }).state, run_state::done);
  EXPECT_LE(started, 8);
  gate.open();
  EXPECT_EQ(wait_for_end("slow").state, run_state::done);
  EXPECT_EQ(started, 20);
}

TEST_F(engine_test, runs_take_turns_at_the_pool_of_programs) {
  std::counting_semaphore<> may_end{0};
  start("slow", [&](auto& ctx) {
    return count_when_waiting(started, run_programs(ctx, distinct_names(20), [&] {
                                return json(may_end.try_acquire_for(std::chrono::minutes{1}));
                              }));
  });
  testing::wait_until([&] { return started == 1; });
  start("run", [&](auto& ctx) {
    return count_when_waiting(started, run_programs(ctx, {"quick"}, [] { return json(1); }));
  });
  testing::wait_until([&] { return started == 2; });
  may_end.release(2);
  EXPECT_EQ(wait_for_end("run").state, run_state::done);
  EXPECT_EQ(stored().state_record("slow")->state, run_state::running);
  may_end.release(18);
  wait_for_end("slow");
}

TEST_F(engine_test, equal_programs_are_run_once_even_if_requested_together) {
  run_to_end([&](auto& ctx) { return run_programs(ctx, {"a", "a", "a"}, [&] { return json(++started); }); });
  EXPECT_EQ(to_text(stored().rows("run", "main")), "[[1,1,1]]");
}

TEST_F(engine_test, a_round_waits_for_its_slowest_member_and_sorts_messages_by_sender) {
  start("run", gossip_with_slow_member());
  testing::wait_until(
      [&] { return actors->activity("run").notice == "In round 0, 2 of 3 active members are done."; });
  EXPECT_EQ(started, 3);
  gate.open();
  EXPECT_EQ(wait_for_end("run").state, run_state::done);
  EXPECT_EQ(to_text(stored().unit_result("run", "4/0")), testing::all_gossip);
  EXPECT_EQ(stored().totals("run").units_done, 7);
}

TEST_F(engine_test, a_paused_population_starts_no_member_until_it_is_resumed) {
  start("run", gossip_with_slow_member());
  testing::wait_until([&] { return started == 3; });
  actors->pause("run", {pause_reason::user});
  gate.open();
  testing::wait_until([&] { return actors->activity("run").notice.starts_with("In round 1, 0 of 2"); });
  EXPECT_EQ(started, 3);
  run_to_end(gossip_with_slow_member(), {.limits = config::run_limits{}});
  EXPECT_EQ(to_text(stored().unit_result("run", "4/0")), testing::all_gossip);
}

TEST_F(engine_test, cancelling_a_run_stops_its_population) {
  start("run", gossip_with_slow_member());
  testing::wait_until([&] { return started == 3 && !actors->activity("run").notice.empty(); });
  actors->cancel("run");
  testing::wait_until([&] { return actors->activity("run").notice.empty(); });
  gate.open();
  restart();
  EXPECT_EQ(started, 3);
  EXPECT_EQ(stored().state_record("run")->state, run_state::cancelled);
}

TEST_F(engine_test, a_restart_resumes_in_the_same_round_with_its_messages_and_skips_earlier_rounds) {
  start("run", [&](auto& ctx) {
    return ctx.run_rounds(testing::gossip([&](auto&, const auto& input) {
      ++started;
      return hang_if(input.round == 2);
    }));
  });
  testing::wait_until([&] { return started == 6; });
  restart();

  std::vector<std::size_t> rounds_planned;
  run_to_end([&](auto& ctx) {
    auto plan = testing::gossip([&](auto&, const auto&) {
      ++started;
      return hang_if(false);
    });
    plan.scheduled = [&, scheduled = plan.scheduled](std::size_t round) {
      rounds_planned.push_back(round);
      return scheduled(round);
    };
    return ctx.run_rounds(std::move(plan));
  });
  EXPECT_THAT(rounds_planned, ::testing::ElementsAre(2, 3, 4));
  EXPECT_EQ(started, 6 + 2);
  EXPECT_EQ(to_text(stored().unit_result("run", "4/0")), testing::all_gossip);
}

TEST_F(engine_test, a_retry_continues_from_the_round_that_failed) {
  const auto failing_in = [](std::size_t round) {
    return [round](auto& ctx) {
      return ctx.run_rounds(testing::gossip(
          [round](auto&, const auto& input) { return fail_if(input.round == round && input.member > 0); }));
    };
  };
  run_to_end(failing_in(1));
  EXPECT_EQ(stored().totals("run").units_failed, 2);
  run_to_end(failing_in(9), {.limits = config::run_limits{}, .retry_failed = true});
  EXPECT_EQ(stored().totals("run").units_failed, 0);
  EXPECT_EQ(to_text(stored().unit_result("run", "4/0")), testing::all_gossip);
}

TEST_F(engine_test, a_models_result_is_worked_out_once_for_each_owner) {
  std::atomic<std::size_t> texts_seen = 0;
  const auto lengths = std::make_shared<local_evaluator>(
      local_evaluator{"digest", [&](texts_view texts, texts_view) {
                        texts_seen += texts.size();
                        std::vector<json> results(texts.size());
                        std::ranges::transform(texts, results.begin(), &std::string::size);
                        return results;
                      }});
  EXPECT_EQ(to_text(actors->evaluate({{0, lengths, {"a", "bb"}}})), "[[1,2]]");
  EXPECT_EQ(to_text(actors->evaluate({{0, lengths, {"ccc", "a"}}, {1, lengths, {"a"}}})), "[[3,1],[1]]");
  EXPECT_EQ(texts_seen, 4);
}

}  // namespace
}  // namespace understudy::actors
