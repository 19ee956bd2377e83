#pragma once

#include "core/names.hpp"
#include "simulation/study.hpp"
#include "studies/evolve/command.hpp"

namespace understudy::evolve {

enum class algorithm { memetic, promptbreeder, pareto };
inline constexpr enum_names<algorithm, 3> algorithm_names{{"memetic", "promptbreeder", "pareto"}};

/// The `[evolve]` table. docs/evolve.md describes each setting.
struct study_settings {
  algorithm method = algorithm::memetic;
  std::size_t generations = 10;
  std::size_t population = 1;
  std::size_t children = 1;
  bool takes_latest = false;
  double crossover = 0.5;
  std::size_t parents = 2;
  std::size_t islands = 1;
  std::size_t migration_interval = 5;
  /// The level of the test that stops a child, or 0 for none.
  double early_drop = 0;
  std::optional<std::size_t> minibatch;
  std::size_t demonstrations = 0;
  std::size_t questions_per_call = 1;
  std::size_t max_prompt_tokens = 2000;
  std::size_t teacher_context = 0;

  std::string start;
  /// The prompts that `start` may name.
  std::map<std::string, std::string> start_texts;
  /// Columns that every prompt takes, besides those that `start` names.
  std::vector<std::string> variables;
  /// Whether the teacher seeks one respondent's choices, rather than the task's rules.
  bool seeks_respondent = false;
  std::string description;
  /// "provider/model", or "" for the experiment's.
  std::string teacher;
  std::string judge;
  std::optional<std::string> baseline_model;

  /// If empty, it depends on the data.
  std::string metric;
  std::string rubric;
  std::optional<scoring_command> command;
  /// Scores answers, if `metric` is a text metric.
  simulation::scoring_settings scoring;
  /// Measures how alike two prompts are, for PromptBreeder's lists.
  simulation::scoring_settings similarity;

  bool closed = false;
  /// The sizes of the training, validation and test sets: a share if below 1, else a count.
  std::array<std::optional<double>, 3> split;

  static const settings_table<study_settings>& table();
  /// Throws `setting_error`.
  static study_settings parse(const simulation::study_setup& setup);
  /// Fills in and checks the settings of the search, which do not depend on the metric. Call it after
  /// `values` have been read. Throws `setting_error`.
  void complete_search(const settings_reader& values, const simulation::study_setup& setup);

  /// The variables that every prompt has.
  std::vector<std::string> prompt_variables() const;
  /// Those of every point of a sweep, given `study_setup::swept`.
  std::set<std::string> variables_of_sweep(const json& swept) const;

  bool only_applies() const { return generations == 0 && !start.empty(); }
  simulation::model_needs needs() const;
};

inline constexpr std::array<const char*, 3> split_names{"train", "validation", "test"};

void to_json(json& out, const study_settings& settings);

}  // namespace understudy::evolve
