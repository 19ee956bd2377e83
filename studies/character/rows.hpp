#pragma once

// The rows that the character study emits, and that its report reads.

#include <optional>
#include <string>
#include <string_view>

#include "studies/character/settings.hpp"

namespace understudy::character {

inline constexpr std::string_view questions_file = "questions.jsonl";
inline constexpr std::string_view drift_file = "drift.jsonl";
/// A `test_row` for each reply to a question from outside its rule's situation.
inline constexpr std::string_view outside_file = "outside.jsonl";
/// The `name` of the model that was tuned, and the trainer's `details`. It is not exported, since the summary
/// has it.
inline constexpr std::string_view tuned_file = "tuned model";

/// A row of questions.jsonl.
struct question_row {
  std::string rule;
  std::string question;
  /// "fitness" or "test".
  std::string split;
};
UNDERSTUDY_JSON_MEMBERS(question_row, rule, question, split)

/// A row of the results: one reply to a test question.
struct test_row {
  arm method = arm::rag;
  std::string rule;
  std::string question;
  /// From 1.
  int sample = 1;
  std::string text;
  bool cut_off = false;
  rule_check check;
  /// The rule's wording in the prompt. Absent if the prompt has no rules.
  std::optional<std::string> wording;
};

/// A row of drift.jsonl: one reply in a long conversation, checked against one rule.
struct drift_row {
  arm method = arm::rag;
  std::string rule;
  std::size_t conversation = 1;
  int turn = 1;
  std::string question;
  std::string text;
  rule_check check;
};

void to_json(json& out, const test_row& row);
void from_json(const json& in, test_row& row);
void to_json(json& out, const drift_row& row);
void from_json(const json& in, drift_row& row);

}  // namespace understudy::character
