#pragma once

#include "report/study_report.hpp"

namespace understudy::character {

/// How often two sources give the same mark.
struct agreement {
  /// The pairs of marks that were compared.
  std::size_t pairs = 0;
  /// Its interval allows for the replies to one question being alike.
  report::share_estimate observed;
  /// What the two would reach if each gave its marks at random, as often as it does.
  double chance = 0;

  /// Cohen's kappa. Absent if chance leaves no room.
  std::optional<double> kappa() const;
};

/// People's marks of one rule's replies.
struct marked_rule {
  std::string rule;
  /// "judge" or "expressions".
  std::string check;
  agreement with_check;
  /// Absent unless several people have marked one reply.
  std::optional<agreement> among_people;
  /// Overall adherence by the people's marks, for each condition.
  std::vector<std::pair<json, report::estimate>> na;
};

void to_json(json& out, const marked_rule& result);

/// Compares the imported marks with the checks, and warns of marks whose replies the run does not have.
std::vector<marked_rule> read_agreement(const report::summary_sources& sources, report::run_summary& summary);

std::string agreement_sentences(const std::vector<marked_rule>& rules);
void add_agreement_sections(const report::run_summary& summary, const std::vector<marked_rule>& rules,
                            std::vector<report::section>& sections);

/// Exports the replies in an order that is random, and without their arms or scores.
void write_marking_sheet(const report::summary_sources& sources);

}  // namespace understudy::character
