#include "report/finding.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/json.hpp"
#include "core/text.hpp"
#include "report/comparison.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"

namespace understudy::report {
namespace {

class finder {
public:
  explicit finder(const json& summary)
      : summary_{summary}, metric_{summary.at("conditions").at(0).at("scores").begin().key()} {}

  std::string finding() const {
    const auto& conditions = summary_.at("conditions");
    // Null is less than any number.
    const auto best = fields_of(*std::ranges::max_element(conditions, {}, [&](const json& condition) {
      return condition.at("scores").at(metric_).at("mean");
    }));
    if (score_of(best).at("n") == 0) {
      if (std::ranges::any_of(conditions, [](const json& condition) { return condition.at("rows") > 0; })) {
        return "No condition has enough usable answers for a score.";
      }
      return summary_.at("failures").empty() ? "There are no results yet."
                                             : "There are no results: every unit that has ended failed.";
    }
    const auto* const test = closest_contest(best);
    if (test == nullptr) {
      const auto& interval = shown_interval(score_of(best));
      return fmt::format("On {}, {} scored {}{}.{}", metric_, label_of(best), mean_of(best),
                         interval.is_null()
                             ? ""
                             : fmt::format(" ({} {})", interval_name(summary_), format_interval(interval)),
                         yardstick());
    }
    return contest_in_words(best, *test) +
           (outcome_of(*test) == test_outcome::level ? largest_effect() : "") + yardstick();
  }

private:
  const json& score_of(const json& fields) const {
    return std::ranges::find(summary_.at("conditions"), fields, fields_of)->at("scores").at(metric_);
  }
  std::string mean_of(const json& fields) const { return format_score(score_of(fields).at("mean")); }
  std::string yardstick() const {
    const auto& figures = member(summary_.at("yardsticks"), metric_);
    if (figures.contains("chance")) {
      return fmt::format(" By chance it would be {}.", format_score(figures.at("chance")));
    }
    return figures.contains("mean")
               ? fmt::format(" Other people's texts score {}.", format_score(figures.at("mean")))
               : "";
  }

  static const json& rival_in(const json& test, const json& own) {
    return test.at(test.at("condition") == own ? "against" : "condition");
  }
  static const json& winner_of(const json& test) {
    return test.at(outcome_of(test) == test_outcome::higher ? "condition" : "against");
  }

  /// The test that counts most against the best: one that it loses, or else that of its closest rival.
  const json* closest_contest(const json& best) const {
    const auto threat = [&](const json& test) {
      return std::pair{outcome_of(test) != test_outcome::level && winner_of(test) != best,
                       score_of(rival_in(test, best)).at("mean").get<double>()};
    };
    const json* closest = nullptr;
    for (const auto& test : summary_.at("tests")) {
      const bool is_relevant = test.at("metric") == metric_ && test.at("n") > 0 &&
                               (test.at("condition") == best || test.at("against") == best);
      closest = is_relevant && (closest == nullptr || threat(test) > threat(*closest)) ? &test : closest;
    }
    return closest;
  }

  std::string contest_in_words(const json& best, const json& test) const {
    const auto& rival = rival_in(test, best);
    const auto pairs = counted(test.at("n"), "pair");
    if (mean_of(test.at("condition")) != format_score(test.at("mean")) ||
        mean_of(test.at("against")) != format_score(test.at("against_mean"))) {
      return fmt::format(
          "On {}, in the cases that both have, {} scored {} and {} {}, which is {}significant ({}, {}).",
          metric_, label_of(test.at("condition")), format_score(test.at("mean")),
          label_of(test.at("against")), format_score(test.at("against_mean")),
          outcome_of(test) == test_outcome::level ? "not " : "", format_p(p_value_in(test), "p "), pairs);
    }
    if (outcome_of(test) != test_outcome::level && winner_of(test) != best) {
      return fmt::format(
          "On {}, {} has the highest mean, {}, but person by person {} is significantly above it (p = "
          "{:.2g}, {}).",
          metric_, label_of(best), mean_of(best), label_of(rival), p_value_in(test), pairs);
    }
    if (outcome_of(test) != test_outcome::level) {
      return fmt::format(
          "On {}, {} scored highest, at {}, which is significantly above {} at {} (p = {:.2g}, {}).", metric_,
          label_of(best), mean_of(best), label_of(rival), mean_of(rival), p_value_in(test), pairs);
    }
    if (mean_of(best) == mean_of(rival)) {
      return fmt::format("On {}, {} and {} tied for the highest score, at {}.", metric_, label_of(best),
                         label_of(rival), mean_of(best));
    }
    return fmt::format("On {}, {} scored highest, at {}, but that is not significantly above {} at {} ({}).",
                       metric_, label_of(best), mean_of(best), label_of(rival), mean_of(rival), pairs);
  }

  std::string largest_effect() const {
    const auto size_of = [](const json& test) { return std::abs(test.at("difference").get<double>()); };
    const json* largest = nullptr;
    for (const auto& test : summary_.at("tests")) {
      const bool is_significant = test.at("metric") == metric_ && outcome_of(test) != test_outcome::level;
      largest = is_significant && (largest == nullptr || size_of(test) > size_of(*largest)) ? &test : largest;
    }
    if (largest == nullptr) {
      return "";
    }
    const auto& winner = winner_of(*largest);
    return fmt::format(" The largest significant gap is that of {} over {} (p = {:.2g}).", label_of(winner),
                       label_of(rival_in(*largest, winner)), p_value_in(*largest));
  }

  const json& summary_;
  std::string metric_;
};

}  // namespace

std::string finding_of(const json& summary) {
  return member(first_of(summary.at("conditions")), "scores").empty()
             ? "There is nothing to score these results against."
             : finder{summary}.finding();
}

}  // namespace understudy::report
