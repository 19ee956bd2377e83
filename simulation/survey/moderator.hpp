#pragma once

#include "simulation/survey/rating.hpp"
#include "simulation/survey/roster.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

/// The templates of an interview, those of the reviews study among them.
simulation::prompt_variables interview_templates();

/// What all of a run's interviews share. Never changed once it is prepared.
struct moderator : std::enable_shared_from_this<moderator> {
  /// Keeps the next two alive.
  std::shared_ptr<const simulation::study> study;
  const survey_settings& chosen;
  const simulation::study_setup& given;
  roster people;
  /// By the id of each question that has anchors.
  std::map<std::string, word_rater> raters;

  moderator(simulation::context& ctx, std::shared_ptr<const simulation::study> owner,
            const survey_settings& its_settings, const simulation::study_setup& its_setup)
      : study{std::move(owner)}, chosen{its_settings}, given{its_setup}, people{ctx} {}

  static task<std::shared_ptr<const moderator>> prepare(simulation::context& ctx,
                                                        std::shared_ptr<const simulation::study> study,
                                                        const survey_settings& chosen,
                                                        const simulation::study_setup& given);

  /// If the settings prepare voices, makes those of the roster's first `count`.
  task<> prepare_histories(simulation::context& ctx, std::size_t count) const;
  /// What stands before the first question. It ends with a user's message if the question is to be added to
  /// that. An empty `user` is nobody in particular.
  task<chat_request> introduce(simulation::context& ctx, std::optional<std::string> user) const;
};

}  // namespace understudy::survey
