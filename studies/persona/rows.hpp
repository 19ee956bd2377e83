#pragma once

#include <map>
#include <optional>

#include "core/names.hpp"
#include "datasets/big_five.hpp"
#include "report/estimates.hpp"

// The rows that a run writes and its report reads. In each, `speaker` is an id and `method` names an arm.
namespace understudy::persona {

inline constexpr std::string_view thoughts_file = "thoughts.jsonl";
inline constexpr std::string_view models_file = "models.jsonl";
inline constexpr std::string_view questionnaire_file = "questionnaire.jsonl";
inline constexpr std::string_view interviews_file = "interviews.jsonl";
inline constexpr std::string_view ratings_file = "ratings.jsonl";

/// A row of the results: a generated reply, and the real one as `reference`.
struct reply_row {
  std::string speaker;
  std::string method;
  std::string dialogue;
  std::size_t line = 0;
  std::string text;
  std::string reference;
  std::string thought;
  bool cut_off = false;
  /// By metric, in the settings' order. Each is null if the reply was cut off.
  json scores;
};

/// A judge's verdict on a thought: `good`, or its fault.
enum class verdict { good, unrelated, out_of_character, repeats, foresees };
inline constexpr enum_names<verdict, 5> verdict_names{
    {"good", "unrelated", "out_of_character", "repeats", "foresees"}};

/// How a line came to have its thought, or to have none.
enum class thought_fate { kept, rewritten, dropped, missing, imported };
inline constexpr enum_names<thought_fate, 5> thought_fate_names{
    {"kept", "rewritten", "dropped", "missing", "imported"}};

/// The thought for one of a speaker's lines.
struct thought_row {
  std::string speaker;
  std::string dialogue;
  /// From 1.
  std::size_t line = 0;
  /// Empty if the line has none.
  std::string thought;
  std::string text;
  /// Whether it took a call of its own.
  bool one_by_one = false;
  thought_fate fate = thought_fate::kept;
  /// The verdicts on the annotator's first thought, and on another line's thought that was put in its place.
  std::optional<verdict> rating;
  std::optional<verdict> decoy_rating;
  /// The first thought, if it was rewritten or dropped.
  std::string draft;
  /// Why it is missing.
  std::string problem;
};

/// A model that the run tuned.
struct model_row {
  std::string speaker;
  std::string method;
  std::string model;
  /// Further fields, which depend on the trainer.
  json details;
};

/// The reply to one questionnaire item in one prompt form.
struct answer_row {
  std::string speaker;
  std::string method;
  std::string form;
  std::size_t item = 0;
  std::string trait;
  std::string text;
  /// Absent if the reply is unreadable. `score` is the answer, flipped for a reversed item.
  std::optional<int> answer;
  std::optional<int> score;
};

/// Big Five scores that are written as an object, by the traits' names.
struct named_traits {
  datasets::trait_scores scores{};
};

struct interview_answer {
  std::string item;
  std::string text;
};
UNDERSTUDY_JSON_MEMBERS(interview_answer, item, text)

/// One case of the blind test. A rater sees only `choices`, `answers` and `charts`.
struct interview_row {
  std::string speaker;
  std::string method;
  std::string case_id;
  /// The letter of the speaker's chart, and the letter that the judge model picked.
  std::string right;
  std::optional<std::string> judges_choice;
  std::vector<std::string> choices;
  std::vector<interview_answer> answers;
  /// By letter: "A" and "B".
  std::map<std::string, named_traits> charts;
};

/// The letter of the chart that a person picked for one case.
struct rating_row {
  std::string rater;
  std::string case_id;
  std::string choice;
};

void to_json(json& out, const reply_row& row);
void to_json(json& out, const thought_row& row);
void from_json(const json& in, thought_row& row);
void to_json(json& out, const model_row& row);
void from_json(const json& in, model_row& row);
void to_json(json& out, const answer_row& row);
void from_json(const json& in, answer_row& row);
void to_json(json& out, const named_traits& traits);
void from_json(const json& in, named_traits& traits);
void to_json(json& out, const interview_row& row);
void from_json(const json& in, interview_row& row);
void to_json(json& out, const rating_row& row);
void from_json(const json& in, rating_row& row);

}  // namespace understudy::persona
