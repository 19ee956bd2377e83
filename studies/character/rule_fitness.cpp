#include "studies/character/rule_fitness.hpp"

#include "core/text.hpp"
#include "simulation/ask.hpp"

namespace understudy::character {

rule_fitness::rule_fitness(shared_state state, std::size_t index, std::vector<std::string> questions,
                           double usage_floor)
    : state_{std::move(state)}, index_{index}, questions_{std::move(questions)}, usage_floor_{usage_floor} {}

task<double> rule_fitness::find_usage_floor(simulation::context& ctx) const {
  if (!target().asks_for_something() || state_.settings->usage_floor == 0) {
    co_return 0;
  }
  std::vector<task<evolution::assessment>> both;
  both.push_back(measure(ctx, {}));
  both.push_back(measure(ctx, rules_with(target().text)));
  double usage = 0;
  for (const auto& each : co_await when_all(std::move(both))) {
    usage = std::max(usage, each.scores.at("usage").get<double>());
  }
  co_return usage* state_.settings->usage_floor;
}

task<evolution::assessment> rule_fitness::assess(simulation::context& ctx, std::string prompt) const {
  return measure(ctx, rules_with(std::move(prompt)));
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
task<evolution::assessment> rule_fitness::measure(simulation::context& ctx,
                                                  std::vector<std::string> rules) const {
  std::vector<task<outcome>> pending;
  pending.reserve(questions_.size());
  for (const auto& question : questions_) {
    pending.push_back(try_answer(ctx, question, rules));
  }
  const auto outcomes = co_await when_all(std::move(pending));
  const auto share = [&](auto holds) {
    return static_cast<double>(
               std::ranges::count_if(outcomes, [&](const outcome& each) { return each && holds(*each); })) /
           static_cast<double>(outcomes.size());
  };
  const auto unscored = std::ranges::count(outcomes, false, &outcome::has_value);
  if (unscored == std::ssize(outcomes)) {
    throw simulation::no_reply{outcomes.front().error()};
  }
  const double na = share([](const auto& attempt) { return !attempt.check.breaks; });
  const double usage = share([](const auto& attempt) { return attempt.check.on_target; });
  auto fitness = usage < usage_floor_ ? na * usage / usage_floor_ : na;
  // A dry run must count every step, so placeholder replies never reach a fitness of 1.
  fitness /= share([](const auto& attempt) { return attempt.reply.placeholder_kind != placeholder::no; }) > 0
                 ? 2
                 : 1;
  co_return evolution::assessment{.fitness = fitness,
                                  .scores = {{"fitness", fitness}, {"na", na}, {"usage", usage}},
                                  .remarks = {{"unscored", unscored}}};
}

}  // namespace understudy::character
