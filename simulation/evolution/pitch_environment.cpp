#include "simulation/evolution/pitch_environment.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "metrics/survey.hpp"
#include "simulation/ask.hpp"

namespace understudy::evolution {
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

simulation::prompt_variables pitch_templates() {
  using simulation::shape_of;
  auto task_variables = shape_of({"description", "question"});
  task_variables["facts"].push_back(shape_of({"text"}));
  task_variables["details"].push_back(shape_of({"name", "value"}));
  simulation::prompt_variables all{
      {"objection", shape_of({"pitch"})},
      {"claims", shape_of({"pitch"}, task_variables)},
      {"rewrite", shape_of({"max_words", "prompt", "other_prompt"}, task_variables)}};
  all["rewrite"]["examples"].push_back(shape_of({"person", "answer", "score", "objection"}));
  return all;
}

void describe_pitch_lineage(report::result_schema& schema) {
  schema.lineage.update(
      {{"evolves", "pitch"},
       {"on_rejection",
        "They claimed more than the facts: see generations.jsonl, and add any that are true."}});
}

task<std::string> pitch_environment::first_prompt(simulation::context&) const {
  co_return brief_.product.text;
}

task<assessment> pitch_environment::assess(simulation::context& ctx, std::string pitch) const {
  std::vector<task<trial>> pending;
  while (pending.size() < brief_.trials) {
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
    score.add(trials[index].scores.at(brief_.metric), trial_weight(ctx, index));
  }
  assessment result{.scores = {{brief_.metric, score.estimate().mean}}, .remarks = {{"unscored", unscored}}};
  std::ranges::transform(trials, std::back_inserter(result.by_example), &trial::fitness);
  result.placeholder_kind = std::ranges::max_element(trials, {}, &trial::placeholder_kind)->placeholder_kind;
  result.fitness = rounded_fitness(fitness_of(result.scores.at(brief_.metric)));
  co_return result;
}

task<std::string> pitch_environment::rejection_reason(simulation::context& ctx, std::string pitch) const {
  auto values = task_variables();
  values["pitch"] = std::move(pitch);
  const auto label = co_await simulation::ask_for_label(ctx, prompts_.render("claims", std::move(values)),
                                                        {"claims"}, {"faithful", "overclaims"});
  co_return label == 0 ? "" : "It claims more than the facts.";
}

json pitch_environment::task_variables() const {
  json values{{"description", brief_.description},
              {"question", brief_.question},
              {"details", named_values(brief_.product.details)}};
  for (const auto& fact : brief_.facts) {
    values["facts"].push_back({{"text", fact}});
  }
  return values;
}

std::vector<std::size_t> pitch_environment::example_token_counts() const {
  std::vector<std::size_t> sizes(brief_.trials, tokens_to_show_a_consumer);
  return sizes;
}

task<std::vector<trial>> pitch_environment::run_trials(simulation::context& ctx, std::string pitch,
                                                       std::vector<std::size_t> indices) const {
  std::vector<task<trial>> pending;
  pending.reserve(indices.size());
  for (const auto index : indices) {
    pending.push_back(ask_consumer(ctx, index, pitch, true));
  }
  return when_all(std::move(pending));
}

task<> pitch_environment::explain(simulation::context& ctx, trial& result, survey::interview& conversation,
                                  json persona, std::string answer, std::string pitch) const {
  result.shown = {{"person", describe_person(persona)},
                  {"answer", abbreviate(answer, objection_bytes_shown_max)},
                  {"score", fmt::format("{:.2f}", result.fitness)}};
  if (result.fitness < 1) {
    const survey::question why{"objection", prompts_.render("objection", {{"pitch", std::move(pitch)}})};
    result.shown["objection"] =
        abbreviate((co_await conversation.ask(ctx, why)).text.value(), objection_bytes_shown_max);
  }
}

}  // namespace understudy::evolution
