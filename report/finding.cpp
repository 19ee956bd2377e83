#include "report/finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"

namespace understudy::report {
namespace {

const json& rival_in(const paired_test& test, const json& fields) {
  return test.condition == fields ? test.against : test.condition;
}

const json& winner_of(const paired_test& test) {
  return test.outcome() == test_outcome::higher ? test.condition : test.against;
}

bool is_lost_by(const paired_test& test, const json& fields) {
  return test.p.significant && winner_of(test) != fields;
}

class finding_writer {
public:
  explicit finding_writer(const run_summary& summary)
      : summary_{summary}, metric_{summary.conditions.at(0).scores.at(0).first} {}

  std::string finding() const {
    const auto& conditions = summary_.conditions;
    // An absent mean is less than any number.
    const auto& best = std::ranges::max_element(conditions, {}, [&](const auto& condition) {
                         return condition.score(metric_).mean;
                       })->fields;
    if (score_of(best).n == 0) {
      if (std::ranges::any_of(conditions, [](const auto& condition) { return condition.rows > 0; })) {
        return "No condition has enough usable answers for a score.";
      }
      return summary_.failures.empty() ? "There are no results yet."
                                       : "There are no results: every unit that has ended failed.";
    }
    const auto* const test = hardest_test(best);
    if (test == nullptr) {
      const auto& ends = score_of(best).bounds.shown();
      return fmt::format("On {}, {} scored {}{}.{}", metric_, label_of(best), mean_text(best),
                         ends ? fmt::format(" ({} {})", summary_.interval_name(), format_interval(ends)) : "",
                         yardstick_sentence());
    }
    return test_sentence(best, *test) + (test->p.significant ? "" : largest_effect()) + yardstick_sentence();
  }

private:
  const estimate& score_of(const json& fields) const {
    return summary_.find_condition(fields)->score(metric_);
  }

  std::string mean_text(const json& fields) const { return format_score(score_of(fields).mean); }

  std::string yardstick_sentence() const {
    const auto figures = summary_.yardstick_for(metric_);
    if (figures.chance) {
      return fmt::format(" By chance it would be {}.", format_score(figures.chance));
    }
    return figures.mean ? fmt::format(" Other people's texts score {}.", format_score(figures.mean)) : "";
  }

  /// A test that the best condition loses, or else its test against the rival with the highest mean.
  const paired_test* hardest_test(const json& best) const {
    const auto difficulty = [&](const paired_test& test) {
      return std::pair{is_lost_by(test, best), score_of(rival_in(test, best)).mean};
    };
    const paired_test* hardest = nullptr;
    for (const auto& test : summary_.tests) {
      const bool is_relevant =
          test.metric == metric_ && test.difference.n > 0 && (test.condition == best || test.against == best);
      if (is_relevant && (hardest == nullptr || difficulty(test) > difficulty(*hardest))) {
        hardest = &test;
      }
    }
    return hardest;
  }

  std::string test_sentence(const json& best, const paired_test& test) const {
    const auto& rival = rival_in(test, best);
    const auto pairs = counted(test.difference.n, "pair");
    const auto p = test.p.two_sided.holm;
    if (mean_text(test.condition) != format_score(test.mean) ||
        mean_text(test.against) != format_score(test.against_mean)) {
      return fmt::format(
          "On {}, in the cases that both have, {} scored {} and {} {}, which is {}significant ({}, {}).",
          metric_, label_of(test.condition), format_score(test.mean), label_of(test.against),
          format_score(test.against_mean), test.p.significant ? "" : "not ", format_p(p, "p "), pairs);
    }
    if (is_lost_by(test, best)) {
      return fmt::format(
          "On {}, {} has the highest mean, {}, but person by person {} is significantly above it (p = "
          "{:.2g}, {}).",
          metric_, label_of(best), mean_text(best), label_of(rival), p, pairs);
    }
    if (test.p.significant) {
      return fmt::format(
          "On {}, {} scored highest, at {}, which is significantly above {} at {} (p = {:.2g}, {}).", metric_,
          label_of(best), mean_text(best), label_of(rival), mean_text(rival), p, pairs);
    }
    if (mean_text(best) == mean_text(rival)) {
      return fmt::format("On {}, {} and {} tied for the highest score, at {}.", metric_, label_of(best),
                         label_of(rival), mean_text(best));
    }
    return fmt::format("On {}, {} scored highest, at {}, but that is not significantly above {} at {} ({}).",
                       metric_, label_of(best), mean_text(best), label_of(rival), mean_text(rival), pairs);
  }

  std::string largest_effect() const {
    const auto size_of = [](const paired_test& test) { return std::abs(test.difference.mean.value_or(0)); };
    const paired_test* largest = nullptr;
    for (const auto& test : summary_.tests) {
      if (test.metric == metric_ && test.p.significant &&
          (largest == nullptr || size_of(test) > size_of(*largest))) {
        largest = &test;
      }
    }
    if (largest == nullptr) {
      return "";
    }
    const auto& winner = winner_of(*largest);
    return fmt::format(" The largest significant gap is that of {} over {} (p = {:.2g}).", label_of(winner),
                       label_of(rival_in(*largest, winner)), largest->p.two_sided.holm);
  }

  const run_summary& summary_;
  std::string metric_;
};

}  // namespace

std::string finding_of(const run_summary& summary) {
  return summary.conditions.empty() || summary.conditions.front().scores.empty()
             ? "There is nothing to score these results against."
             : finding_writer{summary}.finding();
}

}  // namespace understudy::report
