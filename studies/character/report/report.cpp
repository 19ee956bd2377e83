#include "studies/character/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <ranges>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"
#include "simulation/character_card.hpp"
#include "simulation/evolution/report/lineage_view.hpp"
#include "studies/character/exported.hpp"
#include "studies/character/report/comparisons.hpp"
#include "studies/character/report/results.hpp"
#include "studies/character/rows.hpp"

namespace understudy::character {
namespace {

constexpr std::size_t rules_in_finding_max = 3;
/// How much less often one rule may be kept, if the others gain more. Even a rule whose wording has not
/// changed varies by chance.
constexpr double tolerated_loss = 0.1;
constexpr double rounding_error = 1e-9;

const report::condition_summary* condition_for(const report::run_summary& summary, json fields,
                                               const char* method) {
  fields["method"] = method;
  return summary.find_condition(fields);
}

const evolution::population_summary* population_for(const report::run_summary& summary, const json& fields) {
  const auto populations = evolution::populations_in(summary);
  const auto match = std::ranges::find_if(
      populations, [&](const auto& result) { return report::has_fields(result.fields, fields); });
  return match == populations.end() ? nullptr : &*match;
}

/// The test of `together`, or of `evolved` if only one rule has a check. Null if it has no pairs.
const report::paired_test* test_of_new_wordings(const report::run_summary& summary,
                                                const rule_result& result) {
  const auto* together = condition_for(summary, result.fields, "together");
  const auto* condition = together != nullptr ? together : condition_for(summary, result.fields, "evolved");
  const auto* test = condition != nullptr ? summary.find_test(condition->fields, "na") : nullptr;
  return test != nullptr && test->difference.n > 0 ? test : nullptr;
}

bool is_against_written_rules(const report::paired_test& test) {
  return text_at(test.against, "method") == "rules";
}

std::string why_written_stays(const evolution::population_summary& population) {
  if (population.best_score() >= 1) {
    return "; as written it was already kept on every fitness question";
  }
  return population.count_of(evolution::candidate_status::kept) > 1 ? "; no wording beat the written one"
                                                                    : "; no other wording could be tried";
}

/// How a rule's arms did, or "" if none has been tested.
std::string rule_sentence(const report::run_summary& summary, const rule_result& result) {
  std::vector<std::string> parts;
  for (const auto& [method, words] : {std::pair{"rag", "without it"},
                                      {"untuned", "as written on the untuned model"},
                                      {"rules", "as written"},
                                      {"evolved", "evolved"},
                                      {"together", "with all the rules' new wordings together"}}) {
    const auto* condition = condition_for(summary, result.fields, method);
    const auto* score = condition != nullptr ? condition->find_score("na") : nullptr;
    if (score != nullptr && score->mean) {
      parts.push_back(fmt::format("{}{} {}", report::format_percent(score->mean),
                                  parts.empty() ? " of replies" : "", words));
    }
  }
  std::string verdict;
  std::string reason;
  if (result.evolved == result.written) {
    verdict = why_written_stays(*population_for(summary, result.fields));
  } else if (const auto* test = test_of_new_wordings(summary, result)) {
    constexpr std::array outcomes{"significantly worse than", "not significantly different from",
                                  "significantly better than"};
    verdict =
        fmt::format(", which is {} {} (p = {:.2g})", outcomes.at(static_cast<std::size_t>(test->outcome())),
                    is_against_written_rules(*test) ? "as written" : "without it", test->p.two_sided.holm);
    reason = report::why_interval_differs(test->p, test->difference.bounds, summary.significance);
  }
  return parts.empty() ? ""
                       : fmt::format("The rule {} is kept in {}{}.{}", report::label_of(result.fields),
                                     join(parts, ", "), verdict, reason);
}

/// Whether the new wordings did worse than the written ones: on average, or for any one rule significantly or
/// by more than is tolerated.
bool have_tested_worse(const report::run_summary& summary, const std::vector<rule_result*>& rules) {
  double total_gain = 0;
  for (const auto* result : rules) {
    if (const auto* test = test_of_new_wordings(summary, *result);
        test != nullptr && is_against_written_rules(*test)) {
      const auto gain = test->difference.mean.value_or(0);
      if (test->outcome() == report::test_outcome::lower || gain < -tolerated_loss) {
        return true;
      }
      total_gain += gain;
    }
  }
  return total_gain < -rounding_error;
}

/// Only a set of wordings that was tested as a whole is exported, so each point of a sweep exports all of its
/// new wordings or none.
void withdraw_worse_wordings(const report::run_summary& summary, std::vector<rule_result>& rules) {
  std::map<std::string, std::vector<rule_result*>> by_point;
  for (auto& result : rules) {
    auto point = result.fields;
    point.erase("rule");
    by_point[to_text(point)].push_back(&result);
  }
  for (const auto& [point, results] : by_point) {
    if (have_tested_worse(summary, results)) {
      std::ranges::for_each(results, [](rule_result* result) { result->exported = result->written; });
    }
  }
}

/// What character.json has, which is the first point of a sweep. "" if no wording has changed.
std::string export_sentence(const std::vector<rule_result>& rules) {
  std::vector<std::string> adopted;
  std::vector<std::string> withdrawn;
  for (std::set<std::string> seen; const auto& result : rules) {
    const auto id = text_at(result.fields, "rule");
    if (seen.insert(id).second && result.evolved && result.evolved != result.written) {
      (result.exported == result.written ? withdrawn : adopted).push_back(id);
    }
  }
  std::vector<std::string> parts;
  if (!adopted.empty()) {
    parts.push_back(fmt::format("has the new wording of {}", join(adopted, ", ")));
  }
  if (!withdrawn.empty()) {
    parts.push_back(fmt::format("keeps {} as written, since the change tested worse", join(withdrawn, ", ")));
  }
  return parts.empty() ? "" : fmt::format("character.json {}.", join(parts, ", and "));
}

std::string finding_on_rules(const report::run_summary& summary, const std::vector<rule_result>& rules) {
  if (rules.empty()) {
    return text_at(summary.run.data, "name") +
           " is ready to talk. No rule has a check, so nothing was tested.";
  }
  std::vector<std::string> sentences(rules.size());
  std::ranges::transform(rules, sentences.begin(),
                         [&](const rule_result& result) { return rule_sentence(summary, result); });
  std::erase(sentences, "");
  if (sentences.size() > rules_in_finding_max) {
    sentences.resize(rules_in_finding_max);
    sentences.emplace_back("The tables have the rest.");
  }
  return sentences.empty() ? summary.finding : trimmed(join(sentences, " ") + ' ' + export_sentence(rules));
}

/// In the order of the conditions.
std::vector<rule_result> read_rule_results(const report::summary_sources& sources,
                                           const report::run_summary& summary) {
  std::vector<rule_result> rules;
  const auto result_for = [&](const json& row) -> rule_result& {
    auto fields = rule_fields(row, sources.schema);
    const auto match = std::ranges::find(rules, fields, &rule_result::fields);
    return match != rules.end() ? *match : rules.emplace_back(rule_result{.fields = std::move(fields)});
  };
  for (const auto& condition : sources.schema.conditions) {
    auto& result = result_for(condition);
    result.written = text_at(written_rule(sources.experiment, text_at(condition, "rule")), "text");
    if (const auto* evolved = population_for(summary, result.fields)) {
      result.evolved = evolved->best_prompt();
    }
    result.exported = result.evolved.value_or(result.written);
  }
  const auto tested_rules = rules.size();
  sources.for_each_row("", [&](const json& stored) {
    if (const auto row = stored.get<test_row>(); row.method == arm::together && row.wording) {
      result_for(stored).exported = *row.wording;
    }
  });
  sources.for_each_row(questions_file, [&](const json& stored) {
    auto& result = result_for(stored);
    ++(stored.get<question_row>().split == "test" ? result.test_questions : result.fitness_questions);
  });
  rules.resize(tested_rules);
  return rules;
}

std::vector<drift_result> read_drift_results(const report::summary_sources& sources) {
  const auto key_of = [&](const json& row) {
    return std::pair{to_text(rule_fields(row, sources.schema)), text_at(row, "method")};
  };
  std::map<std::pair<std::string, std::string>, std::map<int, turn_counts>> turns_by_condition;
  sources.for_each_row(drift_file, [&](const json& stored) {
    const auto row = stored.get<drift_row>();
    auto& counts =
        turns_by_condition[key_of(stored)].try_emplace(row.turn, turn_counts{row.turn}).first->second;
    ++counts.replies;
    counts.on_target += row.check.on_target ? 1 : 0;
    counts.breaks += row.check.breaks ? 1 : 0;
  });
  std::vector<drift_result> drift;
  for (const auto& condition : sources.schema.conditions) {
    if (const auto entry = turns_by_condition.find(key_of(condition)); entry != turns_by_condition.end()) {
      const auto turns = entry->second | std::views::values;
      drift.push_back({rule_fields(condition, sources.schema),
                       text_at(condition, "method"),
                       {turns.begin(), turns.end()}});
    }
  }
  return drift;
}

std::shared_ptr<const report::summary_part> summarise_character(const report::summary_sources& sources,
                                                                report::run_summary& summary) {
  auto results = std::make_shared<character_results>();
  results->rules = read_rule_results(sources, summary);
  results->drift = read_drift_results(sources);
  for (const auto& result : results->rules) {
    const auto target =
        count_at(member(sources.schema.data, "questions_to_write"), text_at(result.fields, "rule"))
            .value_or(0);
    if (const auto count = result.fitness_questions + result.test_questions;
        result.test_questions > 0 && std::cmp_less(count, target)) {
      summary.warnings.push_back(
          fmt::format("The rule {} has only {} of {} questions. Raise question_attempts, or add to "
                      "questions.jsonl and supply it.",
                      report::label_of(result.fields), count, target));
    }
  }
  withdraw_worse_wordings(summary, results->rules);
  results->claims = test_claims(sources);
  results->outside = test_outside_use(sources);
  results->marks = read_agreement(sources, summary);
  sources.for_each_row(tuned_file, [&](const json& row) { results->tuned.push_back(row); });

  std::vector parts{claim_sentences(results->claims), finding_on_rules(summary, results->rules),
                    outside_use_sentence(results->outside), agreement_sentences(results->marks)};
  std::erase(parts, "");
  summary.finding = join(parts, " ");
  if (sources.files) {
    write_marking_sheet(sources);
    const auto character = exported_character(sources.experiment, sources.input, results->rules);
    sources.files("character_card.json",
                  to_text(simulation::card_of(character, sources.input("card")), 2) + '\n');
  }
  return results;
}

}  // namespace

report::study_report define_report() {
  return {
      summarise_character,
      {{"na", "The share of all replies that keep the rule."},
       {"ta",
        "The share that keep it, among the replies that are on target: those that the rule applies to."},
       {"usage",
        "The share of replies that are on target. A rise shows the rule drawing its subject into replies."}}};
}

}  // namespace understudy::character
