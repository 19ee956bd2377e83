#include "studies/evolve/pitch/pitch_fitness.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "metrics/survey.hpp"
#include "simulation/ask.hpp"

namespace understudy::evolve::pitch {
namespace {

constexpr std::size_t objection_bytes_shown_max = 600;
constexpr std::size_t person_bytes_shown_max = 300;
constexpr std::size_t tokens_to_show_a_consumer =
    (2 * objection_bytes_shown_max + person_bytes_shown_max) / 4;

std::string sketch_of(const json& person) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : person.at("attributes").items()) {
    parts.push_back(name + ": " + to_display_string(value));
  }
  return abbreviate(join(parts, "; "), person_bytes_shown_max);
}

}  // namespace

double pitch_brief::score_in(const survey::response& row) const {
  if (!row.has_answer()) {
    throw simulation::unit_failure{"The consumer's answer was off the topic."};
  }
  if (asked.has_options()) {
    return to_display_string(row.answer) == asked.options.front() ? 1 : 0;
  }
  return row.value.value();
}

double weight_of(simulation::context& ctx, const survey::moderator& host, std::size_t place) {
  return ctx.input(survey::input_name_of(host.people[place])).at("weight");
}

task<survey::interview> show_pitch(simulation::context& ctx, const survey::moderator& host,
                                   const pitch_brief& brief, std::size_t place, std::string pitch) {
  const auto user = host.people[place];
  auto shown = brief.product;
  shown.text = std::move(pitch);
  co_return survey::interview{host, co_await host.introduce(ctx, user), user,
                              survey::exhibit({survey::present(host.given.prompts, shown)})};
}

task<std::string> pitch_fitness::first_prompt(simulation::context&) const {
  co_return brief_.product.text;
}

task<evolution::assessment> pitch_fitness::assess(simulation::context& ctx, std::string pitch) const {
  std::vector<task<evolution::trial>> asked;
  while (asked.size() < brief_.selectors) {
    asked.push_back(consult(ctx, asked.size(), pitch, false));
  }
  const auto trials = co_await when_all(std::move(asked));
  const auto unscored =
      std::ranges::count_if(trials, [](const auto& each) { return each.shown.contains("failure"); });
  if (unscored == std::ssize(trials)) {
    throw simulation::unit_failure{text_at(trials.front().shown, "failure")};
  }
  metrics::weighted_mean score;
  for (std::size_t place = 0; place < trials.size(); ++place) {
    score.add(trials[place].scores.at("panel"), weight_of(ctx, host_, place));
  }
  evolution::assessment found{.scores = {{"panel", score.estimate().mean}},
                              .remarks = {{"unscored", unscored}}};
  std::ranges::transform(trials, std::back_inserter(found.by_example), &evolution::trial::fitness);
  found.fitness = evolution::rounded_fitness(brief_.fitness_of(found.scores.at("panel")));
  co_return found;
}

task<std::string> pitch_fitness::objection_to(simulation::context& ctx, std::string pitch) const {
  auto values = briefing();
  values["pitch"] = std::move(pitch);
  const auto label = co_await simulation::ask_for_label(
      ctx, host_.given.prompts.render("claims", std::move(values)), {"claims"}, {"faithful", "overclaims"});
  co_return label == 0 ? "" : "It claims more than the facts.";
}

json pitch_fitness::briefing() const {
  json values{{"description", brief_.description},
              {"question", brief_.asked.text},
              {"details", named_values(brief_.product.details)}};
  for (const auto& fact : brief_.facts) {
    values["facts"].push_back({{"text", fact}});
  }
  return values;
}

std::vector<std::size_t> pitch_fitness::training_sizes() const {
  std::vector<std::size_t> sizes(brief_.selectors, tokens_to_show_a_consumer);
  return sizes;
}

task<std::vector<evolution::trial>> pitch_fitness::try_out(simulation::context& ctx, std::string pitch,
                                                           std::vector<std::size_t> places) const {
  std::vector<task<evolution::trial>> asked;
  asked.reserve(places.size());
  for (const auto place : places) {
    asked.push_back(consult(ctx, place, pitch, true));
  }
  return when_all(std::move(asked));
}

/// No answer counts as the worst, lest a pitch win by silencing its critics.
task<evolution::trial> pitch_fitness::consult(simulation::context& ctx, std::size_t place, std::string pitch,
                                              bool asks_why) const {
  evolution::trial made{.scores = {{"panel", brief_.asked.min.value_or(0)}}, .shown = json::object()};
  try {
    auto talk = co_await show_pitch(ctx, host_, brief_, place, std::move(pitch));
    const auto row = co_await talk.ask(ctx, brief_.asked);
    const auto score = brief_.score_in(row);
    made = {brief_.fitness_of(score), {{"panel", score}}, json::object(), talk.placeholder_kind()};
    if (asks_why) {
      made.shown = {
          {"person", sketch_of(ctx.input(survey::input_name_of(host_.people[place])))},
          {"answer", abbreviate(row.text.value_or(to_display_string(row.answer)), objection_bytes_shown_max)},
          {"score", fmt::format("{:.2f}", made.fitness)}};
    }
    if (asks_why && made.fitness < 1) {
      const survey::question why{"objection", host_.given.prompts.render("objection", json::object())};
      made.shown["objection"] =
          abbreviate((co_await talk.ask(ctx, why)).text.value(), objection_bytes_shown_max);
    }
  } catch (const simulation::unit_failure& failure) {
    made.shown["failure"] = failure.what();
  }
  co_return made;
}

}  // namespace understudy::evolve::pitch
