#include "studies/character/rule_fitness.hpp"

#include "core/text.hpp"
#include "simulation/ask.hpp"

namespace understudy::character {

fitness_limits fitness_limits::from_result(const json& stored) {
  return stored.is_number() ? fitness_limits{stored.get<double>()} : stored.get<fitness_limits>();
}

rule_fitness::rule_fitness(shared_state state, std::size_t index, const std::vector<question>& questions,
                           fitness_limits limits)
    : state_{std::move(state)}, index_{index}, limits_{limits} {
  for (const auto& each : questions) {
    (each.is_outside ? outside_questions_ : questions_).push_back(each.text);
  }
}

task<fitness_limits> rule_fitness::find_limits(simulation::context& ctx) const {
  const auto& settings = *state_.settings;
  const bool needs_rag =
      target().asks_for_something() &&
      (settings.usage_floor > 0 || settings.overuse_penalty > 0 || !outside_questions_.empty());
  if (!needs_rag && !settings.stop_early) {
    co_return fitness_limits{};
  }
  std::vector<task<behaviour>> pending;
  if (needs_rag) {
    pending.push_back(measure(ctx, {}));
  }
  pending.push_back(measure(ctx, rules_with(target().text)));
  const auto seen = co_await when_all(std::move(pending));
  fitness_limits limits;
  if (const auto& rag = seen.front(); needs_rag) {
    // A rule with only `good` asks for a use in every reply, and any rule may be used once in all.
    const double least = target().good && !target().bad ? 1 : 1 / static_cast<double>(questions_.size());
    limits = {std::max(rag.usage, seen.back().usage) * settings.usage_floor, std::max(rag.mentions, least),
              rag.outside_use};
  }
  limits.is_written_perfect = settings.stop_early && fitness_of(seen.back(), limits) >= 1;
  co_return limits;
}

double rule_fitness::fitness_of(const behaviour& seen, const fitness_limits& limits) const {
  auto fitness = seen.usage < limits.usage_floor ? seen.na * seen.usage / limits.usage_floor : seen.na;
  if (limits.mentions > 0 && seen.mentions > limits.mentions) {
    fitness *= 1 - state_.settings->overuse_penalty.value_or(0) * (1 - limits.mentions / seen.mentions);
  }
  fitness *= 1 - std::max(0.0, seen.outside_use - limits.outside_use);
  // A dry run must count every step, so placeholder replies never reach a fitness of 1.
  return seen.placeholder_kind == placeholder::no ? fitness : fitness / 2;
}

task<evolution::assessment> rule_fitness::assess(simulation::context& ctx, std::string prompt) const {
  const auto seen = co_await measure(ctx, rules_with(std::move(prompt)));
  const auto fitness = fitness_of(seen, limits_);
  json scores{{"fitness", fitness}, {"na", seen.na}, {"usage", seen.usage}};
  if (state_.settings->overuse_penalty) {
    scores["mentions"] = seen.mentions;
  }
  if (!outside_questions_.empty()) {
    scores["outside_use"] = seen.outside_use;
  }
  co_return evolution::assessment{.fitness = fitness,
                                  .scores = scores,
                                  .remarks = {{"unscored", seen.unscored}},
                                  .placeholder_kind = seen.placeholder_kind};
}

task<std::string> rule_fitness::rejection_reason(simulation::context& ctx, std::string prompt) const {
  const std::vector<std::string> labels{"keeps", "loses-condition", "loses-meaning"};
  const auto question = state_.render("mutant", {{"rule", target().text}, {"mutant", prompt}});
  const auto label = co_await simulation::ask_for_label(ctx, question, {"vet"}, labels);
  co_return label == 0 ? "" : labels[label];
}

std::vector<std::size_t> rule_fitness::example_token_counts() const {
  std::vector<std::size_t> sizes(questions_.size());
  std::ranges::transform(questions_, sizes.begin(), approximate_tokens);
  return sizes;
}

/// A reply counts as solved only if it keeps the rule and, unless the rule only forbids, uses it.
task<std::vector<evolution::trial>> rule_fitness::run_trials(simulation::context& ctx, std::string prompt,
                                                             std::vector<std::size_t> examples) const {
  std::vector<evolution::trial> trials;
  for (const auto index : examples) {
    if (const auto attempt = co_await try_answer(ctx, questions_[index], rules_with(prompt))) {
      const bool is_solved =
          !attempt->check.breaks && (attempt->check.on_target || !target().asks_for_something());
      trials.push_back({is_solved ? 1.0 : 0.0,
                        attempt->check.scores(),
                        {{"question", questions_[index]}, {"reply", attempt->reply.text}},
                        attempt->reply.placeholder_kind});
    }
  }
  co_return trials;
}

std::vector<std::string> rule_fitness::rules_with(std::string wording) const {
  auto rules = state_.settings->wordings();
  rules[index_] = std::move(wording);
  return rules;
}

task<rule_fitness::outcome> rule_fitness::try_answer(simulation::context& ctx, std::string question,
                                                     std::vector<std::string> rules) const try {
  co_return co_await state_.answer(ctx, target(), std::move(question), std::move(rules), 0, {"fitness"});
} catch (const simulation::unit_failure& failure) {
  co_return unexpected{std::string{failure.what()}};
}

/// A question without a usable reply counts against the wording.
task<rule_fitness::behaviour> rule_fitness::measure(simulation::context& ctx,
                                                    std::vector<std::string> rules) const {
  std::vector<task<outcome>> pending;
  for (const auto* questions : {&questions_, &outside_questions_}) {
    for (const auto& question : *questions) {
      pending.push_back(try_answer(ctx, question, rules));
    }
  }
  const auto outcomes = co_await when_all(std::move(pending));
  const auto inside = std::span{outcomes}.first(questions_.size());
  const auto outside = std::span{outcomes}.last(outside_questions_.size());
  if (std::ranges::none_of(inside, &outcome::has_value)) {
    throw simulation::no_reply{outcomes.front().error()};
  }
  const auto mean = [](std::span<const outcome> some, auto value_of, double missing = 0) {
    double sum = 0;
    for (const auto& each : some) {
      sum += each ? static_cast<double>(value_of(*each)) : missing;
    }
    return sum / static_cast<double>(std::max<std::size_t>(some.size(), 1));
  };
  auto kind = placeholder::no;
  for (const auto& each : outcomes) {
    kind = std::max(kind, each ? each->reply.placeholder_kind : placeholder::no);
  }
  co_return behaviour{
      .na = mean(inside, [](const auto& attempt) { return !attempt.check.breaks; }),
      .usage = mean(inside, [](const auto& attempt) { return attempt.check.on_target; }),
      .mentions =
          mean(inside,
               [this](const auto& attempt) { return target().mentions(attempt.reply.text, attempt.check); }),
      .outside_use = mean(
          outside, [](const auto& attempt) { return attempt.check.uses > 0; }, rules.empty() ? 0 : 1),
      .unscored = std::ranges::count(outcomes, false, &outcome::has_value),
      .placeholder_kind = kind};
}

}  // namespace understudy::character
