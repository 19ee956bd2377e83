#pragma once

#include <functional>

#include "report/estimates.hpp"
#include "studies/panel/report/nonresponse.hpp"
#include "studies/panel/report/tally.hpp"

namespace understudy::report::panel {

/// All that one person answered, and who they are.
struct respondent {
  std::string id;
  /// As the study stored them.
  json record;
  /// See `strata::cell_of`.
  std::size_t cell = 0;
  /// Only those that have an answer.
  std::vector<json> rows;

  double weight() const { return record.at("weight"); }
};

/// The answers to one question, by concept and by segment.
class question_findings {
public:
  /// `data` is the design's.
  question_findings(question asked, const json& data, inference rules);

  const question& asked() const { return asked_; }
  /// One concept, or one nameless one if the question is across them.
  std::size_t count_concepts() const { return totals_.size(); }
  std::size_t place_of(const json& concept_id) const;
  const tally& total(std::size_t about) const { return totals_[about]; }

  /// If answers may be missing, everybody is given to this first, and then `reweight` is called.
  void count_response(const respondent& who);
  /// Once the run `has_ended`, a concept that hardly anybody answered about gets no figures.
  void reweight(const strata& panel, bool has_ended);
  bool is_reweighted() const { return std::ranges::any_of(respondents_, &respondent_set::is_reweighted); }
  /// That of their answer about that concept.
  double weight_of(const respondent& who, std::size_t about) const {
    return who.weight() * respondents_[about].factor(who.cell);
  }

  void add(const respondent& who);
  void add_missing(const std::string& reason) { ++missing_[reason]; }
  json document() const;

private:
  struct contest {
    std::size_t first = 0;
    std::size_t second = 0;
    metrics::weighted_mean difference;
    /// Those who answered about both.
    respondent_set respondents;
  };

  /// Visits each of their rows that answers this question, and then each contest that they are in.
  void visit_answers(const respondent& who,
                     const std::function<void(const json& row, const reading&)>& on_row,
                     const std::function<void(contest&, double difference)>& on_contest);
  void add_row(const respondent& who, const json& row, const reading& given);
  json describe(const tally& counted, std::size_t about, json fields) const;
  json describe_contests() const;
  std::size_t leader() const;

  question asked_;
  const json& segments_;
  inference rules_;
  std::vector<std::string> concepts_;
  /// By concept.
  std::vector<tally> totals_;
  std::vector<respondent_set> respondents_;
  std::vector<bool> is_withheld_;
  /// By segment, group and concept.
  std::vector<std::map<std::string, std::vector<tally>>> groups_;
  std::vector<contest> contests_;
  /// The first few answers in words, by concept.
  std::vector<json> quotes_;
  std::string rated_by_;
  /// By reason.
  std::map<std::string, std::size_t> missing_;
  json dispositions_ = json::array();
};

inline constexpr std::size_t quotes_max = 3;

/// The `user` and `text` of a row, short enough to show.
json quote_of(const json& row);

}  // namespace understudy::report::panel
