#pragma once

#include "simulation/prompts.hpp"
#include "studies/evolve/example.hpp"
#include "studies/evolve/settings.hpp"

namespace understudy::evolve {

/// A model's answer to one question, and its marks.
struct attempt {
  std::string text;
  /// As an example's answer is, but a number for that metric. Null if none could be found in the text.
  json predicted;
  bool cut_off = false;
  placeholder made_up = placeholder::no;
  /// By metric, and the worst there are unless an answer was found and marked. Empty without a true answer to
  /// go by.
  json scores = json::object();
  double fitness = 0;
  /// From the judge or the command.
  std::string feedback;
  /// Why the provider, the judge or the command gave nothing. That is no fault of the prompt's.
  std::string failure;
};

/// Puts questions to a model under a prompt, and marks what it says.
class examiner {
public:
  examiner(const study_settings& chosen, const simulation::prompt_set& prompts, task_sheet sheet)
      : chosen_{chosen}, prompts_{prompts}, sheet_{std::move(sheet)} {}

  /// `role` is "" for the experiment's model. A reply that cannot be read is not asked for again: that is for
  /// the prompt to put right.
  task<std::vector<attempt>> examine(simulation::context& ctx, std::string prompt,
                                     std::span<const example> examples, std::string role = "") const;

  /// What templates may say of the task as a whole, and of one example.
  json briefing() const;
  json shown(const example& one) const;

  /// The true answer, in the form of `attempt::predicted`; or a list of those, if any of several is right.
  json truth_of(const example& one) const;
  /// What the user's command reads.
  json for_command(const example& one, const attempt& made) const;
  /// An answer as it is, or the texts of its options.
  json in_texts(const example& one, const json& answer) const;

  const task_sheet& sheet() const { return sheet_; }

private:
  task<std::vector<attempt>> put(simulation::context& ctx, const std::string& rules,
                                 std::span<const example> group, const std::string& role) const;
  json answer_in(const example& one, const attempt& made) const;
  task<attempt> marked(simulation::context& ctx, const example& one, attempt made) const;
  task<double> score_of(simulation::context& ctx, const std::string& metric, const example& one,
                        attempt& made) const;
  task<json> ask_judge(simulation::context& ctx, const example& one, const attempt& made) const;
  task<json> ask_command(simulation::context& ctx, const example& one, const attempt& made) const;

  const study_settings& chosen_;
  const simulation::prompt_set& prompts_;
  task_sheet sheet_;
};

}  // namespace understudy::evolve
