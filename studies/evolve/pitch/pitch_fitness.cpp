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

std::string describe_person(const json& attributes) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : attributes.items()) {
    parts.push_back(name + ": " + to_display_string(value));
  }
  return abbreviate(join(parts, "; "), person_bytes_shown_max);
}

}  // namespace

double pitch_goal::score_in(const survey::response& row) const {
  if (!row.has_answer()) {
    throw simulation::unit_failure{"The consumer's answer was off the topic."};
  }
  if (std::ranges::count(question.missing, to_display_string(row.answer)) > 0) {
    throw simulation::unit_failure{"The consumer's answer was outside the scale."};
  }
  if (question.has_options()) {
    return to_display_string(row.answer) == question.options.front() ? 1 : 0;
  }
  return row.value.value();
}

double weight_of(simulation::context& ctx, const survey::survey_state& state, std::size_t index) {
  return ctx.input(survey::input_name_of(state.respondents[index])).at("weight");
}

task<survey::interview> show_pitch(simulation::context& ctx, const survey::survey_state& state,
                                   const pitch_goal& goal, std::size_t index, std::string pitch) {
  const auto user = state.respondents[index];
  auto shown = goal.product;
  shown.text = std::move(pitch);
  co_return survey::interview{state, co_await state.persona_prompt(ctx, user), user,
                              survey::share_stimuli({survey::render_stimulus(state.setup.prompts, shown)})};
}

task<std::string> pitch_fitness::first_prompt(simulation::context&) const {
  co_return goal_.product.text;
}

task<evolution::assessment> pitch_fitness::assess(simulation::context& ctx, std::string pitch) const {
  std::vector<task<evolution::trial>> pending;
  while (pending.size() < goal_.validation_size) {
    pending.push_back(ask_consumer(ctx, pending.size(), pitch, false));
  }
  const auto trials = co_await when_all(std::move(pending));
  const auto unscored =
      std::ranges::count_if(trials, [](const auto& each) { return each.shown.contains("failure"); });
  if (unscored == std::ssize(trials)) {
    throw simulation::unit_failure{text_at(trials.front().shown, "failure")};
  }
  metrics::weighted_mean score;
  for (std::size_t index = 0; index < trials.size(); ++index) {
    score.add(trials[index].scores.at("panel"), weight_of(ctx, state_, index));
  }
  evolution::assessment result{.scores = {{"panel", score.estimate().mean}},
                               .remarks = {{"unscored", unscored}}};
  std::ranges::transform(trials, std::back_inserter(result.by_example), &evolution::trial::fitness);
  result.fitness = evolution::rounded_fitness(goal_.fitness_of(result.scores.at("panel")));
  co_return result;
}

task<std::string> pitch_fitness::rejection_reason(simulation::context& ctx, std::string pitch) const {
  auto values = task_variables();
  values["pitch"] = std::move(pitch);
  const auto label = co_await simulation::ask_for_label(
      ctx, state_.setup.prompts.render("claims", std::move(values)), {"claims"}, {"faithful", "overclaims"});
  co_return label == 0 ? "" : "It claims more than the facts.";
}

json pitch_fitness::task_variables() const {
  json values{{"description", goal_.description},
              {"question", goal_.question.full_text()},
              {"details", named_values(goal_.product.details)}};
  for (const auto& fact : goal_.facts) {
    values["facts"].push_back({{"text", fact}});
  }
  return values;
}

std::vector<std::size_t> pitch_fitness::example_token_counts() const {
  std::vector<std::size_t> sizes(goal_.validation_size, tokens_to_show_a_consumer);
  return sizes;
}

task<std::vector<evolution::trial>> pitch_fitness::run_trials(simulation::context& ctx, std::string pitch,
                                                              std::vector<std::size_t> indices) const {
  std::vector<task<evolution::trial>> pending;
  pending.reserve(indices.size());
  for (const auto index : indices) {
    pending.push_back(ask_consumer(ctx, index, pitch, true));
  }
  return when_all(std::move(pending));
}

/// A missing answer gets the worst score, so that a pitch cannot win by making its critics refuse.
task<evolution::trial> pitch_fitness::ask_consumer(simulation::context& ctx, std::size_t index,
                                                   std::string pitch, bool asks_why) const {
  evolution::trial trial{.scores = {{"panel", goal_.question.min.value_or(0)}}, .shown = json::object()};
  try {
    auto interview = co_await show_pitch(ctx, state_, goal_, index, std::move(pitch));
    const auto row = co_await interview.ask(ctx, goal_.question);
    const auto score = goal_.score_in(row);
    trial = {goal_.fitness_of(score), {{"panel", score}}, json::object(), row.placeholder_kind};
    if (asks_why) {
      trial.shown = {
          {"person", describe_person(survey::persona_of(
                         ctx.input(survey::input_name_of(state_.respondents[index])), state_.settings))},
          {"answer", abbreviate(row.text.value_or(to_display_string(row.answer)), objection_bytes_shown_max)},
          {"score", fmt::format("{:.2f}", trial.fitness)}};
    }
    if (asks_why && trial.fitness < 1) {
      const survey::question why{"objection", state_.setup.prompts.render("objection", json::object())};
      trial.shown["objection"] =
          abbreviate((co_await interview.ask(ctx, why)).text.value(), objection_bytes_shown_max);
    }
  } catch (const simulation::unit_failure& failure) {
    trial.shown["failure"] = failure.what();
  }
  co_return trial;
}

}  // namespace understudy::evolve::pitch
