#include "studies/character/production.hpp"

#include "simulation/evolution/breeder.hpp"
#include "simulation/evolution/selections.hpp"
#include "simulation/units.hpp"
#include "studies/character/drift.hpp"
#include "studies/character/questions.hpp"
#include "studies/character/rule_fitness.hpp"

namespace understudy::character {
namespace {

/// How far one rule has come.
struct rule_work {
  std::size_t place = 0;
  /// How many test questions were counted on.
  std::size_t tests_planned = 0;
  /// Both are empty if no questions were found.
  std::vector<std::string> fitness_questions;
  std::vector<std::string> test_questions;
  std::optional<std::string> evolved;
};

simulation::unit_failure no_questions() {
  return simulation::unit_failure{"A rule has no questions, because the unit that was to write them failed."};
}

std::size_t tests_planned_for(const rule& one, const study_settings& chosen,
                              const supplied_questions& supplied) {
  return supplied.contains(one.id) ? std::ranges::count(supplied.at(one.id), true, &question::is_test)
                                   : (chosen.questions_to_write() + 1) / 2;
}

/// A step is one tournament, and a generation pairs everybody off.
std::size_t generations_of(const study_settings& chosen) {
  const auto steps_in_one = chosen.population / 2;
  return (chosen.steps + steps_in_one - 1) / steps_in_one;
}

/// A long conversation has all the evolved rules in it, and that is its `evolved`.
std::vector<arm> drifting_arms(const study_settings& chosen) {
  auto arms = chosen.drift_turns > 0 ? chosen.arms : std::vector<arm>{};
  std::erase(arms, arm::together);
  return arms;
}

task<> gather_questions(simulation::context& ctx, stage on, std::size_t place) {
  const auto& own = on.chosen->rules[place];
  const auto supplied = load_questions(ctx);
  const auto questions =
      supplied.contains(own.id) ? supplied.at(own.id) : co_await write_questions(ctx, on, own);
  for (const auto& [text, is_test] : questions) {
    ctx.emit_to(questions_file,
                {{"rule", own.id}, {"question", text}, {"split", is_test ? "test" : "fitness"}});
  }
  ctx.set_result(questions);
}

task<> set_usage_floor(simulation::context& ctx, rule_fitness room) {
  ctx.set_result(co_await room.find_usage_floor(ctx));
}

task<std::optional<std::string>> evolve_rule(simulation::context& ctx, stage on, rule_work work) {
  const auto& chosen = *on.chosen;
  const auto& id = chosen.rules[work.place].id;
  evolution::evolution_plan plan{.name = id + "/generation",
                                 .fields = {{"rule", id}},
                                 .generations = generations_of(chosen),
                                 .redraws = chosen.redraws,
                                 .children_max = chosen.steps,
                                 .stops_when_perfect = chosen.stop_early,
                                 .condition = {{"method", "evolved"}, {"rule", id}},
                                 .seed = on.given->seed};
  const rule_fitness without_floor{on, work.place, work.fitness_questions};
  const bool has_questions = !work.fitness_questions.empty();
  const auto floor = co_await run_alone(
      ctx,
      {id + "/floor", plan.condition,
       [=](auto& own) { return has_questions ? set_usage_floor(own, without_floor) : throw no_questions(); },
       plan.name, true});

  plan.varies = evolution::prompt_breeder({on.given->prompts, "teacher", chosen.rule_tokens_max},
                                          {.population = chosen.population});
  plan.selects = evolution::tournament();
  plan.make_environment = [on, work, floor](simulation::context&) {
    if (floor.is_null()) {
      throw simulation::unit_failure{"The rule cannot evolve, because an earlier unit failed."};
    }
    return std::make_unique<rule_fitness>(on, work.place, work.fitness_questions, floor);
  };
  const auto last =
      co_await evolution::evolve(ctx, std::make_shared<evolution::evolution_plan>(std::move(plan)));
  co_return last ? std::optional{last->best.prompt} : std::nullopt;
}

task<rule_work> work_on_rule(simulation::context& ctx, stage on, std::size_t place) {
  const auto& own = on.chosen->rules[place];
  rule_work work{place, tests_planned_for(own, *on.chosen, load_questions(ctx))};
  const simulation::unit gathering{
      .id = own.id + "/questions",
      .body = [on, place](auto& unit) { return gather_questions(unit, on, place); },
      .journals_failures = true};
  for (const question each : co_await run_alone(ctx, gathering)) {
    (each.is_test ? work.test_questions : work.fitness_questions).push_back(each.text);
  }
  if (on.chosen->has(arm::evolved)) {
    work.evolved = co_await evolve_rule(ctx, on, work);
  }
  co_return work;
}

std::string test_id(std::string_view rule_id, std::size_t number, arm method) {
  return fmt::format("{}/test/{:03}/{}", rule_id, number + 1, arm_names[method]);
}

/// Whether the evolved wording broke the rule more often than the written one, on the questions that both
/// have answered.
bool has_tested_worse(simulation::context& ctx, const rule& tested, const rule_work& work) {
  int extra_breaks = 0;
  for (std::size_t number = 0; number < work.tests_planned; ++number) {
    const auto evolved = ctx.result_of(test_id(tested.id, number, arm::evolved));
    const auto written = ctx.result_of(test_id(tested.id, number, arm::rules));
    extra_breaks += evolved.is_null() || written.is_null() ? 0 : evolved.get<int>() - written.get<int>();
  }
  return extra_breaks > 0;
}

/// The tests and the long conversations, once every rule has its wording.
class finale : public std::enable_shared_from_this<finale> {
public:
  finale(stage on, std::vector<rule_work> rules) : on_{std::move(on)}, rules_{std::move(rules)} {}

  /// Of the arms that have at most one evolved wording.
  std::vector<simulation::unit> single_tests() const {
    auto arms = on_.chosen->arms;
    std::erase(arms, arm::together);
    return tests_of(arms);
  }

  /// Of the wordings that have come through `single_tests`: all together, and in long conversations.
  std::vector<simulation::unit> joint_tests() const {
    auto all = on_.chosen->has(arm::together) ? tests_of({arm::together}) : std::vector<simulation::unit>{};
    for (const auto method : drifting_arms(*on_.chosen)) {
      for (std::size_t number = 1; number <= on_.chosen->drift_conversations; ++number) {
        all.push_back(drift_unit(method, number));
      }
    }
    return all;
  }

private:
  std::vector<simulation::unit> tests_of(const std::vector<arm>& arms) const {
    std::vector<simulation::unit> all;
    for (const auto& work : rules_) {
      for (std::size_t number = 0; number < work.tests_planned; ++number) {
        std::ranges::transform(arms, std::back_inserter(all),
                               [&](arm method) { return test_unit(work, number, method); });
      }
    }
    return all;
  }

  /// All draw alike, so arms whose prompts are equal share their replies and tie exactly.
  simulation::unit test_unit(const rule_work& work, std::size_t number, arm method) const {
    const auto& id = on_.chosen->rules[work.place].id;
    return {test_id(id, number, method),
            {{"method", arm_names[method]}, {"rule", id}},
            [self = shared_from_this(), &work, number, method](auto& ctx) {
              return self->test(ctx, work, number, method);
            },
            "test"};
  }

  simulation::unit drift_unit(arm method, std::size_t number) const {
    return {fmt::format("drift/{:03}/{}", number, arm_names[method]), nullptr,
            [self = shared_from_this(), method, number](auto& ctx) {
              const auto wordings = self->wordings_for(method == arm::evolved ? arm::together : method, 0);
              return hold_long_talk(ctx, self->on_, {method, number, self->opener(number - 1), wordings});
            },
            fmt::format("drift/{}", number)};
  }

  /// Concludes with the number of replies that break the rule.
  task<> test(simulation::context& ctx, const rule_work& work, std::size_t number, arm method) const {
    if (work.test_questions.empty()) {
      throw no_questions();
    }
    if (number >= work.test_questions.size()) {
      co_return;  // Fewer were found than were planned for.
    }
    const auto& own = on_.chosen->rules[work.place];
    const auto& question = work.test_questions[number];
    const auto wordings = wordings_for(method, work.place);
    std::vector<task<stage::attempt>> samples;
    for (int sample = 0; std::cmp_less(sample, on_.chosen->samples); ++sample) {
      samples.push_back(
          on_.answer(ctx, own, question, wordings, simulation::reply_temperature, {"reply", sample}));
    }
    int breaks = 0;
    for (int sample = 0; const auto& [reply, shown] : co_await when_all(std::move(samples))) {
      json row{{"method", arm_names[method]}, {"rule", own.id},
               {"question", question},        {"sample", ++sample},
               {"text", reply.text},          {"cut_off", reply.end == ending::cut_off}};
      row.update(shown.fields());
      row["wording"] = wordings.empty() ? json() : json(wordings[work.place]);
      ctx.emit(std::move(row));
      breaks += shown.breaks ? 1 : 0;
    }
    ctx.set_result(breaks);
  }

  std::vector<std::string> wordings_for(arm method, std::size_t tested) const {
    auto wordings = method == arm::rag ? std::vector<std::string>{} : on_.chosen->wordings();
    for (const auto& work : rules_) {
      if (method == arm::together || (method == arm::evolved && work.place == tested)) {
        wordings[work.place] = work.evolved
                                   ? *work.evolved
                                   : throw simulation::unit_failure{
                                         "A rule has no evolved wording, because an earlier unit failed."};
      }
    }
    return wordings;
  }

  /// The rules take turns to lend a test question.
  const std::string& opener(std::size_t conversation) const {
    const auto& questions = rules_[conversation % rules_.size()].test_questions;
    if (questions.empty()) {
      throw no_questions();
    }
    return questions[conversation / rules_.size() % questions.size()];
  }

  stage on_;
  std::vector<rule_work> rules_;
};

}  // namespace

std::int64_t count_units(const study_settings& chosen, const supplied_questions& supplied) {
  auto units = drifting_arms(chosen).size() * chosen.drift_conversations;
  for (const auto place : chosen.checked()) {
    // Its questions, its floor and generations, and its tests.
    units += 1 + (chosen.has(arm::evolved) ? 2 + generations_of(chosen) : 0) +
             chosen.arms.size() * tests_planned_for(chosen.rules[place], chosen, supplied);
  }
  return static_cast<std::int64_t>(units);
}

task<> produce(simulation::context& ctx, stage on) {
  std::vector<task<rule_work>> rules;
  for (const auto place : on.chosen->checked()) {
    rules.push_back(work_on_rule(ctx, on, place));
  }
  auto worked = co_await when_all(std::move(rules));
  co_await run_all(ctx, std::make_shared<finale>(on, worked)->single_tests());
  for (auto& work : worked) {
    if (const auto& own = on.chosen->rules[work.place]; has_tested_worse(ctx, own, work)) {
      work.evolved = own.text;
    }
  }
  co_await run_all(ctx, std::make_shared<finale>(std::move(on), std::move(worked))->joint_tests());
}

}  // namespace understudy::character
