#pragma once

#include "studies/panel/rating.hpp"
#include "studies/panel/roster.hpp"
#include "studies/panel/settings.hpp"

namespace understudy::panel {

/// The templates of an interview, those of the reviews study among them.
studies::prompt_variables interview_templates();

/// What all of a run's interviews share. Never changed once it is prepared.
struct moderator : std::enable_shared_from_this<moderator> {
  /// Keeps the next two alive.
  std::shared_ptr<const studies::study> study;
  const study_settings& chosen;
  const studies::setup& given;
  roster people;
  /// By the id of each question that has anchors.
  std::map<std::string, word_rater> raters;

  moderator(studies::context& ctx, std::shared_ptr<const studies::study> owner,
            const study_settings& settings, const studies::setup& setup)
      : study{std::move(owner)}, chosen{settings}, given{setup}, people{ctx} {}

  static task<std::shared_ptr<const moderator>> prepare(studies::context& ctx,
                                                        std::shared_ptr<const studies::study> study,
                                                        const study_settings& chosen,
                                                        const studies::setup& given);

  /// If the settings prepare voices, makes those of the roster's first `count`.
  task<> prepare_voices(studies::context& ctx, std::size_t count) const;
  /// What stands before the first question. It ends with a user's message if the question is to be added to
  /// that. An empty `user` is nobody in particular.
  task<chat_request> introduce(studies::context& ctx, std::string user) const;
};

}  // namespace understudy::panel
