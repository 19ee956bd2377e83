#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "core/text.hpp"
#include "simulation/evolution/breeder.hpp"
#include "simulation/evolution/early_drop.hpp"
#include "simulation/evolution/engine.hpp"
#include "simulation/evolution/lineage_row.hpp"
#include "simulation/evolution/reflection.hpp"
#include "simulation/evolution/selections.hpp"
#include "tests/studies/scripted_context.hpp"

namespace understudy::evolution {
namespace {

/// A prompt's fitness is a hash of its text. Prompts that contain a 7 are rejected.
struct random_fitness final : environment {
  std::vector<std::size_t> sizes = std::vector<std::size_t>(6, 10);

  task<std::string> first_prompt(simulation::context&) const override { co_return "First. Then."; }
  task<assessment> assess(simulation::context&, std::string prompt) const override {
    co_return assessment{seeded_rng{0, {prompt}}.uniform()};
  }
  task<std::string> rejection_reason(simulation::context&, std::string prompt) const override {
    co_return contains(prompt, "7") ? "Unlucky." : "";
  }
  json task_variables() const override { return json::object(); }
  std::vector<std::size_t> example_token_counts() const override { return sizes; }
  task<std::vector<trial>> run_trials(simulation::context&, std::string,
                                      std::vector<std::size_t> examples) const override {
    std::vector<trial> trials(examples.size());
    std::ranges::transform(examples, trials.begin(), [](std::size_t example) {
      return trial{static_cast<double>(example % 2),
                   {},
                   {{"question", fmt::format("問{}", example)}, {"reply", "答"}}};
    });
    co_return trials;
  }
};

candidate candidate_with(std::string id, std::vector<double> by_example, std::size_t generation = 0) {
  const auto mean =
      std::reduce(by_example.begin(), by_example.end()) / static_cast<double>(by_example.size());
  return {.id = std::move(id), .generation = generation, .measured = {mean, std::move(by_example)}};
}

std::string ids_of(const std::vector<candidate>& members) {
  std::string ids;
  std::ranges::for_each(members, [&](const auto& each) { ids += each.id; });
  return ids;
}

task<std::optional<population>> breed(simulation::context& ctx, const simulation::prompt_set& prompts,
                                      std::size_t generations) {
  return evolve(ctx, std::make_shared<evolution_plan>(evolution_plan{
                         .generations = generations,
                         .redraws = 1,
                         .variation_operator = prompt_breeder({prompts, "teacher", 100},
                                                              {.population = 4, .demonstrations = 2}),
                         .selection_operator = tournament(),
                         .make_environment = [](auto&) { return std::make_unique<random_fitness>(); }}));
}

testing::scripted_context evolved_in(std::string_view language) {
  const simulation::prompt_set prompts{{}, breeder_templates(), {}, language};
  testing::scripted_context ctx;
  ctx.script = [&](const draw&) { return chat_reply{fmt::format("文{0}。次{0}。", ctx.requests.size())}; };
  run_now(breed(ctx, prompts, 60));
  return ctx;
}

TEST(evolution, does_not_depend_on_the_order_of_replies) {
  const simulation::prompt_set prompts{{}, breeder_templates(), {}, "en"};
  std::set<std::string> reply_orders;
  std::set<std::string> outcomes;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    testing::scripted_context ctx;
    std::string order;
    ctx.script = [&](const draw& label) {
      order += label.step;
      return chat_reply{fmt::format(
          "Say {}. Stop.", seeded_number(0, {label.step, ctx.requests.back().messages.back().text}) % 1000)};
    };
    ASSERT_TRUE(ctx.run_shuffled(breed(ctx, prompts, 10), seed));
    reply_orders.insert(order);
    outcomes.insert(to_text({ctx.rows.at("generations.jsonl"), ctx.results}));
  }
  EXPECT_GT(reply_orders.size(), 1);
  EXPECT_EQ(outcomes.size(), 1);
}

TEST(prompt_breeder, uses_every_operator_and_keeps_nothing_that_the_environment_rejects) {
  const auto ctx = evolved_in("en");
  std::set<std::string> operators;
  std::set<std::string> statuses;
  for (const auto& row : ctx.rows.at("generations.jsonl")) {
    for (const auto name = text_at(row, "operator"); const auto part : split(name, '+')) {
      operators.emplace(part);
    }
    statuses.insert(text_at(row, "fate"));
    EXPECT_THAT(text_at(row, "prompt"), ::testing::Not(::testing::HasSubstr("7")));
    EXPECT_EQ(row.at("fate") == "rejected", row.at("rejected").size() == 2);
  }
  EXPECT_THAT(operators, ::testing::UnorderedElementsAre("first", "founder", "zero_order", "first_order",
                                                         "eda", "ranked_eda", "lineage", "hyper_zero_order",
                                                         "hyper_first_order", "lamarckian", "crossover"));
  EXPECT_THAT(statuses, ::testing::ElementsAre("kept", "rejected"));
  const auto last = ctx.results.at("generation/000060").get<population>();
  EXPECT_EQ(last.members.size(), 4);
  EXPECT_EQ(last.members.front().traits.at("demonstrations").size(), 2);
  EXPECT_THAT(last.members.front().prompt, ::testing::HasSubstr("Examples:\n\n問"));
  for (const auto& request : ctx.requests) {
    EXPECT_TRUE(request.temperature >= 0.5 && request.temperature <= 1);
  }
}

TEST(lineage_row, is_read_as_it_was_written) {
  const json stored = lineage_row{.generation = 2,
                                  .id = "2.1",
                                  .parents = {"1.1", "0.1"},
                                  .made_by = "eda",
                                  .status = candidate_status::failed,
                                  .prompt = "P",
                                  .lines = 1,
                                  .validation_scores = {{"f1", 0.5}},
                                  .problem = "No reply."};

  EXPECT_EQ(to_text(stored),
            R"({"generation":2,"id":"2.1","parents":["1.1","0.1"],"operator":"eda","fate":"failed",)"
            R"("best":false,"prompt":"P","lines":1,"scores":{"train":null,"validation":{"f1":0.5}},)"
            R"("problem":"No reply.","rejected":[]})");
  EXPECT_EQ(json(stored.get<lineage_row>()), stored);
}

TEST(prompt_breeder, speaks_only_japanese_when_asked_to) {
  for (const auto& request : evolved_in("Japanese").requests) {
    EXPECT_THAT(request.messages.front().text, ::testing::Not(::testing::ContainsRegex("[a-z] [a-z]")));
  }
}

TEST(selection, best_keeps_the_older_of_equals_and_latest_takes_the_child) {
  const auto after = [](bool takes_latest, double child) {
    return ids_of(truncation({.takes_latest = takes_latest})
                      ->survivors({candidate_with("p", {0.5})}, {{{}, candidate_with("c", {child}, 1)}}));
  };
  EXPECT_EQ(after(false, 0.6) + after(false, 0.5) + after(false, 0.4) + after(true, 0.4), "cppc");
}

TEST(selection, pareto_keeps_a_specialist_and_draws_by_fronts) {
  const auto fronts = pareto_fronts(4000);
  const auto kept = fronts->survivors({candidate_with("a", {1, 1, 1, 0}), candidate_with("b", {1, 1, 0, 0})},
                                      {{{}, candidate_with("c", {0, 0, 0, 0.1}, 1)}});
  ASSERT_EQ(ids_of(kept), "ca");
  seeded_rng rng{1, {}};
  EXPECT_NEAR(static_cast<double>(std::ranges::count(fronts->choose_parents(kept, rng), 0, &mating::parent)),
              1000, 100);
}

RC_GTEST_PROP(selection, pareto_loses_no_best_score_and_keeps_no_more_than_there_are_examples, ()) {
  std::vector<candidate> all;
  for (auto count = *rc::gen::inRange(1, 12); count > 0; --count) {
    all.push_back(candidate_with(
        std::to_string(count), *rc::gen::container<std::vector<double>>(4, rc::gen::element(0.0, 0.5, 1.0))));
  }
  const auto kept = pareto_fronts(1)->survivors(all, {});
  RC_ASSERT(kept.size() <= 4U);
  for (std::size_t example = 0; example < 4; ++example) {
    const auto score = [&](const candidate& each) { return each.measured.by_example[example]; };
    RC_ASSERT(score(std::ranges::max(kept, {}, score)) == score(std::ranges::max(all, {}, score)));
  }
}

/// How often a child that is right with this chance is stopped, against a rival that is right 7 times in 10;
/// and how often it is stopped although it would have ended ahead.
std::pair<double, double> shares_stopped(double chance) {
  constexpr int trials = 400;
  seeded_rng rng{1, {}};
  std::pair<double, double> shares;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<double> rival(100);
    std::vector<double> child(100);
    std::ranges::generate(rival, [&] { return rng.uniform() < 0.7 ? 1 : 0; });
    std::ranges::generate(child, [&] { return rng.uniform() < chance ? 1 : 0; });
    early_drop_test test{rival, 0.1};
    for (std::size_t scored = 0; scored < child.size() && !test.is_hopeless();) {
      for (const auto end = std::min(scored + test.next_stage(), child.size()); scored < end; ++scored) {
        test.add(scored, child[scored]);
      }
    }
    const bool is_ahead = std::ranges::count(child, 1) > std::ranges::count(rival, 1);
    shares.first += test.is_hopeless() ? 1.0 / trials : 0;
    shares.second += test.is_hopeless() && is_ahead ? 1.0 / trials : 0;
  }
  return shares;
}

TEST(early_drop, stops_a_worse_child_and_seldom_one_that_would_have_won) {
  EXPECT_GT(shares_stopped(0.5).first, 0.95);
  EXPECT_LT(shares_stopped(0.7).second, 0.1);
  EXPECT_LT(shares_stopped(0.85).first, 0.05);
}

RC_GTEST_PROP(minibatches, fit_their_limit_and_reach_every_example_in_a_pass, ()) {
  random_fitness env;
  env.sizes =
      *rc::gen::nonEmpty(rc::gen::container<std::vector<std::size_t>>(rc::gen::inRange<std::size_t>(1, 50)));
  const minibatch_limits limits{.tokens = *rc::gen::inRange<std::size_t>(1, 500)};
  const auto size = minibatch(env, limits, 0, 1).size();
  std::set<std::size_t> reached;
  for (std::size_t number = 0; number * size < env.sizes.size(); ++number) {
    std::size_t tokens = 0;
    for (const auto example : minibatch(env, limits, number, 1)) {
      reached.insert(example);
      tokens += env.sizes[example];
    }
    RC_ASSERT(size == 1U || tokens <= limits.tokens);
  }
  RC_ASSERT(reached.size() == env.sizes.size());
}

}  // namespace
}  // namespace understudy::evolution
