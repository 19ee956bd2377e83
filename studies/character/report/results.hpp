#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/study_report.hpp"
#include "studies/character/report/agreement.hpp"

namespace understudy::character {

/// The fields of a row or a condition that name its rule and its point of the sweep.
json rule_fields(const json& row, const report::result_schema& schema);
/// The experiment's table for the rule of that id, which it must have.
const json& written_rule(const json& experiment, const std::string& id);

/// The wordings of one rule, at one point of a sweep.
struct rule_result {
  /// The rule's id under "rule", and the swept settings.
  json fields;
  std::string written;
  /// The winner of its evolution, if it had one.
  std::optional<std::string> evolved;
  std::size_t fitness_questions = 0;
  std::size_t test_questions = 0;
  /// The wording that character.json gets.
  std::string exported;
};

/// The replies at one turn of the long conversations.
struct turn_counts {
  int turn = 0;
  int replies = 0;
  int on_target = 0;
  int breaks = 0;
};
UNDERSTUDY_JSON_MEMBERS(turn_counts, turn, replies, on_target, breaks)

/// How one arm kept one rule along the long conversations.
struct drift_result {
  /// As in `rule_result`.
  json fields;
  std::string method;
  std::vector<turn_counts> turns;
};

void to_json(json& out, const rule_result& result);
void to_json(json& out, const drift_result& result);

/// What the character study adds to a summary.
struct character_results final : report::summary_part {
  std::vector<rule_result> rules;
  std::vector<drift_result> drift;
  std::vector<report::paired_test> claims;
  std::vector<report::paired_test> outside;
  std::vector<marked_rule> marks;
  /// The rows of `tuned_file`.
  std::vector<json> tuned;

  void write(json& document) const override;
  void add_sections(const report::run_summary& summary,
                    std::vector<report::section>& sections) const override;
};

}  // namespace understudy::character
