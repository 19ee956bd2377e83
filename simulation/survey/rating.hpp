#pragma once

#include "simulation/survey/response.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

/// Turns an answer in words into a point of its question's scale. Safe to share among threads.
class word_rater {
public:
  /// Tries each way of rating on statements whose place is plain. It passes if those of the bottom get a
  /// top-two share under 10%, and those of the top over 80%. Similarity to the anchors is used if it passes.
  /// Otherwise the experiment's model rates each answer in a second call, which is tried too where the model
  /// may be a small one. All that it is given must outlive it.
  static task<word_rater> prepare(simulation::context& ctx, const question& asked,
                                  const survey_settings& chosen, const simulation::study_setup& given);

  /// False if no way has passed. The respondent then has to be asked `plain_scale` as well.
  bool can_rate() const { return can_rate_; }
  /// The question as one that is answered with a point.
  const question& plain_scale() const { return plain_scale_; }

  /// Rates the row's text, and sets its answer. Throws `simulation::unusable_reply` if the model gives no
  /// point.
  task<> rate(simulation::context& ctx, response& row, draw label) const;
  /// Sets the row's answer to a point that `rater` gave.
  void set_point(response& row, std::int64_t point, std::string rater) const;

private:
  word_rater(const question& asked, const survey_settings& chosen, const simulation::prompt_set& prompts);

  task<bool> model_tells_ends_apart(simulation::context& ctx) const;
  task<> rate_by_similarity(simulation::context& ctx, response& row, std::string words) const;
  /// Nothing in an estimate, whose replies are made up.
  task<std::optional<std::int64_t>> point_by_model(simulation::context& ctx, std::string words,
                                                   draw label) const;

  const question& asked_;
  const survey_settings& chosen_;
  const simulation::prompt_set& prompts_;
  question plain_scale_;
  /// By set and point. Empty unless it rates by similarity.
  std::vector<std::vector<embedding>> anchors_;
  bool can_rate_ = true;
};

}  // namespace understudy::survey
