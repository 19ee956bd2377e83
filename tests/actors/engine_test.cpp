#include "actors/engine.hpp"

#include <gmock/gmock.h>

#include <future>

#include "tests/lab/lab.hpp"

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

task<> conclude_slowly(simulation::context& ctx, store::journal& journal) {
  stall(journal);
  ctx.set_result("found");
  co_return;
}

task<> emit_conclusion_of_child(simulation::context& ctx, store::journal& journal) {
  const simulation::unit slow{"child", nullptr, [&](auto& inner) { return conclude_slowly(inner, journal); }};
  co_await ctx.map({1, [slow](std::size_t) { return std::vector{slow}; }});
  ctx.emit(ctx.result_of("child"));
}

class engine_test : public ::testing::Test {
protected:
  store::run_state_record run_to_end(body main) {
    auto route = std::make_shared<gateway::route>();
    route->provider.in_flight_max = 1;
    actors.journal().commit(store::transaction{}.put_state_record("run", {}));
    actors.start(std::make_shared<run_plan>(run_plan{{.id = "run", .routes = {{"p/m", route}}},
                                                     {.study = "reviews", .model = {"p", "m"}},
                                                     std::make_shared<study_of>(std::move(main))}),
                 {});
    testing::wait_until([&] { return stored().state_record("run")->state != run_state::running; });
    return *stored().state_record("run");
  }

  store::reader stored() const { return actors.journal().latest(); }

  testing::scratch_folder folder;
  engine actors{std::make_unique<store::journal>(folder / "store"), {}};
};

TEST_F(engine_test, parents_wait_for_their_children_without_holding_the_window) {
  EXPECT_EQ(run_to_end([](auto& ctx) { return map_children(ctx, "", 5, branch); }).state, run_state::done);
  EXPECT_EQ(stored().totals("run").units_done, 5 + 14);
  EXPECT_EQ(stored().unit("run", "11")->error, "bad luck");
  EXPECT_THAT(stored().rows("run", "1"), ::testing::ElementsAre("after 1"));
  EXPECT_THAT(stored().rows("run", "42"), ::testing::ElementsAre("42"));
}

TEST_F(engine_test, a_parent_finds_what_its_child_left_however_slow_the_journal) {
  run_to_end([&](auto& ctx) { return emit_conclusion_of_child(ctx, actors.journal()); });
  EXPECT_THAT(stored().rows("run", "main"), ::testing::ElementsAre("found"));
}

TEST_F(engine_test, any_other_exception_fails_the_run_and_says_why) {
  const auto ended = run_to_end([](auto& ctx) { return map_children(ctx, "", 5, broken); });
  EXPECT_EQ(ended.state, run_state::failed);
  EXPECT_EQ(ended.cause.message, "a bug");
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
  EXPECT_EQ(to_text(actors.evaluate({{0, lengths, {"a", "bb"}}})), "[[1,2]]");
  EXPECT_EQ(to_text(actors.evaluate({{0, lengths, {"ccc", "a"}}, {1, lengths, {"a"}}})), "[[3,1],[1]]");
  EXPECT_EQ(texts_seen, 4);
}

}  // namespace
}  // namespace understudy::actors
