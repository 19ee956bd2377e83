#include "simulation/evolution/report/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>

#include "core/money.hpp"
#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"
#include "simulation/evolution/report/lineage_view.hpp"

namespace understudy::evolution {
namespace {

bool winner_tested_worse(const population_summary& result) {
  return result.gain && result.gain->gain.mean < 0.0;
}

/// The fields of the test's condition in that population.
json condition_in(const population_summary& result, json fields) {
  fields.update(result.fields);
  return fields;
}

/// What a population is ranked by: its best score in selection or, if it only applies a prompt, that
/// prompt's.
std::optional<double> ranking_score(const report::run_summary& summary, const population_summary& result) {
  const auto* applied = summary.find_condition(condition_in(result, {{"method", applied_method}}));
  const auto* score = applied == nullptr ? nullptr : applied->find_score(result.metric);
  return score == nullptr ? result.best_score() : score->mean;
}

/// Finds the test of one population's winner in a summary, and describes it in sentences.
class population_verdict {
public:
  /// The lineage must name the conditions that are tested.
  population_verdict(const report::run_summary& summary, const population_summary& result,
                     const lineage_schema& lineage)
      : summary_{summary},
        result_{result},
        lineage_{lineage},
        tested_{lineage.tested.value()},
        test_{summary.find_test(in_population(tested_.winner), result.metric)} {}

  /// Nothing until both prompts have been scored on some of the same rows.
  std::optional<tested_gain> gain() const {
    if (test_ == nullptr || test_->difference.n == 0) {
      return std::nullopt;
    }
    tested_gain gain{test_->difference, std::min(test_->p.one_sided.holm, test_->p.lower.value().holm),
                     test_->p.two_sided.holm, test_->outcome()};
    if (summary_.is_lower_better(result_.metric)) {
      // Subtracts from 0, since negation would turn 0 into -0.
      gain.gain.mean = 0 - gain.gain.mean.value();
      for (auto* ends : {&gain.gain.bounds.ci95, &gain.gain.bounds.ci}) {
        if (*ends) {
          *ends = report::interval{0 - (*ends)->second, 0 - (*ends)->first};
        }
      }
      if (test_->p.significant) {
        gain.outcome = gain.outcome == report::test_outcome::lower ? report::test_outcome::higher
                                                                   : report::test_outcome::lower;
      }
    }
    return gain;
  }

  /// For a run that applies one prompt and evolves none.
  std::string applied_sentence() const {
    const auto* score = score_of(tested_.winner);
    if (score == nullptr) {
      return "The prompt's answers are in the results. To score them, name the column of true ones as answer "
             "under [data.columns].";
    }
    return score->n == 0
               ? "There are no results yet."
               : fmt::format("On {}, the prompt scored {} over {} ({} {}).", result_.metric,
                             report::format_score(score->mean), counted(score->n, "row"),
                             summary_.interval_name(), report::format_interval(score->bounds.shown()));
  }

  std::string gain_sentence() const {
    const auto& noun = lineage_.evolves;
    if (!result_.best) {
      return fmt::format("No {} has been scored yet.", noun);
    }
    if (!result_.gain) {
      return fmt::format(
          "After {}, the best {} so far has the {} score {} in selection. It is not yet tested.",
          counted(result_.curve.back().generation, "generation"), noun, result_.metric,
          report::format_score(result_.best_score()));
    }
    const auto& gain = result_.gain->gain;
    const auto rows = counted(gain.n, lineage_.tested_on);
    if (result_.best->parents.empty()) {
      return fmt::format("No {} did better than the first, whose {} score is {} on {}.", noun, result_.metric,
                         report::format_score(score_of(tested_.first)->mean), rows);
    }
    constexpr std::array verbs{"is worse than", "is not significantly different from", "beats"};
    return fmt::format(
        "The winner {} the first {} on {}: its {} score is {} against {}, a gain of {} ({} {}, p = "
        "{:.2g}).{}{}",
        verbs.at(static_cast<std::size_t>(result_.gain->outcome)), noun, rows, result_.metric,
        report::format_score(test_->mean), report::format_score(test_->against_mean),
        report::format_score(gain.mean), summary_.interval_name(),
        report::format_interval(gain.bounds.shown()), test_->p.two_sided.holm,
        report::why_interval_differs(test_->p, test_->difference.bounds, summary_.significance),
        winner_tested_worse(result_) ? fmt::format(" So best_prompt.txt has the first {}.", noun) : "");
  }

  /// Starts with a space, or is "" if there is no baseline.
  std::string baseline_sentences() const {
    const auto& baseline = result_.baseline;
    if (!baseline || !baseline->score) {
      return "";
    }
    const auto rival =
        fmt::format("the first prompt of {} ({})", baseline->model, report::format_score(baseline->score));
    const auto cost_text = [&](const population_cost& cost) {
      return baseline->cost.cost_usd > 0 ? format_usd(cost.cost_usd) : counted(cost.tokens, "token");
    };
    const auto& first_beaten_at = baseline->first_beaten_at;
    return first_beaten_at
               ? fmt::format(" In selection, generation {} passed {}, having cost {} against its {}.",
                             first_beaten_at->generation, rival, cost_text(first_beaten_at->cost),
                             cost_text(baseline->cost))
               : fmt::format(" In selection, no prompt has passed {}.", rival);
  }

private:
  json in_population(json fields) const { return condition_in(result_, std::move(fields)); }

  const report::estimate* score_of(const json& fields) const {
    const auto* condition = summary_.find_condition(in_population(fields));
    return condition == nullptr ? nullptr : condition->find_score(result_.metric);
  }

  const report::run_summary& summary_;
  const population_summary& result_;
  const lineage_schema& lineage_;
  const lineage_schema::tested_conditions& tested_;
  /// Of the winner against the first prompt, or null.
  const report::paired_test* test_;
};

void add_warnings(std::vector<std::string>& warnings, const population_summary& result,
                  const lineage_schema& lineage) {
  const auto label = report::label_of(result.fields);
  const auto warn = [&](const std::string& sentence) {
    warnings.push_back(label.empty() ? sentence : label + ": " + sentence);
  };
  if (const auto copied = result.best ? result.best->copied.value_or(0) : 0; copied > 0) {
    warn(fmt::format("The best prompt has copied {}, so its training scores are inflated.",
                     counted(copied, "training example")));
  }
  if (result.unscored > 0) {
    warn(fmt::format("Selection had to count {} as wrong, because a provider, judge or command failed.",
                     counted(result.unscored, "answer")));
  }
  if (const auto rejected = result.count_of(candidate_status::rejected);
      rejected > 0 && lineage.on_rejection) {
    warn(fmt::format("The judge rejected every draft of {}. {}", counted(rejected, "candidate"),
                     *lineage.on_rejection));
  }
  if (const auto failed = result.count_of(candidate_status::failed); failed > 0) {
    warn(fmt::format("{} failed. The last error: {}", counted(failed, "candidate"),
                     result.problem.value_or("")));
  }
}

}  // namespace

const population_summary* leading_population(const report::run_summary& summary,
                                             const population_summary* except) {
  const population_summary* leader = nullptr;
  std::optional<double> highest;
  for (const auto& result : populations_in(summary)) {
    auto score = ranking_score(summary, result);
    score = score && summary.is_lower_better(result.metric) ? -*score : score;
    if (&result != except && (leader == nullptr || score > highest)) {
      leader = &result;
      highest = score;
    }
  }
  return leader;
}

void add_evolution(report::run_summary& summary, std::vector<population_summary> populations,
                   const lineage_schema& lineage) {
  const auto part = std::make_shared<lineage_part>();
  part->populations = std::move(populations);
  summary.evolution = part;
  for (auto& result : part->populations) {
    add_warnings(summary.warnings, result, lineage);
    if (lineage.tested) {
      result.gain = population_verdict{summary, result, lineage}.gain();
    }
  }
  const auto* leader = leading_population(summary);
  if (!lineage.tested || leader == nullptr) {
    return;
  }
  const bool only_applies = lineage.tested->first == lineage.tested->winner;
  if (!lineage.held_out && !only_applies) {
    summary.warnings.emplace_back(
        "The prompts were scored on the rows that they were learnt from. New rows may do far worse.");
  }
  const population_verdict verdict{summary, *leader, lineage};
  const auto label = only_applies ? "" : report::label_of(leader->fields);
  summary.finding =
      (label.empty() ? "" : fmt::format("Selection favours {}. ", label)) +
      (only_applies ? verdict.applied_sentence() : verdict.gain_sentence() + verdict.baseline_sentences());
}

std::optional<std::string> prompt_to_export(const report::run_summary& summary) {
  const auto* leader = leading_population(summary);
  if (leader == nullptr) {
    return std::nullopt;
  }
  return winner_tested_worse(*leader) ? leader->ancestry.at(0).prompt : leader->best_prompt();
}

}  // namespace understudy::evolution
