#pragma once

#include <map>
#include <set>

#include "core/json.hpp"
#include "metrics/statistics.hpp"
#include "report/estimates.hpp"
#include "report/study_report.hpp"

namespace understudy::report {

/// Turns the answers to a Big Five questionnaire into trait scores, and holds them against the real ones.
class personality_digest {
public:
  void add(const json& row);

  /// summary.json's `questionnaire`, or null without answers. `design` is the run's.
  json document(const json& design, const inference& rules) const;

private:
  /// A trait, a form and an item's number.
  using item_key = std::tuple<std::string, std::string, int>;

  struct answers {
    std::map<item_key, double> scores;
    int asked = 0;

    /// With more than half unreadable, the rest say little.
    bool are_enough() const { return 2 * std::ssize(scores) >= asked; }
  };

  /// The items that all of a speaker's arms have answered, of the arms that have enough.
  std::set<item_key> common_items(const std::string& speaker) const;
  static json describe_speaker(const json& speaker, const std::string& method, const answers& given,
                               const std::set<item_key>& counted);

  /// By speaker and arm.
  std::map<std::pair<std::string, std::string>, answers> answers_;
};

std::vector<section> personality_sections(const json& questionnaire);

/// A sentence or two, or "" without a questionnaire.
std::string personality_finding(const json& questionnaire);

}  // namespace understudy::report
