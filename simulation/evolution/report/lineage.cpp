#include "simulation/evolution/report/lineage.hpp"

#include <algorithm>
#include <array>
#include <iterator>

namespace understudy::evolution {
namespace {

/// At most `count_max` evenly spaced points, with the first and the last.
std::vector<curve_point> thinned_curve(const std::vector<curve_point>& points, std::size_t count_max) {
  std::vector<curve_point> kept(std::min(points.size(), count_max));
  for (std::size_t i = 0; i < kept.size(); ++i) {
    kept[i] = points[i * (points.size() - 1) / std::max<std::size_t>(kept.size() - 1, 1)];
  }
  return kept;
}

json generation_and_cost(const curve_point& point) {
  json out{{"generation", point.generation}};
  to_json(out, point.cost);
  return out;
}

}  // namespace

std::optional<lineage_schema> lineage_schema::of(const report::result_schema& schema) {
  const auto& stored = schema.lineage;
  if (stored.is_null()) {
    return std::nullopt;
  }
  const bool is_held_out = member(stored, "held_out") == true;
  lineage_schema lineage{.file = text_at(stored, "file"),
                         .notes = text_at(stored, "notes"),
                         .metric = text_at(stored, "metric"),
                         .by = stored.at("by").get<std::vector<std::string>>(),
                         .held_out = is_held_out,
                         .evolves = stored.value("evolves", "prompt"),
                         .tested_on = stored.value("tested_on", is_held_out ? "test row" : "row"),
                         .on_rejection = report::unless_null<std::string>(member(stored, "on_rejection"))};
  if (const auto& conditions = member(stored, "tested"); !conditions.is_null()) {
    lineage.tested = {conditions.at("first"), conditions.at("winner")};
  }
  return lineage;
}

void to_json(json& out, const candidate_summary& value) {
  out = {{"id", value.id},
         {"generation", value.generation},
         {"parents", value.parents},
         {"operator", value.made_by},
         {"prompt", value.prompt},
         {"lines", value.lines},
         {"copied", report::or_null(value.copied)},
         {"score", report::or_null(value.score)}};
}

void to_json(json& out, const curve_point& point) {
  out = generation_and_cost(point);
  out.update({{"best", report::or_null(point.best)},
              {"validation", report::or_null(point.validation)},
              {"train", report::or_null(point.train)}});
}

void to_json(json& out, const baseline_summary& baseline) {
  out = {{"model", baseline.model}, {"prompt", baseline.prompt}};
  to_json(out, baseline.cost);
  out["score"] = report::or_null(baseline.score);
  out["passed"] = baseline.first_beaten_at ? generation_and_cost(*baseline.first_beaten_at) : json();
}

void to_json(json& out, const tested_gain& value) {
  constexpr std::array verdicts{"worse", "level", "better"};
  out = value.gain;
  out.update({{"p", value.p},
              {"p_two_sided", value.p_two_sided},
              {"verdict", verdicts.at(static_cast<std::size_t>(value.outcome))}});
}

void to_json(json& out, const population_summary& value) {
  out = {{"course", value.fields},
         {"metric", value.metric},
         {"generations", value.curve.empty() ? json() : json(value.curve.back().generation)},
         {"best", value.best ? json(*value.best) : json{{"prompt", report::or_null(value.first_prompt)}}},
         {"fates", value.status_counts},
         {"problem", report::or_null(value.problem)},
         {"unscored", value.unscored},
         {"baseline", report::or_null(value.baseline)},
         {"curve", value.curve},
         {"ancestry", value.ancestry},
         {"gain", report::or_null(value.gain)}};
}

lineage_builder::lineage_builder(const report::result_schema& schema)
    : lineage_{lineage_schema::of(schema).value()},
      lower_is_better_{std::ranges::count(schema.lower_is_better, lineage_.metric) > 0},
      population_fields_{lineage_.by} {
  std::ranges::copy(schema.swept, std::back_inserter(population_fields_));
}

json lineage_builder::population_of(const json& row) const {
  auto fields = json::object();
  for (const auto& name : population_fields_) {
    fields[name] = member(row, name);
  }
  return fields;
}

lineage_builder::population_state& lineage_builder::state_for(const json& row) {
  auto fields = population_of(row);
  const auto match = std::ranges::find_if(
      populations_, [&](const population_state& state) { return state.summary.fields == fields; });
  return match != populations_.end() ? *match
                                     : populations_.emplace_back(population_state{
                                           {.fields = std::move(fields), .metric = lineage_.metric}});
}

bool lineage_builder::is_better(std::optional<double> score, std::optional<double> other) const {
  return score && (!other || (lower_is_better_ ? score < other : score > other));
}

void lineage_builder::add_note(const json& row, const population_cost& cost) {
  auto& summary = state_for(row).summary;
  if (row.contains("first_prompt")) {
    summary.first_prompt = text_at(row, "first_prompt");
  }
  if (const auto baseline = report::unless_null<baseline_row>(member(row, "baseline"))) {
    summary.baseline = {baseline->model, baseline->prompt, cost, score_in(baseline->scores)};
  }
}

std::optional<double> lineage_builder::score_in(const json& scores) const {
  return report::unless_null<double>(member(scores, lineage_.metric));
}

void lineage_builder::add_candidate(const json& row, const population_cost& cost) {
  auto& [summary, candidates, best_fitness] = state_for(row);
  candidate_summary child{row.get<lineage_row>(), count_at(row, "copied")};
  child.score = score_in(child.validation_scores);

  ++summary.status_counts[std::string{status_names[child.status]}];
  if (child.problem) {
    summary.problem = child.problem;
  }
  if (child.status == candidate_status::kept || child.status == candidate_status::dropped) {
    summary.unscored += count_at(row, "unscored").value_or(0);
  }
  // An island's row says only whether it is that island's best.
  if (const auto fitness = report::unless_null<double>(member(row, "fitness"));
      child.is_best && (!row.contains("island") || fitness > best_fitness)) {
    best_fitness = row.contains("island") ? fitness : std::nullopt;
    summary.best = child;
  }
  if (child.is_best || child.status == candidate_status::kept || child.generation == 0) {
    candidates[child.id] = child;
  }

  if (summary.curve.empty() || summary.curve.back().generation != child.generation) {
    summary.curve.push_back({child.generation, cost});
  }
  auto& point = summary.curve.back();
  point.cost = cost;
  point.best = summary.best_score();
  if (is_better(child.score, point.validation)) {
    point.validation = child.score;
    point.train = score_in(child.training_scores);
    point.lines = child.lines;
  }
}

std::vector<candidate_summary> lineage_builder::ancestry(const population_state& state) {
  std::vector<candidate_summary> ancestors;
  const auto& candidates = state.candidates;
  auto next = state.summary.best ? candidates.find(state.summary.best->id) : candidates.end();
  while (next != candidates.end()) {
    // At the limit, the first prompt is kept and its nearest descendants are dropped.
    if (ancestors.size() == ancestors_max) {
      ancestors.pop_back();
    }
    const auto& parents = ancestors.emplace_back(next->second).parents;
    next = parents.empty() ? candidates.end() : candidates.find(parents.front());
  }
  std::ranges::reverse(ancestors);
  return ancestors;
}

std::vector<population_summary> lineage_builder::populations() const {
  std::vector<population_summary> summaries;
  summaries.reserve(populations_.size());
  for (const auto& state : populations_) {
    auto& summary = summaries.emplace_back(state.summary);
    summary.ancestry = ancestry(state);
    if (auto& baseline = summary.baseline) {
      const auto passing = std::ranges::find_if(
          summary.curve, [&](const curve_point& point) { return is_better(point.best, baseline->score); });
      if (passing != summary.curve.end()) {
        baseline->first_beaten_at = *passing;
      }
    }
    summary.curve = thinned_curve(summary.curve, curve_points_max);
  }
  return summaries;
}

}  // namespace understudy::evolution
