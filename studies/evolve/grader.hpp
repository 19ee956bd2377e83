#pragma once

#include "simulation/prompts.hpp"
#include "studies/evolve/example.hpp"
#include "studies/evolve/settings.hpp"

namespace understudy::evolve {

/// A model's answer to one question, and its scores.
struct attempt {
  std::string text;
  /// In the form of `example::answer`, or a number for the metric "number". Null if the text has no answer.
  json predicted;
  bool cut_off = false;
  placeholder placeholder_kind = placeholder::no;
  /// By metric. An answer that is missing or could not be scored gets the worst score. Metrics that need a
  /// true answer are left out if the example has none.
  json scores = json::object();
  double fitness = 0;
  /// From the judge or the command.
  std::string feedback;
  /// Why the provider, the judge or the command failed, if one did. The prompt is not to blame.
  std::optional<std::string> failure;
};

/// Asks a model questions under a prompt, and scores its answers. All calls and commands run concurrently.
class grader {
public:
  grader(const study_settings& settings, const simulation::prompt_set& prompts, task_spec spec)
      : settings_{settings},
        prompts_{prompts},
        spec_{std::move(spec)},
        variables_{spec_.has_variables ? settings.prompt_variables() : std::vector<std::string>{}} {}

  /// `role` is "" for the experiment's model. An unreadable reply is not retried: it counts against the
  /// prompt.
  task<std::vector<attempt>> answer_and_grade(simulation::context& ctx, std::string prompt,
                                              std::span<const example> examples, std::string role = "") const;

  /// The messages of a call, with a tag in place of each thing that a row fills in: see docs/evolve.md.
  json exported_messages(const std::string& prompt) const;

  /// Template variables that describe the whole task, and that describe one example.
  json task_variables() const;
  json example_variables(const example& item) const;

  /// The true answer, in the form of `attempt::predicted`; or a list of those, if any of several is right.
  json truth_of(const example& item) const;
  /// The input of the user's command.
  json command_input(const example& item, const attempt& result) const;
  /// Replaces the option numbers in an answer with their texts. Any other answer is returned unchanged.
  json with_option_texts(const example& item, const json& answer) const;

  const task_spec& spec() const { return spec_; }
  /// Those that every prompt must have.
  const std::vector<std::string>& variables() const { return variables_; }

private:
  /// The system message, with its tags not yet filled.
  std::string instructions_for(std::string prompt) const;
  /// The user's message. Each question has its `number`, `question` and `options`.
  std::string questions_text(json questions) const;
  variable_values values_of(const example& item) const;
  bool fills_variables() const { return spec_.has_variables && settings_.questions_per_call == 1; }
  task<std::vector<attempt>> ask_group(simulation::context& ctx, const std::string& instructions,
                                       std::span<const example> group, const std::string& role) const;
  json extract_answer(const example& item, const attempt& result) const;
  task<attempt> grade(simulation::context& ctx, const example& item, attempt result) const;
  task<double> score_of(simulation::context& ctx, const std::string& metric, const example& item,
                        attempt& result) const;
  task<json> ask_judge(simulation::context& ctx, const example& item, const attempt& result) const;
  task<json> ask_command(simulation::context& ctx, const example& item, const attempt& result) const;

  const study_settings& settings_;
  const simulation::prompt_set& prompts_;
  task_spec spec_;
  std::vector<std::string> variables_;
};

}  // namespace understudy::evolve
