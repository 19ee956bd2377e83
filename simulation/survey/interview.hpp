#pragma once

#include <span>

#include "simulation/ask.hpp"
#include "simulation/survey/questionnaire.hpp"
#include "simulation/survey/response.hpp"
#include "simulation/survey/shown_page.hpp"
#include "simulation/survey/survey_state.hpp"

namespace understudy::survey {

/// The concept as people are shown it, with its details in its text.
stimulus render_stimulus(const simulation::prompt_set& prompts, const stimulus& about);

/// The rendered stimuli of an interview. Interviews that show the same ones share them.
using shared_stimuli = std::shared_ptr<const std::vector<stimulus>>;
shared_stimuli share_stimuli(std::vector<stimulus> rendered);

/// Says that other calls begin as this one does. A last message of the user's is left out, since text is
/// added to it.
void share_opening(chat_request& opening);

/// One respondent's conversation. Each question comes with the earlier ones and their answers. So a call
/// extends the one before, except that it drops that call's instruction on the form of the reply.
class interview {
public:
  /// `opening` comes from `survey_state::persona_prompt`. `name` seeds the order of options, and labels the
  /// interview's calls within its unit.
  interview(const survey_state& state, chat_request opening, std::string name, shared_stimuli about)
      : state_{state},
        conversation_{std::move(opening)},
        order_{state.setup.seed, std::move(name), state.settings.reverse_scales},
        stimuli_{std::move(about)} {}

  /// The next question that needs them shows these: one concept, or all of them as options.
  void turn_to(shared_stimuli about) {
    stimuli_ = std::move(about);
    has_shown_stimuli_ = false;
  }

  /// Says whether other interviews repeat the conversation so far, and go on to the same questions.
  void set_shared(bool is_shared);

  /// Asks the questions in one call, and returns a row for each. A row with no valid answer says why, and the
  /// interview can continue. `has_more` says that another page may follow, so that this one is worth caching.
  task<std::vector<response>> ask_page(simulation::context& ctx, std::vector<posed_question> questions,
                                       bool has_more = false);
  /// Asks one question. Throws `simulation::unusable_reply` if no valid answer comes.
  task<response> ask(simulation::context& ctx, const question& question);
  /// Adds a page's stored rows to the conversation, as if `ask_page` had just returned them.
  void recall(std::vector<posed_question> questions, std::span<const response> rows);

  /// Why the last page lacks an answer, if that was the reply's fault.
  const std::optional<simulation::unusable_reply>& failure() const { return failure_; }

private:
  /// The conversation so far, and then the page, whose first question is `first`. Its `step` says where the
  /// part that is remembered ends.
  chat_request with_page(const shown_page& page, const question& first) const;
  /// Turns the row's words into a point or an option.
  task<> rate(simulation::context& ctx, const posed_question& question, response& row);
  /// `request` is the one that the rows answer.
  void remember(chat_request request, const shown_page& page, std::span<const posed_question> questions,
                std::span<const response> rows);

  const survey_state& state_;
  chat_request conversation_;
  display_order order_;
  shared_stimuli stimuli_;
  bool has_shown_stimuli_ = false;
  std::optional<simulation::unusable_reply> failure_;
};

}  // namespace understudy::survey
