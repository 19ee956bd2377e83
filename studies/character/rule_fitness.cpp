#include "studies/character/rule_fitness.hpp"

#include "core/text.hpp"
#include "simulation/ask.hpp"

namespace understudy::character {

rule_fitness::rule_fitness(stage on, std::size_t place, std::vector<std::string> questions,
                           double usage_floor)
    : on_{std::move(on)}, place_{place}, questions_{std::move(questions)}, usage_floor_{usage_floor} {}

task<double> rule_fitness::find_usage_floor(simulation::context& ctx) const {
  if (!own().asks_for_something() || on_.chosen->usage_floor == 0) {
    co_return 0;
  }
  std::vector<task<evolution::assessment>> both;
  both.push_back(measure(ctx, {}));
  both.push_back(measure(ctx, rules_with(own().text)));
  double usage = 0;
  for (const auto& each : co_await when_all(std::move(both))) {
    usage = std::max(usage, each.scores.at("usage").get<double>());
  }
  co_return usage* on_.chosen->usage_floor;
}

task<evolution::assessment> rule_fitness::assess(simulation::context& ctx, std::string prompt) const {
  return measure(ctx, rules_with(std::move(prompt)));
}

task<std::string> rule_fitness::objection_to(simulation::context& ctx, std::string prompt) const {
  const std::vector<std::string> labels{"keeps", "loses-condition", "loses-meaning"};
  const auto asked = on_.render("mutant", {{"rule", own().text}, {"mutant", prompt}});
  const auto label = co_await simulation::ask_for_label(ctx, asked, {"vet"}, labels);
  co_return label == 0 ? "" : labels[label];
}

std::vector<std::size_t> rule_fitness::training_sizes() const {
  std::vector<std::size_t> sizes(questions_.size());
  std::ranges::transform(questions_, sizes.begin(), approximate_tokens);
  return sizes;
}

/// Only a reply that shows the rule at work is one to learn from.
task<std::vector<evolution::trial>> rule_fitness::try_out(simulation::context& ctx, std::string prompt,
                                                          std::vector<std::size_t> examples) const {
  std::vector<evolution::trial> trials;
  for (const auto place : examples) {
    if (const auto made = co_await put(ctx, questions_[place], rules_with(prompt))) {
      const bool is_model = !made->shown.breaks && (made->shown.on_target || !own().asks_for_something());
      trials.push_back({is_model ? 1.0 : 0.0,
                        made->shown.fields().at("scores"),
                        {{"question", questions_[place]}, {"reply", made->reply.text}},
                        made->reply.placeholder_kind});
    }
  }
  co_return trials;
}

std::vector<std::string> rule_fitness::rules_with(std::string wording) const {
  auto rules = on_.chosen->wordings();
  rules[place_] = std::move(wording);
  return rules;
}

task<rule_fitness::outcome> rule_fitness::put(simulation::context& ctx, std::string question,
                                              std::vector<std::string> rules) const try {
  co_return co_await on_.answer(ctx, own(), std::move(question), std::move(rules), 0, {"fitness"});
} catch (const simulation::unit_failure& failure) {
  co_return unexpected{std::string{failure.what()}};
}

/// A question without a usable reply counts against the wording.
task<evolution::assessment> rule_fitness::measure(simulation::context& ctx,
                                                  std::vector<std::string> rules) const {
  std::vector<task<outcome>> asked;
  asked.reserve(questions_.size());
  for (const auto& question : questions_) {
    asked.push_back(put(ctx, question, rules));
  }
  const auto outcomes = co_await when_all(std::move(asked));
  const auto share = [&](auto holds) {
    return static_cast<double>(
               std::ranges::count_if(outcomes, [&](const outcome& each) { return each && holds(*each); })) /
           static_cast<double>(outcomes.size());
  };
  const auto unscored = std::ranges::count(outcomes, false, &outcome::has_value);
  if (unscored == std::ssize(outcomes)) {
    throw simulation::no_reply{outcomes.front().error()};
  }
  const double na = share([](const auto& made) { return !made.shown.breaks; });
  const double usage = share([](const auto& made) { return made.shown.on_target; });
  auto fitness = usage < usage_floor_ ? na * usage / usage_floor_ : na;
  // An estimate counts every step, so made-up replies are never perfect.
  fitness /=
      share([](const auto& made) { return made.reply.placeholder_kind != placeholder::no; }) > 0 ? 2 : 1;
  co_return evolution::assessment{.fitness = fitness,
                                  .scores = {{"fitness", fitness}, {"na", na}, {"usage", usage}},
                                  .remarks = {{"unscored", unscored}}};
}

}  // namespace understudy::character
