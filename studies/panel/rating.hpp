#pragma once

#include "studies/panel/settings.hpp"

namespace understudy::panel {

/// Turns an answer in words into a point of its question's scale. Safe to share among threads.
class word_rater {
public:
  /// Tries the embedding model and the anchors on statements whose place is plain. It rates by similarity
  /// only if those of the bottom get a top-two share under 10%, and those of the top over 80%. Otherwise, or
  /// if there are no such statements, the experiment's model rates each answer in a second call. All that it
  /// is given must outlive it.
  static task<word_rater> prepare(studies::context& ctx, const question& asked, const study_settings& chosen,
                                  const studies::prompt_set& prompts);

  /// Members of the answer's row: `answer`, `value`, `distribution` and `rated_by`, and by similarity
  /// `off_topic`. Throws `studies::unusable_reply` if the model gives no point.
  task<json> rate(studies::context& ctx, std::string words, draw label) const;

private:
  word_rater(const question& asked, const study_settings& chosen, const studies::prompt_set& prompts)
      : asked_{asked}, chosen_{chosen}, prompts_{prompts} {}

  task<json> rate_by_similarity(studies::context& ctx, std::string words) const;
  task<json> rate_by_model(studies::context& ctx, std::string words, draw label) const;

  const question& asked_;
  const study_settings& chosen_;
  const studies::prompt_set& prompts_;
  /// By set and point. Empty if the model rates.
  std::vector<std::vector<embedding>> anchors_;
};

}  // namespace understudy::panel
