#include "studies/evolve/twins/twin_fitness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "metrics/survey.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/routing.hpp"

namespace understudy::evolve::twins {
namespace {

constexpr std::size_t persona_bytes_shown_max = 1200;
constexpr std::size_t text_bytes_shown_max = 300;
constexpr std::size_t label_bytes_shown_max = 60;
/// A concept, a question, its options and a reply.
constexpr std::size_t answer_bytes_shown_max = 4 * text_bytes_shown_max + label_bytes_shown_max;

}  // namespace

std::size_t count_missing(const std::vector<twin_reply>& replies) {
  return std::ranges::count(replies, std::string{}, &twin_reply::simulated);
}

twin_fitness::twin_fitness(simulation::context& ctx, const survey::survey_state& state,
                           const study_settings& settings)
    : state_{state},
      settings_{settings},
      concepts_{ctx.input("concepts").get<std::vector<survey::stimulus>>()},
      questions_{settings.panel.questions},
      training_{ctx.input("train").get<std::vector<real_person>>()} {
  for (auto& question : questions_) {
    question.when.clear();
    question.missing.clear();
  }
}

task<std::string> twin_fitness::first_prompt(simulation::context&) const {
  co_return settings_.search.start;
}

task<evolution::assessment> twin_fitness::assess(simulation::context& ctx, std::string instructions) const {
  const auto results =
      co_await ask_twins(ctx, instructions, ctx.input("validation").get<std::vector<real_person>>());
  evolution::assessment result;
  for (const auto& metric : names_in(results.scores.front())) {
    metrics::weighted_mean score;
    for (std::size_t index = 0; index < results.scores.size(); ++index) {
      score.add(results.scores[index].at(metric), results.compared[index].weight);
    }
    result.scores[metric] = evolution::rounded_fitness(score.mean());
  }
  result.fitness = result.scores.at("nearness");
  result.placeholder_kind = results.replies.front().front().placeholder_kind;
  std::size_t unscored = 0;
  for (std::size_t index = 0; index < results.scores.size(); ++index) {
    result.by_example.push_back(results.scores[index].at("nearness"));
    unscored += count_missing(results.replies[index]);
  }
  result.remarks["unscored"] = unscored;
  co_return result;
}

json twin_fitness::task_variables() const {
  return {{"description", settings_.search.description}};
}

std::vector<std::size_t> twin_fitness::example_token_counts() const {
  std::vector<std::size_t> sizes(training_.size());
  std::ranges::transform(training_, sizes.begin(), [](const real_person& person) {
    return (persona_bytes_shown_max + person.answers.size() * answer_bytes_shown_max) / 4;
  });
  return sizes;
}

task<std::vector<evolution::trial>> twin_fitness::run_trials(simulation::context& ctx,
                                                             std::string instructions,
                                                             std::vector<std::size_t> indices) const {
  std::vector<real_person> people(indices.size());
  std::ranges::transform(indices, people.begin(), [&](std::size_t index) { return training_[index]; });
  const auto results = co_await ask_twins(ctx, std::move(instructions), std::move(people));
  std::vector<evolution::trial> trials;
  trials.reserve(results.users.size());
  for (std::size_t index = 0; index < results.users.size(); ++index) {
    // The teacher is told no more of a person than their twin is.
    const auto persona = co_await state_.persona_prompt(ctx, results.users[index], "[The instructions.]");
    json shown{{"persona", abbreviate(persona.messages.front().text, persona_bytes_shown_max)}};
    const auto& replies = results.replies[index];
    for (std::size_t place = 0; place < replies.size(); ++place) {
      const auto& reply = replies[place];
      const auto about = std::ranges::find(concepts_, results.compared[index].answers[place].item.second,
                                           &survey::stimulus::id);
      shown["answers"].push_back(
          {{"concept", about == concepts_.end() ? "" : abbreviate(about->text, text_bytes_shown_max)},
           {"question", abbreviate(reply.question_text, text_bytes_shown_max)},
           {"options", abbreviate(join(answer_labels(*reply.source), "; "), text_bytes_shown_max)},
           {"real", reply.real},
           {"simulated", abbreviate(reply.simulated, text_bytes_shown_max)}});
    }
    const auto& scores = results.scores[index];
    trials.push_back({scores.at("nearness"), scores, std::move(shown), replies.front().placeholder_kind});
  }
  co_return trials;
}

task<twin_results> twin_fitness::ask_twins(simulation::context& ctx, std::string instructions,
                                           std::vector<real_person> people) const {
  std::vector<task<twin_answers>> pending;
  pending.reserve(people.size());
  for (const auto& person : people) {
    pending.push_back(ask_twin(ctx, instructions, person));
  }
  auto twins = co_await when_all(std::move(pending));
  twin_results results;
  for (std::size_t index = 0; index < twins.size(); ++index) {
    if (!twins[index].replies.empty()) {
      results.users.push_back(people[index].user);
      results.compared.push_back(std::move(twins[index].compared));
      results.replies.push_back(std::move(twins[index].replies));
    }
  }
  if (std::ranges::all_of(results.replies,
                          [](const auto& each) { return count_missing(each) == each.size(); })) {
    throw simulation::unit_failure{
        results.replies.empty() ? "No question could be asked, because the columns that they quote are blank."
                                : results.replies.front().front().failure};
  }
  results.scores = nearness_scores(results.compared);
  co_return results;
}

task<twin_fitness::twin_answers> twin_fitness::ask_twin(simulation::context& ctx, std::string instructions,
                                                        real_person person) const {
  const auto who = ctx.input(survey::input_name_of(person.user)).get<survey::respondent>();
  const auto opening = co_await state_.persona_prompt(ctx, person.user, std::move(instructions));
  auto columns = who.attributes;
  columns.update(who.hidden);
  survey::routing route{std::move(columns), concepts_};

  twin_answers twin{{.weight = who.weight}};
  for (const auto& real : person.answers) {
    const auto& question = *survey::find_question(questions_, real.question);
    std::vector<survey::stimulus> shown;
    for (const auto& about : concepts_) {
      if (about.id == real.concept_id) {
        route.turn_to(about);
      }
      if (about.id == real.concept_id || question.ask == survey::timing::after) {
        shown.push_back(survey::render_stimulus(state_.setup.prompts, about));
      }
    }
    const auto posed = route.questions_on({&question});
    if (posed.empty()) {
      continue;
    }
    const auto labels = answer_labels(question);
    auto& answer = twin.compared.answers.emplace_back(compared_answer{{real.question, real.concept_id},
                                                                      question.is_scale(),
                                                                      real.index,
                                                                      std::vector<double>(labels.size())});
    auto& reply = twin.replies.emplace_back(twin_reply{
        &question, survey::text_as_asked(question, {.asked_as = posed.front().text}), labels.at(real.index)});
    try {
      survey::interview interview{state_, opening, person.user, survey::share_stimuli(std::move(shown))};
      const auto rows = co_await interview.ask_page(ctx, posed);
      read_row(rows.front(), answer, reply);
      if (const auto& failure = interview.failure()) {
        reply.failure = failure->what();
      }
    } catch (const simulation::unit_failure& failure) {
      reply.failure = failure.what();
    }
  }
  co_return twin;
}

std::vector<std::string> twin_fitness::answer_labels(const survey::question& question) const {
  auto labels = survey::options_of(question, concepts_);
  if (question.is_scale()) {
    labels.resize(question.points());
  }
  for (std::size_t index = 0; index < labels.size(); ++index) {
    auto& label = labels[index];
    if (question.is_scale()) {
      label = trimmed(fmt::format("{} {}", question.lowest() + static_cast<int>(index), label));
    } else if (question.across_concepts && index < concepts_.size()) {
      label = fmt::format("{}: {}", label, concepts_[index].text);
    }
    label = abbreviate(label, label_bytes_shown_max);
  }
  return labels;
}

void twin_fitness::read_row(const survey::response& row, compared_answer& answer, twin_reply& reply) const {
  const auto& question = *reply.source;
  const auto options = survey::options_of(question, concepts_);
  const auto chosen = std::ranges::find(options, to_display_string(row.answer));
  reply.placeholder_kind = row.placeholder_kind;
  if (row.has_answer() && row.distribution.size() == answer.simulated.size()) {
    answer.predict(row.distribution);
  } else if (row.has_answer() && row.value) {
    answer.predict(static_cast<std::size_t>(std::lround(*row.value) - question.lowest()));
  } else if (row.has_answer() && !question.is_scale() && chosen != options.end()) {
    answer.predict(static_cast<std::size_t>(chosen - options.begin()));
  } else {
    reply.failure = "The answer was off the topic, or outside the scale.";
    return;
  }
  auto labels = answer_labels(question);
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    if (const auto probability = answer.simulated[index]; probability > 0) {
      parts.push_back(probability < 1 ? fmt::format("{} ({:.0f}%)", labels[index], 100 * probability)
                                      : labels[index]);
    }
  }
  reply.simulated = join(parts, "; ");
}

}  // namespace understudy::evolve::twins
