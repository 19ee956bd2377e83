#include "studies/character/pipeline.hpp"

#include "simulation/evolution/breeder.hpp"
#include "simulation/evolution/selections.hpp"
#include "simulation/units.hpp"
#include "studies/character/drift.hpp"
#include "studies/character/questions.hpp"
#include "studies/character/rows.hpp"
#include "studies/character/rule_fitness.hpp"
#include "studies/character/tuning.hpp"

namespace understudy::character {
namespace {

/// One rule's questions and its evolved wording.
struct rule_work {
  std::size_t index = 0;
  /// The number of test questions that the run's unit count assumes.
  std::size_t tests_planned = 0;
  /// Both are empty if no questions were found.
  std::vector<question> fitness_questions;
  std::vector<question> test_questions;
  std::optional<std::string> evolved;
};

simulation::unit_failure no_questions() {
  return simulation::unit_failure{"A rule has no questions, because an earlier unit failed."};
}

std::size_t tests_planned_for(const rule& target, const study_settings& settings,
                              const supplied_questions& supplied) {
  return supplied.contains(target.id) ? std::ranges::count(supplied.at(target.id), true, &question::is_test)
                                      : (settings.questions_to_write() + 1) / 2 +
                                            (settings.outside_questions_to_write(target) + 1) / 2;
}

/// A step is one tournament, and a generation has one tournament for each pair of members.
std::size_t generations_of(const study_settings& settings) {
  const auto steps_in_one = settings.population / 2;
  return (settings.steps + steps_in_one - 1) / steps_in_one;
}

/// The arms that have long conversations. There `evolved` already has all the evolved rules, so `together` is
/// left out, as is `untuned`.
std::vector<arm> drifting_arms(const study_settings& settings) {
  auto arms = settings.drift_turns > 0 ? settings.arms : std::vector<arm>{};
  std::erase(arms, arm::together);
  std::erase(arms, arm::untuned);
  return arms;
}

task<> gather_questions(simulation::context& ctx, shared_state state, std::size_t index) {
  if (state.settings->tune_epochs && !state.tuned) {
    throw simulation::unit_failure{"There is no model to ask, because its tuning failed."};
  }
  const auto& target = state.settings->rules[index];
  const auto supplied = load_questions(ctx);
  const auto questions =
      supplied.contains(target.id) ? supplied.at(target.id) : co_await write_questions(ctx, state, target);
  for (const auto& [text, is_test, is_outside] : questions) {
    json row = question_row{target.id, text, is_test ? "test" : "fitness"};
    if (target.is_tested_outside()) {
      row["outside"] = is_outside;
    }
    ctx.emit_to(questions_file, std::move(row));
  }
  ctx.set_result(questions);
}

task<> set_fitness_limits(simulation::context& ctx, rule_fitness fitness) {
  ctx.set_result(co_await fitness.find_limits(ctx));
}

task<std::optional<std::string>> evolve_rule(simulation::context& ctx, shared_state state, rule_work work) {
  const auto& settings = *state.settings;
  const auto& id = settings.rules[work.index].id;
  evolution::evolution_plan plan{.name = id + "/generation",
                                 .fields = {{"rule", id}},
                                 .generations = generations_of(settings),
                                 .redraws = settings.redraws,
                                 .children_max = settings.steps,
                                 .stops_when_perfect = settings.stop_early,
                                 .condition = {{"method", "evolved"}, {"rule", id}},
                                 .seed = state.setup->seed};
  const rule_fitness without_limits{state, work.index, work.fitness_questions};
  const bool has_questions = !work.fitness_questions.empty();
  const auto stored = co_await run_alone(
      ctx, {id + "/floor", plan.condition,
            [=](auto& unit_ctx) {
              return has_questions ? set_fitness_limits(unit_ctx, without_limits) : throw no_questions();
            },
            plan.name, true});

  const auto limits = stored.is_null() ? std::nullopt : std::optional{fitness_limits::from_result(stored)};
  // Nothing can beat a perfect wording, so it needs no first population beside it.
  plan.variation_operator = evolution::prompt_breeder(
      {state.setup->prompts, "teacher", settings.rule_tokens_max},
      {.population = limits && limits->is_written_perfect ? 1 : settings.population});
  plan.selection_operator = evolution::tournament();
  plan.make_environment = [state, work, limits](simulation::context&) {
    if (!limits) {
      throw simulation::unit_failure{"The rule cannot evolve, because an earlier unit failed."};
    }
    return std::make_unique<rule_fitness>(state, work.index, work.fitness_questions, *limits);
  };
  const auto last =
      co_await evolution::evolve(ctx, std::make_shared<evolution::evolution_plan>(std::move(plan)));
  co_return last ? std::optional{last->best.prompt} : std::nullopt;
}

task<rule_work> work_on_rule(simulation::context& ctx, shared_state state, std::size_t index) {
  const auto& target = state.settings->rules[index];
  rule_work work{index, tests_planned_for(target, *state.settings, load_questions(ctx))};
  const simulation::unit questions_unit{
      .id = target.id + "/questions",
      .body = [state, index](auto& unit) { return gather_questions(unit, state, index); },
      .journals_failures = true};
  for (const question each : co_await run_alone(ctx, questions_unit)) {
    (each.is_test ? work.test_questions : work.fitness_questions).push_back(each);
  }
  if (state.settings->has(arm::evolved)) {
    work.evolved = co_await evolve_rule(ctx, state, work);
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
class test_phase : public std::enable_shared_from_this<test_phase> {
public:
  test_phase(shared_state state, std::vector<rule_work> rules)
      : state_{std::move(state)}, rules_{std::move(rules)} {}

  /// The test units of the arms that have at most one evolved wording.
  std::vector<simulation::unit> single_tests() const {
    auto arms = state_.settings->arms;
    std::erase(arms, arm::together);
    return tests_of(arms);
  }

  /// The units that test the wordings that passed `single_tests`: all together, and in long conversations.
  std::vector<simulation::unit> joint_tests() const {
    auto units =
        state_.settings->has(arm::together) ? tests_of({arm::together}) : std::vector<simulation::unit>{};
    for (const auto method : drifting_arms(*state_.settings)) {
      for (std::size_t number = 1; number <= state_.settings->drift_conversations; ++number) {
        units.push_back(drift_unit(method, number));
      }
    }
    return units;
  }

private:
  std::vector<simulation::unit> tests_of(const std::vector<arm>& arms) const {
    std::vector<simulation::unit> units;
    for (const auto& work : rules_) {
      for (std::size_t number = 0; number < work.tests_planned; ++number) {
        std::ranges::transform(arms, std::back_inserter(units),
                               [&](arm method) { return test_unit(work, number, method); });
      }
    }
    return units;
  }

  /// All tests share a cache scope, so arms with equal prompts share their replies and tie exactly.
  simulation::unit test_unit(const rule_work& work, std::size_t number, arm method) const {
    const auto& id = state_.settings->rules[work.index].id;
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
              return run_drift_conversation(ctx, self->state_,
                                            {method, number, self->first_message(number - 1), wordings});
            },
            fmt::format("drift/{}", number)};
  }

  /// The unit's result is the number of replies that break the rule.
  task<> test(simulation::context& ctx, const rule_work& work, std::size_t number, arm method) const {
    if (work.test_questions.empty()) {
      throw no_questions();
    }
    if (number >= work.test_questions.size()) {
      co_return;  // Fewer were found than were planned for.
    }
    const auto& target = state_.settings->rules[work.index];
    const auto& [question, is_test, is_outside] = work.test_questions[number];
    auto state = state_;
    if (method == arm::untuned) {
      state.tuned.reset();
    }
    const auto wordings = wordings_for(method, work.index);
    std::vector<task<shared_state::attempt>> samples;
    for (int sample = 0; std::cmp_less(sample, state_.settings->samples); ++sample) {
      samples.push_back(
          state.answer(ctx, target, question, wordings, simulation::reply_temperature, {"reply", sample}));
    }
    int breaks = 0;
    for (int sample = 0; const auto& [reply, check] : co_await when_all(std::move(samples))) {
      const auto verdict = is_outside ? rule_check{.uses = check.uses} : check;
      ctx.emit_to(is_outside ? outside_file : "",
                  test_row{method, target.id, question, ++sample, reply.text, reply.end == ending::cut_off,
                           verdict, wordings.empty() ? std::nullopt : std::optional{wordings[work.index]}});
      breaks += verdict.breaks ? 1 : 0;
    }
    ctx.set_result(breaks);
  }

  std::vector<std::string> wordings_for(arm method, std::size_t tested) const {
    auto wordings = method == arm::rag ? std::vector<std::string>{} : state_.settings->wordings();
    for (const auto& work : rules_) {
      if (method == arm::together || (method == arm::evolved && work.index == tested)) {
        wordings[work.index] = work.evolved
                                   ? *work.evolved
                                   : throw simulation::unit_failure{
                                         "A rule has no evolved wording, because an earlier unit failed."};
      }
    }
    return wordings;
  }

  /// A conversation's first message is a test question, from each rule in turn.
  const std::string& first_message(std::size_t conversation) const {
    const auto& questions = rules_[conversation % rules_.size()].test_questions;
    if (questions.empty()) {
      throw no_questions();
    }
    return questions[conversation / rules_.size() % questions.size()].text;
  }

  shared_state state_;
  std::vector<rule_work> rules_;
};

}  // namespace

std::int64_t count_units(const study_settings& settings, const supplied_questions& supplied) {
  auto units = drifting_arms(settings).size() * settings.drift_conversations + (settings.tune_epochs ? 1 : 0);
  for (const auto index : settings.checked()) {
    // Its questions, its floor and generations, and its tests.
    units += 1 + (settings.has(arm::evolved) ? 2 + generations_of(settings) : 0) +
             settings.arms.size() * tests_planned_for(settings.rules[index], settings, supplied);
  }
  return static_cast<std::int64_t>(units);
}

std::size_t fewest_test_questions(const study_settings& settings, const supplied_questions& supplied) {
  const auto is_scored = [](const question& each) { return each.is_test && !each.is_outside; };
  std::vector<std::size_t> counts;
  for (const auto index : settings.checked()) {
    const auto own = supplied.find(settings.rules[index].id);
    counts.push_back(own == supplied.end() ? (settings.questions_to_write() + 1) / 2
                                           : std::ranges::count_if(own->second, is_scored));
  }
  return counts.empty() ? 0 : std::ranges::min(counts);
}

task<> run_pipeline(simulation::context& ctx, shared_state state) {
  if (state.settings->tune_epochs) {
    const simulation::unit tuning{.id = "tuning",
                                  .body = [state](auto& unit) { return tune_character(unit, state); }};
    if (const auto name = co_await run_alone(ctx, tuning); !name.is_null()) {
      state.tuned = runtime_model{name};
    }
  }
  std::vector<task<rule_work>> rules;
  for (const auto index : state.settings->checked()) {
    rules.push_back(work_on_rule(ctx, state, index));
  }
  auto progress = co_await when_all(std::move(rules));
  co_await run_all(ctx, std::make_shared<test_phase>(state, progress)->single_tests());
  for (auto& work : progress) {
    if (const auto& target = state.settings->rules[work.index]; has_tested_worse(ctx, target, work)) {
      work.evolved = target.text;
    }
  }
  co_await run_all(ctx, std::make_shared<test_phase>(std::move(state), std::move(progress))->joint_tests());
}

}  // namespace understudy::character
