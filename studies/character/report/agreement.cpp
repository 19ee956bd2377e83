#include "studies/character/report/agreement.hpp"

#include <numeric>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/csv.hpp"
#include "report/format.hpp"
#include "studies/character/marks.hpp"
#include "studies/character/report/comparisons.hpp"
#include "studies/character/report/results.hpp"

namespace understudy::character {
namespace {

constexpr std::size_t sheet_rows_max = 2000;
constexpr std::size_t agreements_in_finding_max = 3;

class agreement_tally {
public:
  void add(const std::string& question, const std::string& reply, mark first, mark second) {
    auto& counts = by_question_[question];
    counts.pairs += 1;
    counts.same += first == second ? 1 : 0;
    firsts_.at(static_cast<std::size_t>(first)) += 1;
    seconds_.at(static_cast<std::size_t>(second)) += 1;
    replies_.insert(reply);
  }

  bool empty() const { return replies_.empty(); }

  /// Wilson's interval, for as many independent replies as would have the variance that the questions show.
  agreement result(double level) const {
    const double pairs = std::accumulate(firsts_.begin(), firsts_.end(), 0.0);
    double same = 0;
    for (const auto& [question, counts] : by_question_) {
      same += counts.same;
    }
    const double share = same / pairs;
    const auto questions = static_cast<double>(by_question_.size());
    double variance = 0;
    for (const auto& [question, counts] : by_question_) {
      variance += std::pow((counts.same - share * counts.pairs) / pairs, 2) * questions /
                  std::max(questions - 1, 1.0);
    }
    // If the questions do not differ, nothing shows how alike their replies are.
    const double effective =
        variance > 1e-12 ? std::min(share * (1 - share) / variance, static_cast<double>(replies_.size()))
                         : questions;
    return {static_cast<std::size_t>(pairs), report::share_estimate::of(share, effective, level),
            std::inner_product(firsts_.begin(), firsts_.end(), seconds_.begin(), 0.0) / (pairs * pairs)};
  }

private:
  struct pair_counts {
    double pairs = 0;
    double same = 0;
  };

  std::map<std::string, pair_counts> by_question_;
  std::array<double, 3> firsts_{};
  std::array<double, 3> seconds_{};
  std::set<std::string> replies_;
};

struct rule_tally {
  agreement_tally with_check;
  agreement_tally among_people;

  void add(const test_row& row, const std::string& id, const std::map<std::string, mark>& marks) {
    for (auto one = marks.begin(); one != marks.end(); ++one) {
      with_check.add(row.question, id, mark_of(row.check), one->second);
      for (auto other = marks.begin(); other != one; ++other) {
        among_people.add(row.question, id, other->second, one->second);
      }
    }
  }
};

json agreement_figures(const agreement& figures) {
  json out{{"pairs", figures.pairs}, {"agreement", report::or_null(figures.observed.share)}};
  to_json(out, figures.observed.bounds);
  out.update({{"chance", figures.chance}, {"kappa", report::or_null(figures.kappa())}});
  return out;
}

report::headed_cells agreement_cells(const report::run_summary& summary, const agreement& figures) {
  return {{"agreement", report::format_score(figures.observed.share)},
          {summary.interval_name(), report::format_interval(figures.observed.bounds.shown())},
          {"by chance", report::format_score(figures.chance)},
          {"kappa", report::format_mean(figures.kappa())},
          {"pairs", std::to_string(figures.pairs)}};
}

}  // namespace

std::optional<double> agreement::kappa() const {
  return chance < 1 ? std::optional{(observed.share.value_or(0) - chance) / (1 - chance)} : std::nullopt;
}

void to_json(json& out, const marked_rule& result) {
  out = {{"rule", result.rule},
         {"check", result.check},
         {"with_check", agreement_figures(result.with_check)},
         {"among_people", result.among_people ? agreement_figures(*result.among_people) : json()},
         {"na", json::array()}};
  for (const auto& [condition, score] : result.na) {
    out["na"].push_back({{"of", condition}});
    to_json(out["na"].back()["score"], score);
  }
}

std::vector<marked_rule> read_agreement(const report::summary_sources& sources,
                                        report::run_summary& summary) {
  const auto stored_marks = sources.input("marks");
  if (stored_marks.is_null()) {
    return {};
  }
  const auto marks = stored_marks.get<marks_by_reply>();
  std::map<std::string, rule_tally> tallies;
  std::map<std::string, arm_scores> adherence;
  std::set<std::string> matched;
  sources.for_each_row("", [&](const json& stored) {
    const auto row = stored.get<test_row>();
    const auto found = marks.find(reply_id(row));
    if (found == marks.end()) {
      return;
    }
    // Arms may share a reply, which was marked once.
    if (matched.insert(found->first).second) {
      tallies[row.rule].add(row, found->first, found->second);
    }
    for (const auto& [person, given] : found->second) {
      adherence[to_text(rule_fields(stored, sources.schema))].add(row, given == mark::breaks ? 0 : 1);
    }
  });
  if (matched.size() < marks.size() && sources.has_ended) {
    summary.warnings.push_back(
        fmt::format("Left out the marks of {} of {} replies, which this run does not have. They need the "
                    "experiment that made the sheet.",
                    marks.size() - matched.size(), marks.size()));
  }

  std::vector<marked_rule> results;
  for (const auto& [id, tally] : tallies) {
    const auto level = sources.inference.level();
    auto& result = results.emplace_back(marked_rule{
        id, written_rule(sources.experiment, id).contains("judge") ? "judge" : "expressions",
        tally.with_check.result(level),
        tally.among_people.empty() ? std::nullopt : std::optional{tally.among_people.result(level)}});
    for (const auto& condition : sources.schema.conditions) {
      if (text_at(condition, "rule") == id) {
        result.na.emplace_back(condition, adherence[to_text(rule_fields(condition, sources.schema))].mean(
                                              text_at(condition, "method"), sources.inference));
      }
    }
  }
  return results;
}

std::string agreement_sentences(const std::vector<marked_rule>& rules) {
  std::vector<std::string> sentences;
  for (const auto& each : std::span{rules}.first(std::min(rules.size(), agreements_in_finding_max))) {
    const auto& [pairs, observed, chance] = each.with_check;
    sentences.push_back(fmt::format(
        "On {}, the {} agreed with {} of people's {}, where chance gives {}{}.", each.rule, each.check,
        report::with_interval(observed.share, observed.bounds, report::format_percent),
        counted(pairs, "mark"), report::format_percent(chance),
        observed.bounds.shown().value_or(report::interval{}).first > chance
            ? ""
            : ", so the scores are not confirmed"));
  }
  return join(sentences, " ");
}

void add_agreement_sections(const report::run_summary& summary, const std::vector<marked_rule>& rules,
                            std::vector<report::section>& sections) {
  report::section agreed{.table = {"agreement with people"},
                         .explanation =
                             "How often the two give a reply the same one of keeps, breaks and irrelevant. "
                             "Kappa is 0 at chance, and 1 if they always agree.",
                         .is_titled = true};
  report::section adherence{
      .table = {"na by people's marks"},
      .explanation = "The share of the marked replies that keep the rule. n counts questions.",
      .is_titled = true};
  for (const auto& each : rules) {
    report::add_row(agreed.table, {{"rule", each.rule}, {"people and", each.check}},
                    agreement_cells(summary, each.with_check));
    if (each.among_people) {
      report::add_row(agreed.table, {{"rule", each.rule}, {"people and", "each other"}},
                      agreement_cells(summary, *each.among_people));
    }
    for (const auto& [condition, score] : each.na) {
      report::add_row(adherence.table, condition,
                      {{"na", report::format_score(score.mean)},
                       {summary.interval_name(), report::format_interval(score.bounds.shown())},
                       {"n", std::to_string(score.n)}});
    }
  }
  sections.push_back(std::move(agreed));
  sections.push_back(std::move(adherence));
}

void write_marking_sheet(const report::summary_sources& sources) {
  std::map<std::string, test_row> by_id;
  sources.for_each_row("", [&](const json& stored) {
    const auto row = stored.get<test_row>();
    by_id.emplace(reply_id(row), row);
    if (by_id.size() > sheet_rows_max) {
      by_id.erase(std::prev(by_id.end()));
    }
  });
  if (by_id.empty()) {
    return;
  }
  report::csv_writer writer;
  report::export_file file{marking_sheet_file, sources.files};
  for (const auto& [id, row] : by_id) {
    const json cells{{"reply_id", id},
                     {"rule", written_rule(sources.experiment, row.rule).at("text")},
                     {"question", row.question},
                     {"reply", row.text},
                     {mark_heading, nullptr}};
    writer.observe(cells);
    file.write(writer.line(cells));
  }
  file.flush();
}

}  // namespace understudy::character
