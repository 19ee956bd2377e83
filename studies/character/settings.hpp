#pragma once

#include "core/names.hpp"
#include "simulation/character_file.hpp"
#include "simulation/study.hpp"
#include "studies/character/rule.hpp"

namespace understudy::character {

/// `evolved` has one rule's best wording beside the others as written. `together` has every rule's best,
/// unless that tested worse. `untuned` is `rules` on the model as it was before tuning.
enum class arm { rag, rules, evolved, together, untuned };
inline constexpr enum_names<arm, 5> arm_names{{"rag", "rules", "evolved", "together", "untuned"}};

/// The `[character]` table. docs/character.md describes each setting.
struct study_settings {
  std::string name;
  std::string description;
  /// Empty if there is nothing to retrieve and no question to write.
  std::string embedding_model;
  std::string teacher;
  std::string judge;
  std::string partner;
  simulation::retrieval_limits retrieval;
  std::vector<rule> rules;
  /// Sorted. It includes `together` if more than one rule is evolved, and `untuned` if the model is tuned.
  std::vector<arm> arms{arm::rag, arm::rules, arm::evolved};
  std::size_t samples = 5;
  std::optional<std::size_t> questions;
  std::size_t question_attempts = 0;
  std::size_t population = 20;
  std::size_t steps = 600;
  int redraws = 5;
  double usage_floor = 0.5;
  std::optional<double> overuse_penalty;
  bool stop_early = true;
  std::size_t rule_tokens_max = 200;
  std::size_t drift_turns = 0;
  std::size_t drift_conversations = 3;
  /// Absent if the model is not to be tuned.
  std::optional<std::int64_t> tune_epochs;
  std::optional<double> tune_learning_rate;

  static setting_declarations declarations();
  /// Throws `setting_error`.
  static study_settings parse(const simulation::study_setup& setup);

  simulation::model_needs needs() const;
  bool has(arm method) const { return std::ranges::count(arms, method) > 0; }
  std::size_t questions_to_write() const { return questions.value_or(24); }
  /// How many more are written for the rule, from where it does not hold.
  std::size_t outside_questions_to_write(const rule& target) const {
    return target.is_tested_outside() ? std::max<std::size_t>(questions_to_write() / 2, 2) : 0;
  }
  /// The indices of the rules that have a check.
  std::vector<std::size_t> checked() const;
  /// Every rule's text, as the user wrote it.
  std::vector<std::string> wordings() const;
};

void to_json(json& out, const study_settings& settings);

}  // namespace understudy::character
