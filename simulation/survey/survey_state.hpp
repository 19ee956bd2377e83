#pragma once

#include "simulation/survey/rating.hpp"
#include "simulation/survey/respondents.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

/// The templates of an interview, those of the reviews study among them.
simulation::prompt_variables interview_templates();

/// The respondent's attributes that any model of the run may be told.
json persona_of(const respondent& who, const survey_settings& settings);

/// What all of a run's interviews share. Never changed once it is prepared.
struct survey_state : std::enable_shared_from_this<survey_state> {
  /// Keeps `settings` and `setup` alive.
  std::shared_ptr<const simulation::study> study;
  const survey_settings& settings;
  const simulation::study_setup& setup;
  respondent_list respondents;
  /// By column, or null.
  json column_labels;
  /// By the id of each question whose words are rated.
  std::map<std::string, text_rater> raters;

  survey_state(simulation::context& ctx, std::shared_ptr<const simulation::study> owner,
               const survey_settings& its_settings, const simulation::study_setup& its_setup)
      : study{std::move(owner)},
        settings{its_settings},
        setup{its_setup},
        respondents{ctx},
        column_labels(ctx.input(column_labels_name)) {}

  static task<std::shared_ptr<const survey_state>> prepare(simulation::context& ctx,
                                                           std::shared_ptr<const simulation::study> study,
                                                           const survey_settings& settings,
                                                           const simulation::study_setup& setup);

  /// Replays the reviews of `count` respondents from the `first`, once for all their interviews, if the
  /// method needs that.
  task<> prepare_histories(simulation::context& ctx, std::size_t count, std::size_t first = 0) const;
  /// The units that do that, a member for each respondent.
  simulation::unit_group history_units(std::size_t count, std::size_t first = 0) const;
  /// The messages before the first question; without a `user`, those for no persona. If the last is a user
  /// message, the question is appended to it. `instructions` replace those of the settings.
  task<chat_request> persona_prompt(simulation::context& ctx, std::optional<std::string> user,
                                    std::optional<std::string> instructions = std::nullopt) const;
};

}  // namespace understudy::survey
