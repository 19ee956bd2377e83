#include "simulation/survey/survey_state.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/people/inputs.hpp"
#include "simulation/people/method.hpp"

namespace understudy::survey {
namespace {

std::string history_unit_id(std::string_view user) {
  return "/voice/" + std::string{user};
}

/// Replays the user's reviews up to the last real one, so that the held-out item is not named.
task<std::vector<message>> replay_reviews(simulation::context& ctx, const survey_settings& settings,
                                          const simulation::study_setup& setup, std::string user) {
  const auto& review_history = settings.review_history.value();
  const auto who = people::load_consumer(ctx, user, review_history.history);
  auto replayed = co_await people::replay_history(ctx, review_history, setup.prompts, who,
                                                  review_history.methods.front());
  replayed.messages.pop_back();
  co_return std::move(replayed.messages);
}

task<> prepare_history(simulation::context& ctx, const survey_state& state, std::string user) {
  ctx.set_result(co_await replay_reviews(ctx, state.settings, state.setup, std::move(user)));
}

}  // namespace

json persona_of(const respondent& who, const survey_settings& settings) {
  auto attributes = who.attributes;
  for (const auto& column : settings.persona ? names_in(attributes) : std::vector<std::string>{}) {
    if (std::ranges::count(settings.persona.value(), datasets::column_key(column), datasets::column_key) ==
        0) {
      attributes.erase(column);
    }
  }
  return attributes;
}

simulation::prompt_variables interview_templates() {
  using simulation::shape_of;
  auto all = people::templates();
  all["nobody"] = shape_of({"is_opinion_survey"});
  all["person"] = shape_of({"instructions"}, all["nobody"]);
  all["person"]["attributes"].push_back(shape_of({"name", "value"}));
  all["consumer"] = shape_of({"has_stars"});
  all["consumer"]["history"].push_back(shape_of({"title", "stars", "review"}));
  all["concept"] = shape_of({"text"});
  all["concept"]["details"].push_back(shape_of({"name", "value"}));
  all["question"] = shape_of({"concept",
                              "text",
                              "wants_words",
                              "wants_review",
                              "wants_choice",
                              "wants_multi",
                              "wants_rank",
                              "wants_number",
                              "wants_scale",
                              "wants_sum",
                              "wants_probabilities",
                              "min",
                              "max",
                              "max_choices",
                              "total",
                              "label",
                              "is_grid",
                              "is_unlabelled",
                              "has_other_options",
                              "omits_instruction",
                              "json_form"});
  all["question"]["options"].push_back(shape_of({"number", "option"}));
  all["page"] = shape_of({"json_form"});
  all["page"]["questions"].push_back(shape_of({"text"}));
  all["price"] = shape_of({"text", "price", "lowest", "highest"});
  all["memory"]["answers"].push_back(shape_of({"concept", "question", "answer"}));
  all["rating"] = shape_of({"question", "answer"});
  all["rating"]["options"] = all["question"]["options"];
  return all;
}

task<std::shared_ptr<const survey_state>> survey_state::prepare(
    simulation::context& ctx, std::shared_ptr<const simulation::study> study, const survey_settings& settings,
    const simulation::study_setup& setup) {
  const auto state = std::make_shared<survey_state>(ctx, std::move(study), settings, setup);
  for (const auto& question : settings.questions) {
    if (question.is_rated()) {
      state->raters.emplace(question.id, co_await text_rater::prepare(ctx, question, settings, setup));
    }
  }
  co_return state;
}

simulation::unit_group survey_state::history_units(std::size_t count, std::size_t first) const {
  return {settings.prepares_histories() ? count : 0, [self = shared_from_this(), first](std::size_t index) {
            const auto user = self->respondents[first + index];
            return std::vector<simulation::unit>{
                {history_unit_id(user), nullptr,
                 [self, user](auto& unit_ctx) { return prepare_history(unit_ctx, *self, user); }}};
          }};
}

task<> survey_state::prepare_histories(simulation::context& ctx, std::size_t count, std::size_t first) const {
  co_await ctx.map(history_units(count, first));
}

task<chat_request> survey_state::persona_prompt(simulation::context& ctx, std::optional<std::string> user,
                                                std::optional<std::string> instructions) const {
  json values{{"is_opinion_survey", settings.is_opinion_survey}};
  if (!user) {
    co_return chat_request{.messages = {{role::system, setup.prompts.render("nobody", std::move(values))}}};
  }
  const auto who = ctx.input(input_name_of(*user)).get<respondent>();
  const auto memory =
      setup.files.contains("earlier_wave")
          ? "\n\n" + setup.prompts.render("memory", {{"answers", ctx.input(memory_name_of(*user))}})
          : "";
  if (!settings.review_history) {
    values["attributes"] = labelled_attributes(persona_of(who, settings), column_labels);
    values["instructions"] = instructions.value_or(settings.instructions);
    co_return chat_request{
        .messages = {{role::system, setup.prompts.render("person", std::move(values)) + memory}}};
  }
  chat_request opening;
  if (!settings.prepares_histories()) {
    opening.messages = co_await replay_reviews(ctx, settings, setup, *user);
  } else if (const auto prepared = ctx.result_of(history_unit_id(*user)); !prepared.is_null()) {
    prepared.get_to(opening.messages);
  } else {
    throw simulation::unit_failure{
        "The consumer's reviews were not replayed, because the unit for that failed."};
  }
  opening.shared_messages = opening.messages.size();
  opening.messages.push_back(
      {role::user,
       setup.prompts.render("consumer", {{"history", who.history}, {"has_stars", !who.attributes.empty()}}) +
           memory});
  co_return opening;
}

}  // namespace understudy::survey
