#pragma once

#include "simulation/ask.hpp"
#include "simulation/survey/moderator.hpp"
#include "simulation/survey/response.hpp"

namespace understudy::survey {

/// The concept as people are shown it, with its details in its text.
stimulus present(const simulation::prompt_set& prompts, const stimulus& about);

/// What an interview is about, from `present`. All who are shown the same share one.
using exhibits = std::shared_ptr<const std::vector<stimulus>>;
exhibits exhibit(std::vector<stimulus> presented);

/// One respondent's conversation about one concept, or across all of them. Each question comes with the
/// earlier ones and their answers.
class interview {
public:
  /// `opening` is the moderator's introduction. `name` seeds the order of options, and tells the interview's
  /// calls from others in its unit.
  interview(const moderator& host, chat_request opening, std::string name, exhibits about)
      : host_{host}, talk_{std::move(opening)}, name_{std::move(name)}, about_{std::move(about)} {}

  /// Gives the members of a row, from `question` on. If no valid answer comes, it throws
  /// `simulation::unusable_reply`, and can go on as if the question had not been put.
  task<response> ask(simulation::context& ctx, const question& asked);
  /// Goes on as if `ask` had just given that row.
  void recall(const question& asked, const response& row);

  /// Whether an estimate made up the last reply.
  placeholder placeholder_kind() const { return made_up_; }

private:
  /// The options in this respondent's order.
  struct ballot {
    std::vector<std::string> names;
    std::vector<std::string> texts;
    std::vector<std::string> labels;
  };

  ballot ballot_for(const question& asked) const;
  /// The conversation so far, and then that question.
  chat_request with_question(const question& asked, const ballot& options) const;
  /// `request` is the one that the row answers.
  void remember(chat_request request, const question& asked, const ballot& options, const response& row);

  const moderator& host_;
  chat_request talk_;
  std::string name_;
  exhibits about_;
  bool has_begun_ = false;
  placeholder made_up_ = placeholder::no;
};

}  // namespace understudy::survey
