#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "report/study_report.hpp"
#include "studies/panel/report/measures.hpp"
#include "studies/panel/report/price/results.hpp"
#include "studies/panel/report/stored_panel.hpp"
#include "studies/panel/report/validity/scorecard.hpp"

namespace understudy::panel {

// A panel's figures. docs/panel.md describes them as members of summary.json. A `concept_id` is absent if the
// question is asked only once.

struct stopping_summary;

struct quoted_answer {
  std::string user;
  std::string text;
};
UNDERSTUDY_JSON_MEMBERS(quoted_answer, user, text)

/// The share of one point of a scale, or of one option. For a ranking, the share that ranked it first.
struct answer_share : report::share_estimate {
  std::optional<double> mean_rank;
  /// Only for a sum.
  std::optional<report::estimate> amount;
};

/// The share of a net, or of an option outside the scale.
struct named_share : report::share_estimate {
  std::string name;
};

/// One group of a segment or a stratum.
struct panel_group {
  std::string column;
  std::string name;
};

/// Where the real mean, or the real share of the first option, is likely to lie.
struct plausible_range {
  double low = 0;
  double high = 0;
  double level = 0;
  /// Its half-width before it is cut to the scale. It holds for every option's share.
  double margin = 0;
};
UNDERSTUDY_JSON_MEMBERS(plausible_range, low, high, level, margin)

/// The answers of one group of people to one question about one concept.
struct answer_summary {
  /// Absent for the whole panel.
  std::optional<panel_group> group;
  std::optional<std::string> concept_id;
  /// The base, which leaves out those who chose an option outside the scale.
  std::size_t n = 0;
  double effective_n = 0;
  /// Only for a numeric question.
  report::estimate mean;
  /// Only for a scale of four points or more.
  std::optional<report::share_estimate> top_two_box;
  /// Only for an NPS question, from -100 to 100.
  std::optional<report::estimate> nps;
  /// One for each point or option.
  std::vector<answer_share> distribution;
  std::vector<named_share> nets;
  /// One for each `missing` option, as a share of all who answered.
  std::vector<named_share> outside;
  /// Only for a free number.
  std::vector<double> quartiles;
  /// Only for the whole panel.
  std::vector<quoted_answer> quotes;
  /// Only for the whole panel, where nobody gave a real answer and enough other questions were checked.
  std::optional<plausible_range> plausible;
  /// Only for a corrected result of the whole panel: what `effective_n` would be by the attributes alone.
  std::optional<double> effective_n_without_model;
};

/// A test of one concept against another.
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

/// What real answers say of a figure. One that is `compared` has some, but not from the panel's people.
enum class figure_basis { corrected, ranged, compared, unchecked };

/// One question's figures for several sets of respondents, side by side.
struct banner_table {
  /// Columns with a smaller effective base are not tested.
  static constexpr double tested_base_min = 30;

  /// The concepts; the total and then the segments' groups; or the points of a sweep.
  enum class layout { concepts, segments, sweep };

  struct column {
    /// What the neighbours that it is tested against have in common, such as "age". "" for the total.
    std::string heading;
    std::string label;
    /// Such as "B". "" for a column that is never tested.
    std::string letter;
    /// As in `answer_summary`.
    std::size_t n = 0;
    double effective_n = 0;
    /// With those who chose an option outside the scale.
    std::size_t answered = 0;
    /// Only as it is shown, in a report that has real answers.
    std::optional<figure_basis> basis;
  };

  struct cell {
    /// Absent if nobody is in its base.
    std::optional<double> value;
    /// The letters of the columns that it is significantly above. For a mean rank, below.
    std::vector<std::string> beats;
    /// Only as it is shown: a corrected figure's interval or a plausible range, and the uncorrected figure.
    std::optional<report::interval> ends;
    std::optional<double> uncorrected;
  };

  struct row : measure {
    std::vector<cell> cells;
  };

  layout columns_are = layout::segments;
  std::optional<std::string> concept_id;
  std::vector<column> columns;
  std::vector<row> rows;
};

/// How much the order shown swayed the answers to one question. Each respondent counts once.
struct position_effect {
  /// For shuffled options, the share of the answers that went to each place. Empty for a reversed scale.
  std::vector<double> shares;
  /// For options, the first place's share minus the mean of all places' shares. For a scale, the mean answer
  /// of those who saw it from the top minus that of the others.
  report::estimate difference;
  /// Corrected over the questions.
  report::p_values p;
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
  /// One of the concepts if there are several, then one of the segments for each concept.
  std::vector<banner_table> tables;
  std::optional<position_effect> position;
  /// If some of the panel really answered: the same `results`, `segments` and `comparisons`, in the same
  /// order, and `tables`, all corrected. There `n` counts real answers and is 0 for a figure that has none,
  /// and `effective_n` is how many real answers alone would be as precise.
  std::shared_ptr<const question_summary> corrected;
  /// Set if its answers decide when the panel stops. Its `comparisons` are then of the rule's measure.
  std::shared_ptr<const stopping_summary> stopping;
};

/// What became of the people who were drawn.
struct fieldwork_summary {
  std::size_t invited = 0;
  std::size_t screened_out = 0;
  /// Those who passed every screening question, and answered something.
  std::size_t qualified = 0;
  /// The weighted share that passed, of those whose screening ended. Absent if there is no screening.
  std::optional<report::share_estimate> incidence;

  struct group_size {
    panel_group group;
    std::size_t count = 0;
    /// Weighted.
    double share = 0;
  };
  /// The make-up of those who qualified, by segment and group.
  std::vector<group_size> groups;
};

/// How many real respondents give a share of 50% that margin of error.
struct fieldwork_plan {
  double margin = 0;
  /// Answers about each concept: with the panel's help, and with none.
  std::size_t real_answers = 0;
  std::size_t real_answers_alone = 0;
  /// Allowing for screening and for monadic cells.
  std::size_t to_invite = 0;
};
UNDERSTUDY_JSON_MEMBERS(fieldwork_plan, margin, real_answers, real_answers_alone, to_invite)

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
void to_json(json& out, const named_share& share);
void to_json(json& out, const banner_table& table);
void to_json(json& out, const position_effect& effect);
void to_json(json& out, const fieldwork_summary& fieldwork);
void to_json(json& out, const question_summary& summary);
void to_json(json& out, const validation_result& result);

/// The figures of a panel, or of one point of its sweep.
struct panel_figures {
  /// The swept settings' values. Empty if there is no sweep.
  json point = json::object();
  fieldwork_summary fieldwork;
  std::vector<question_summary> questions;
  std::vector<validation_result> validation;
  /// Absent if there are no real answers.
  std::optional<validity_scorecard> card;
  std::vector<fieldwork_plan> plans;
  std::vector<price_summary> prices;
  /// Null unless the panel may stop early.
  std::shared_ptr<const stopping_summary> stopping;
};

/// What the panel study adds to a summary. Its own figures are those of a sweep's first point, and their
/// `tables` end with those that compare the points.
struct panel_results final : report::summary_part, panel_figures {
  stored_panel panel;
  std::vector<panel_figures> later_points;
  /// The concepts' pictures as data: URLs, by concept.
  std::map<std::string, std::string> picture_urls;

  /// With real answers, a sweep's points from the nearest to them to the farthest, by total variation.
  std::vector<const panel_figures*> ranked_points() const;

  void write(json& document) const override;
  /// Replaces the usual sections with the scorecard. These two are defined in page/page.cpp.
  void add_sections(const report::run_summary& summary,
                    std::vector<report::section>& sections) const override;
  void add_outline(const report::run_summary& summary, report::outline& page) const override;
};

}  // namespace understudy::panel
