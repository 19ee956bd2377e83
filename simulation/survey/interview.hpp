#pragma once

#include "simulation/ask.hpp"
#include "simulation/survey/response.hpp"
#include "simulation/survey/survey_state.hpp"

namespace understudy::survey {

/// The concept as people are shown it, with its details in its text.
stimulus render_stimulus(const simulation::prompt_set& prompts, const stimulus& about);

/// The rendered stimuli of an interview. Interviews that show the same ones share them.
using shared_stimuli = std::shared_ptr<const std::vector<stimulus>>;
shared_stimuli share_stimuli(std::vector<stimulus> rendered);

/// One respondent's conversation about one concept, or across all of them. Each question comes with the
/// earlier ones and their answers.
class interview {
public:
  /// `opening` comes from `survey_state::persona_prompt`. `name` seeds the order of options, and labels the
  /// interview's calls within its unit.
  interview(const survey_state& state, chat_request opening, std::string name, shared_stimuli about)
      : state_{state},
        conversation_{std::move(opening)},
        name_{std::move(name)},
        stimuli_{std::move(about)} {}

  /// Throws `simulation::unusable_reply` if no valid answer comes. The interview can then continue as if the
  /// question had not been asked.
  task<response> ask(simulation::context& ctx, const question& question);
  /// Adds a stored answer to the conversation, as if `ask` had just returned it.
  void recall(const question& question, const response& row);

  /// Whether the last reply was a cost estimate's placeholder.
  placeholder placeholder_kind() const { return placeholder_kind_; }

private:
  /// The options in this respondent's order.
  struct option_list {
    std::vector<std::string> names;
    std::vector<std::string> texts;
    std::vector<std::string> labels;
  };

  option_list options_for(const question& question) const;
  /// The conversation so far, and then that question.
  chat_request with_question(const question& question, const option_list& options) const;
  /// `request` is the one that the row answers.
  void remember(chat_request request, const question& question, const option_list& options,
                const response& row);

  const survey_state& state_;
  chat_request conversation_;
  std::string name_;
  shared_stimuli stimuli_;
  bool has_begun_ = false;
  placeholder placeholder_kind_ = placeholder::no;
};

}  // namespace understudy::survey
