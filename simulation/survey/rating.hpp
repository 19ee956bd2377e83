#pragma once

#include "simulation/survey/respondents.hpp"
#include "simulation/survey/response.hpp"
#include "simulation/survey/settings.hpp"

namespace understudy::survey {

/// Turns an answer in words into a point or an option of its question. Safe to share among threads.
class text_rater {
public:
  /// Chooses the rating method by testing it on probe statements. A method passes if the low probes get a
  /// top-two share under 10%, and the high ones over 80%. Similarity to the anchors is used if it passes.
  /// Otherwise the experiment's model rates each answer in a second call, and is tested too if it may be a
  /// small model. The arguments must outlive the rater.
  static task<text_rater> prepare(simulation::context& ctx, const question& question,
                                  const survey_settings& settings, const simulation::study_setup& setup);

  /// False if no method passed. The respondent must then be asked `closed_question` as well.
  bool can_rate() const { return can_rate_; }
  /// The question as one that is answered with a point or an option.
  const question& closed_question() const { return closed_; }

  /// Rates the row's text, and sets its answer. `concepts` are the options of a question that is across
  /// them. Throws `simulation::unusable_reply` if the model gives no answer.
  task<> rate(simulation::context& ctx, response& row, const std::vector<stimulus>& concepts,
              draw label) const;
  /// Gives the row the answer that `rater` gave to the closed question.
  void set_answer(response& row, const response& closed, std::string rater) const;

private:
  text_rater(const question& question, const survey_settings& settings,
             const simulation::prompt_set& prompts);

  task<bool> model_separates_ends(simulation::context& ctx) const;
  task<> rate_by_similarity(simulation::context& ctx, response& row, std::string words) const;
  task<response> answer_by_model(simulation::context& ctx, std::string words, std::string question_text,
                                 const std::vector<stimulus>& concepts, draw label) const;

  const question& question_;
  const survey_settings& settings_;
  const simulation::prompt_set& prompts_;
  question closed_;
  /// By set and point. Empty unless it rates by similarity.
  std::vector<std::vector<embedding>> anchors_;
  bool can_rate_ = true;
};

}  // namespace understudy::survey
