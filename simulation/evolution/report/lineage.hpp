#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/result_schema.hpp"
#include "report/summary.hpp"
#include "simulation/evolution/lineage_row.hpp"

namespace understudy::evolution {

/// A lineage is the record of every candidate prompt and its parents. This says where a run keeps its
/// lineage, and how the winner is tested.
struct lineage_schema {
  /// The file with a row for each candidate.
  std::string file;
  /// The file of notes: rows that give a population's first prompt or its baseline.
  std::string notes;
  std::string metric;
  /// The fields that tell populations apart, besides the swept settings.
  std::vector<std::string> by;
  /// The field values that identify the test results of the first prompt and of the winner. Absent if the
  /// study's own report compares them.
  struct tested_conditions {
    json first;
    json winner;
  };
  std::optional<tested_conditions> tested;
  /// Whether the test uses other rows than selection did.
  bool held_out = false;
  /// Nouns for the report's sentences, such as "prompt" and "test row".
  std::string evolves;
  std::string tested_on;
  /// Advice to give if a judge rejected candidates.
  std::optional<std::string> on_rejection;

  /// Nothing if the run evolves no prompts.
  static std::optional<lineage_schema> of(const report::result_schema& schema);
};

/// The cost of evolving one population, up to some generation. A model's answer that is reused counts once.
struct population_cost {
  std::size_t calls = 0;
  std::int64_t tokens = 0;
  double cost_usd = 0;
};
UNDERSTUDY_JSON_MEMBERS(population_cost, calls, tokens, cost_usd)

/// A lineage row, with the values that the report derives from it.
struct candidate_summary : lineage_row {
  /// How many training examples the prompt has copied, if the study counts them.
  std::optional<std::int64_t> copied;
  /// The validation score on the lineage's metric.
  std::optional<double> score;
};

/// The state of a population at the end of one generation.
struct curve_point {
  std::size_t generation = 0;
  population_cost cost;
  /// The best validation score so far.
  std::optional<double> best;
  /// The scores of this generation's best candidate.
  std::optional<double> validation;
  std::optional<double> train;
  /// The length of that candidate's prompt.
  std::size_t lines = 0;
};

/// How another model did with its own first prompt.
struct baseline_summary {
  std::string model;
  std::string prompt;
  population_cost cost;
  std::optional<double> score;
  /// The first generation whose best prompt beat it.
  std::optional<curve_point> first_beaten_at;
};

/// How much better the winner is than the first prompt on the test rows. Above 0 is better on any metric.
struct tested_gain {
  report::estimate gain;
  /// Both p-values have Holm's correction for multiple tests. `p` is the smaller of the one-sided values.
  double p = 1;
  double p_two_sided = 1;
  /// `higher` if the winner is significantly better.
  report::test_outcome outcome = report::test_outcome::not_significant;
};

/// The evolution of one population. docs/evolve.md describes its members in summary.json.
struct population_summary {
  /// The fields that tell it from the run's other populations.
  json fields;
  std::string metric;
  std::optional<std::string> first_prompt;
  /// Absent until a candidate has been scored.
  std::optional<candidate_summary> best;
  /// The number of candidates, by the name of their status.
  std::map<std::string, std::size_t> status_counts;
  /// The error of the last candidate that failed.
  std::optional<std::string> problem;
  /// Answers that selection counted as wrong because they could not be scored.
  std::size_t unscored = 0;
  std::optional<baseline_summary> baseline;
  std::vector<curve_point> curve;
  /// From the first prompt to the best.
  std::vector<candidate_summary> ancestry;
  std::optional<tested_gain> gain;

  std::optional<std::string> best_prompt() const { return best ? best->prompt : first_prompt; }
  std::optional<double> best_score() const { return best ? best->score : std::nullopt; }
  std::size_t count_of(candidate_status status) const {
    const auto entry = status_counts.find(std::string{status_names[status]});
    return entry == status_counts.end() ? 0 : entry->second;
  }
};

void to_json(json& out, const candidate_summary& value);
void to_json(json& out, const curve_point& point);
void to_json(json& out, const baseline_summary& baseline);
void to_json(json& out, const tested_gain& value);
void to_json(json& out, const population_summary& value);

/// Reduces the rows of a lineage to a summary of each population, whose size does not grow with the
/// generations.
class lineage_builder {
public:
  static constexpr std::size_t curve_points_max = 60;
  static constexpr std::size_t ancestors_max = 40;

  /// The schema must have a `lineage`.
  explicit lineage_builder(const report::result_schema& schema);

  const lineage_schema& lineage() const { return lineage_; }
  /// The fields that tell the row's population from the others.
  json population_of(const json& row) const;

  /// `cost` is that of the note's baseline, if it has one.
  void add_note(const json& row, const population_cost& cost);
  /// Call it in order of generations. `cost` is the population's, up to the end of the row's generation.
  void add_candidate(const json& row, const population_cost& cost);

  std::vector<population_summary> populations() const;

private:
  struct population_state {
    /// Its curve has every generation, and it has no ancestry.
    population_summary summary;
    /// By id: the candidates that may be the best or its ancestors.
    std::map<std::string, candidate_summary> candidates;
    /// Of the best candidate, if there are islands.
    std::optional<double> best_fitness;
  };

  population_state& state_for(const json& row);
  std::optional<double> score_in(const json& scores) const;
  bool is_better(std::optional<double> score, std::optional<double> other) const;
  static std::vector<candidate_summary> ancestry(const population_state& state);

  lineage_schema lineage_;
  bool lower_is_better_;
  std::vector<std::string> population_fields_;
  std::vector<population_state> populations_;
};

}  // namespace understudy::evolution
