#include "studies/panel/moderator.hpp"

#include "core/text.hpp"
#include "studies/reviews/inputs.hpp"
#include "studies/reviews/method.hpp"

namespace understudy::panel {
namespace {

std::string voice_unit_id(std::string_view user) {
  return "/voice/" + std::string{user};
}

/// Up to the last real review, so the held-out item is not named.
task<std::vector<message>> voice_of(studies::context& ctx, const study_settings& chosen,
                                    const studies::setup& given, std::string user) {
  const auto& voices = chosen.voices.value();
  const auto who = reviews::load_consumer(ctx, user, voices.history);
  auto replayed = co_await reviews::replay_history(ctx, voices, given.prompts, who, voices.methods.front());
  replayed.messages.pop_back();
  co_return std::move(replayed.messages);
}

task<> conclude_voice(studies::context& ctx, const moderator& host, std::string user) {
  ctx.conclude(co_await voice_of(ctx, host.chosen, host.given, std::move(user)));
}

}  // namespace

studies::prompt_variables interview_templates() {
  using studies::shape_of;
  auto all = reviews::templates();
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

task<std::shared_ptr<const moderator>> moderator::prepare(studies::context& ctx,
                                                          std::shared_ptr<const studies::study> study,
                                                          const study_settings& chosen,
                                                          const studies::setup& given) {
  const auto host = std::make_shared<moderator>(ctx, std::move(study), chosen, given);
  for (const auto& asked : chosen.questions) {
    if (!asked.anchors.empty()) {
      host->raters.emplace(asked.id, co_await word_rater::prepare(ctx, asked, chosen, given));
    }
  }
  co_return host;
}

task<> moderator::prepare_voices(studies::context& ctx, std::size_t count) const {
  co_await ctx.map({chosen.prepares_voices() ? count : 0, [self = shared_from_this()](std::size_t place) {
                      const auto user = self->people[place];
                      return std::vector<studies::unit>{
                          {voice_unit_id(user), nullptr,
                           [self, user](auto& own) { return conclude_voice(own, *self, user); }}};
                    }});
}

task<chat_request> moderator::introduce(studies::context& ctx, std::string user) const {
  if (user.empty()) {
    co_return chat_request{.messages = {{role::system, given.prompts.render("nobody", json::object())}}};
  }
  const auto who = ctx.input(input_name_of(user)).get<respondent>();
  if (!chosen.voices) {
    co_return chat_request{
        .messages = {
            {role::system, given.prompts.render("person", {{"attributes", named_values(who.attributes)}})}}};
  }
  chat_request opening;
  if (!chosen.prepares_voices()) {
    opening.messages = co_await voice_of(ctx, chosen, given, user);
  } else if (const auto prepared = ctx.conclusion_of(voice_unit_id(user)); !prepared.is_null()) {
    prepared.get_to(opening.messages);
  } else {
    throw studies::unit_failure{"The consumer has no voice, because the unit that was to make it failed."};
  }
  opening.shared_messages = opening.messages.size();
  opening.messages.push_back(
      {role::user,
       given.prompts.render("consumer", {{"history", who.history}, {"has_stars", !who.attributes.empty()}})});
  co_return opening;
}

}  // namespace understudy::panel
