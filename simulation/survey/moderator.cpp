#include "simulation/survey/moderator.hpp"

#include "core/text.hpp"
#include "simulation/people/inputs.hpp"
#include "simulation/people/method.hpp"

namespace understudy::survey {
namespace {

std::string voice_unit_id(std::string_view user) {
  return "/voice/" + std::string{user};
}

/// Up to the last real review, so the held-out item is not named.
task<std::vector<message>> voice_of(simulation::context& ctx, const survey_settings& chosen,
                                    const simulation::study_setup& given, std::string user) {
  const auto& review_history = chosen.review_history.value();
  const auto who = people::load_consumer(ctx, user, review_history.history);
  auto replayed = co_await people::replay_history(ctx, review_history, given.prompts, who,
                                                  review_history.methods.front());
  replayed.messages.pop_back();
  co_return std::move(replayed.messages);
}

task<> conclude_voice(simulation::context& ctx, const moderator& host, std::string user) {
  ctx.set_result(co_await voice_of(ctx, host.chosen, host.given, std::move(user)));
}

}  // namespace

simulation::prompt_variables interview_templates() {
  using simulation::shape_of;
  auto all = people::templates();
  all["nobody"] = json::object();
  all["person"]["attributes"].push_back(shape_of({"name", "value"}));
  all["consumer"] = shape_of({"has_stars"});
  all["consumer"]["history"].push_back(shape_of({"title", "stars", "review"}));
  all["concept"] = shape_of({"text"});
  all["concept"]["details"].push_back(shape_of({"name", "value"}));
  all["question"] =
      shape_of({"concept", "text", "wants_words", "wants_review", "wants_choice", "wants_multi", "wants_rank",
                "wants_number", "wants_scale", "min", "max", "max_choices", "label", "json_form"});
  all["question"]["options"].push_back(shape_of({"number", "option"}));
  all["rating"] = shape_of({"question", "answer"});
  all["rating"]["options"] = all["question"]["options"];
  return all;
}

task<std::shared_ptr<const moderator>> moderator::prepare(simulation::context& ctx,
                                                          std::shared_ptr<const simulation::study> study,
                                                          const survey_settings& chosen,
                                                          const simulation::study_setup& given) {
  const auto host = std::make_shared<moderator>(ctx, std::move(study), chosen, given);
  for (const auto& asked : chosen.questions) {
    if (!asked.anchors.empty()) {
      host->raters.emplace(asked.id, co_await word_rater::prepare(ctx, asked, chosen, given));
    }
  }
  co_return host;
}

task<> moderator::prepare_histories(simulation::context& ctx, std::size_t count) const {
  co_await ctx.map({chosen.prepares_histories() ? count : 0, [self = shared_from_this()](std::size_t place) {
                      const auto user = self->people[place];
                      return std::vector<simulation::unit>{
                          {voice_unit_id(user), nullptr,
                           [self, user](auto& own) { return conclude_voice(own, *self, user); }}};
                    }});
}

task<chat_request> moderator::introduce(simulation::context& ctx, std::optional<std::string> user) const {
  if (!user) {
    co_return chat_request{.messages = {{role::system, given.prompts.render("nobody", json::object())}}};
  }
  const auto who = ctx.input(input_name_of(*user)).get<respondent>();
  if (!chosen.review_history) {
    co_return chat_request{
        .messages = {
            {role::system, given.prompts.render("person", {{"attributes", named_values(who.attributes)}})}}};
  }
  chat_request opening;
  if (!chosen.prepares_histories()) {
    opening.messages = co_await voice_of(ctx, chosen, given, *user);
  } else if (const auto prepared = ctx.result_of(voice_unit_id(*user)); !prepared.is_null()) {
    prepared.get_to(opening.messages);
  } else {
    throw simulation::unit_failure{
        "The consumer's reviews were not replayed, because the unit for that failed."};
  }
  opening.shared_messages = opening.messages.size();
  opening.messages.push_back(
      {role::user,
       given.prompts.render("consumer", {{"history", who.history}, {"has_stars", !who.attributes.empty()}})});
  co_return opening;
}

}  // namespace understudy::survey
