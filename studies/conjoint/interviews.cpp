#include "studies/conjoint/interviews.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/text.hpp"
#include "simulation/survey/interview.hpp"
#include "studies/conjoint/answers.hpp"

namespace understudy::conjoint {
namespace {

/// The values of the templates: above all, the levels that the alternatives were drawn from.
json task_values(const product_space& space, const study_settings& settings) {
  json values{{"product", settings.product},
              {"question", settings.question},
              {"worst_question", settings.worst_question},
              {"has_price", !space.price.empty()}};
  for (const auto& each : space.attributes) {
    const auto levels = each.is_linear() ? fmt::format("from {} to {}", each.text_of(each.numbers.front()),
                                                       each.text_of(each.numbers.back()))
                                         : join(each.labels, " / ");
    values["attributes"].push_back({{"name", each.name}, {"levels", levels}});
  }
  return values;
}

/// What the units of all the interviews share.
struct task_script {
  std::shared_ptr<const survey::survey_state> state;
  product_space space;
  task_set_index sets;
  std::string text;
  std::string worst_text;
  bool has_personas;

  task_script(simulation::context& ctx, std::shared_ptr<const survey::survey_state> its_state,
              const study_settings& settings)
      : state{std::move(its_state)},
        space{ctx.input(space_name).get<product_space>()},
        sets{ctx.input(task_set_index::ids_name), state->setup.seed},
        has_personas{settings.has_personas} {
    const auto values = task_values(space, settings);
    text = state->setup.prompts.render(space.is_maxdiff ? "best" : "task", values);
    worst_text = space.is_maxdiff ? state->setup.prompts.render("worst", values) : "";
  }
};

/// The numbers of the alternatives, in a random order but with buying nothing last.
std::vector<std::size_t> shown_order(const choice_task& task, const std::string& user, std::uint64_t seed) {
  std::vector<std::size_t> order(task.alternatives.size());
  std::iota(order.begin(), order.end(), 1);
  seeded_rng{seed, {"positions", user, task.id}}.shuffle(order);
  const auto none =
      std::ranges::find_if(order, [&](std::size_t each) { return task.alternatives[each - 1].empty(); });
  std::rotate(none, none + (none == order.end() ? 0 : 1), order.end());
  return order;
}

task<std::string> ask_choice(simulation::context& ctx, survey::interview& interview, std::string id,
                             std::string text, std::vector<std::string> options) {
  const survey::question question{.id = std::move(id),
                                  .text = std::move(text),
                                  .type = survey::question_type::choice,
                                  .options = std::move(options),
                                  .shuffles = false,
                                  .ask = survey::timing::before};
  co_return (co_await interview.ask(ctx, question)).answer.get<std::string>();
}

/// Each task is a conversation of its own, so the tasks can be asked at once and their cost does not grow.
task<answer_row> ask_task(simulation::context& ctx, const task_script& script, const chat_request& opening,
                          const choice_task& choice, answer_row row, std::string& failure_message) {
  row.task = choice.id;
  row.shown = shown_order(choice, row.user, script.state->setup.seed);
  std::vector<std::string> options(row.shown.size());
  std::ranges::transform(row.shown, options.begin(), [&](std::size_t number) {
    return script.space.text_of(choice.alternatives[number - 1]);
  });
  const auto position_of = [&](const std::string& option) {
    return static_cast<std::size_t>(std::ranges::find(options, option) - options.begin() + 1);
  };
  survey::interview interview{*script.state, opening, row.user, survey::share_stimuli({})};
  try {
    row.answer = co_await ask_choice(ctx, interview, "task " + choice.id, script.text, options);
    row.position = position_of(row.answer);
    if (script.space.is_maxdiff) {
      auto rest = options;
      std::erase(rest, row.answer);
      row.worst =
          co_await ask_choice(ctx, interview, "worst " + choice.id, script.worst_text, std::move(rest));
      row.worst_position = position_of(row.worst);
    }
  } catch (const simulation::unusable_reply& failure) {
    row.missing = simulation::reply_fault_names[failure.fault];
    failure_message = failure.what();
  }
  co_return row;
}

task<> interview_one(simulation::context& ctx, std::shared_ptr<const task_script> script, std::string user) {
  auto opening =
      co_await script->state->persona_prompt(ctx, script->has_personas ? std::optional{user} : std::nullopt);
  const task_set set = ctx.input(task_set_index::name_of(script->sets.index_for(user)));
  if (set.tasks.size() > 1) {
    survey::share_opening(opening);
  }
  std::vector<std::string> failures(set.tasks.size());
  std::vector<task<answer_row>> answers;
  answers.reserve(set.tasks.size());
  for (const auto& choice : set.tasks) {
    answers.push_back(ask_task(ctx, *script, opening, choice, {user, set.id}, failures[answers.size()]));
  }
  const auto rows = co_await when_all(std::move(answers));
  // With no answer at all it fails, so that it can be retried.
  if (std::ranges::count(failures, "") == 0) {
    throw simulation::unit_failure{failures.front()};
  }
  for (const auto& row : rows) {
    ctx.emit(row);
  }
  ctx.set_result(rows);
}

}  // namespace

simulation::prompt_variables task_templates() {
  auto shape = simulation::shape_of({"product", "question", "worst_question", "has_price"});
  shape["attributes"].push_back(simulation::shape_of({"name", "levels"}));
  return {{"task", shape}, {"best", shape}, {"worst", shape}};
}

std::string interview_id(std::string_view user) {
  return survey::unit_prefix_of(user) + "/tasks";
}

task<> run_interviews(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state,
                      const study_settings& settings) {
  const auto size = state->respondents.size();
  co_await state->prepare_histories(ctx, size);
  const auto units_of = [script =
                             std::make_shared<const task_script>(ctx, state, settings)](std::size_t index) {
    const auto user = script->state->respondents[index];
    return std::vector<simulation::unit>{
        {.id = interview_id(user),
         .condition = json::object(),
         .body = [script, user](auto& unit_ctx) { return interview_one(unit_ctx, script, user); },
         .has_private_result = true}};
  };
  co_await ctx.map({size, units_of});
}

}  // namespace understudy::conjoint
