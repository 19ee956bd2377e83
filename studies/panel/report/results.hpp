#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/study_report.hpp"
#include "studies/panel/report/stored_panel.hpp"

namespace understudy::panel {

// A panel's figures. docs/panel.md describes them as members of summary.json. A `concept_id` is absent if the
// question is across the concepts.

struct quoted_answer {
  std::string user;
  std::string text;
};
UNDERSTUDY_JSON_MEMBERS(quoted_answer, user, text)

/// The share of one point of a scale, or of one option. For a ranking, the share that ranked it first.
struct answer_share : report::share_estimate {
  std::optional<double> mean_rank;
};

/// One group of a segment or a stratum.
struct panel_group {
  std::string column;
  std::string name;
};

/// The answers of one group of people to one question about one concept.
struct answer_summary {
  /// Absent for the whole panel.
  std::optional<panel_group> group;
  std::optional<std::string> concept_id;
  std::size_t n = 0;
  double effective_n = 0;
  /// Only for a numeric question.
  report::estimate mean;
  /// Only for a scale of four points or more.
  std::optional<report::share_estimate> top_two_box;
  /// One for each point or option.
  std::vector<answer_share> distribution;
  /// Only for a free number.
  std::vector<double> quartiles;
  /// Only for the whole panel.
  std::vector<quoted_answer> quotes;
};

/// A paired test of one concept against another.
struct concept_test {
  std::string concept_id;
  std::string against;
  report::estimate difference;
  report::p_values p;
};

/// How many of one quota group, or of everybody, were asked and how many answered.
struct group_response {
  std::optional<panel_group> group;
  std::size_t invited = 0;
  std::size_t answered = 0;
};

/// Who answered about one concept, if not everybody did.
struct disposition {
  std::optional<std::string> concept_id;
  std::size_t invited = 0;
  std::size_t answered = 0;
  /// Too few answered, so it has no figures.
  bool withheld = false;
  std::vector<group_response> groups;
};

/// How many of the `n` coded answers about one concept have a theme.
struct theme_summary {
  std::optional<std::string> concept_id;
  std::string name;
  std::string meaning;
  std::size_t count = 0;
  std::size_t n = 0;
  report::share_estimate share;
  std::vector<quoted_answer> quotes;
};

/// All the figures of one question.
struct question_summary {
  stored_question question;
  /// How answers in words were given a point: "similarity", "model" or "respondent".
  std::optional<std::string> rated_by;
  /// By concept.
  std::vector<answer_summary> results;
  /// By segment, group and concept.
  std::vector<answer_summary> segments;
  std::vector<concept_test> comparisons;
  /// The number of missing answers, by reason.
  std::map<std::string, std::size_t> missing;
  std::vector<disposition> dispositions;
  std::vector<theme_summary> themes;
};

/// How close one method came to real people's answers to one question.
struct validation_result {
  stored_question question;
  /// Whether the real answers are the stars of held-out reviews, and not a survey's.
  bool is_back_test = false;
  std::string method;
  std::size_t real_answers = 0;
  /// KS similarity for a numeric question, and otherwise the overlap.
  std::optional<double> similarity;
  /// The absolute errors of the mean answer, and of each person's answer.
  std::optional<double> mean_error;
  report::estimate rating_error;
  /// Spearman's correlation between the simulated and the real order of the concepts.
  std::optional<double> concept_ranking;
  /// One for each point or option.
  std::vector<double> shares;
  std::vector<double> real_shares;
  /// Whether both sides are of the same people. Not for a back-test.
  bool same_people = false;
};

void to_json(json& out, const concept_test& test);
void to_json(json& out, const group_response& response);
void to_json(json& out, const disposition& response);
void to_json(json& out, const theme_summary& theme);
void to_json(json& out, const question_summary& summary);
void to_json(json& out, const validation_result& result);

/// What the panel study adds to a summary.
struct panel_results final : report::summary_part {
  std::vector<question_summary> questions;
  std::vector<validation_result> validation;
  std::vector<stored_segment> segments;

  void write(json& document) const override;
  /// Replaces the usual sections.
  void add_sections(const report::run_summary& summary,
                    std::vector<report::section>& sections) const override;
};

}  // namespace understudy::panel
