#include "report/lineage.hpp"

#include <algorithm>

#include "report/conditions.hpp"

namespace understudy::report {
namespace {

json picked(const json& row, std::initializer_list<const char*> names) {
  auto fields = json::object();
  for (const auto* name : names) {
    fields[name] = member(row, name);
  }
  return fields;
}

/// Evenly spaced, with the first and the last.
json thinned(const std::vector<json>& points, std::size_t count_max) {
  const auto count = std::min(points.size(), count_max);
  auto kept = json::array();
  for (std::size_t i = 0; i < count; ++i) {
    kept.push_back(points[i * (points.size() - 1) / std::max<std::size_t>(count - 1, 1)]);
  }
  return kept;
}

}  // namespace

lineage_digest::lineage_digest(const json& design)
    : metric_{text_at(design.at("lineage"), "metric")},
      lower_is_better_{is_listed(design, "lower_is_better", metric_)},
      told_apart_by_{design.at("lineage").at("by").get<std::vector<std::string>>()} {
  std::ranges::copy(design.at("swept").get<std::vector<std::string>>(), std::back_inserter(told_apart_by_));
}

json lineage_digest::course_of(const json& row) const {
  auto fields = json::object();
  for (const auto& name : told_apart_by_) {
    fields[name] = member(row, name);
  }
  return fields;
}

lineage_digest::course& lineage_digest::course_for(const json& row) {
  auto fields = course_of(row);
  const auto found = std::ranges::find(courses_, fields, &course::fields);
  return found != courses_.end() ? *found : courses_.emplace_back(course{.fields = std::move(fields)});
}

bool lineage_digest::is_better(const json& score, const json& other) const {
  return score.is_number() && (other.is_null() || (lower_is_better_ ? score < other : score > other));
}

void lineage_digest::add_note(const json& row) {
  auto& of = course_for(row);
  of.first_prompt = row.value("first_prompt", of.first_prompt);
  of.baseline = row.value("baseline", of.baseline);
}

void lineage_digest::add_candidate(const json& row) {
  auto& of = course_for(row);
  const auto id = text_at(row, "id");
  const auto fate = text_at(row, "fate");
  const auto& validation = member(row.at("scores").at("validation"), metric_);
  ++of.fates[fate];
  of.problem = row.at("problem").is_null() ? of.problem : row.at("problem");
  of.unscored += fate == "kept" || fate == "dropped" ? count_at(row, "unscored").value_or(0) : 0;
  of.best = row.at("best") == true ? id : of.best;
  if (of.best == id || fate == "kept" || row.at("generation") == 0) {
    auto& kept = of.candidates[id] =
        picked(row, {"id", "generation", "parents", "operator", "prompt", "lines", "copied"});
    kept["score"] = validation;
  }

  if (of.curve.empty() || of.curve.back().at("generation") != row.at("generation")) {
    of.curve.push_back(
        picked(row, {"generation", "calls", "tokens", "cost_usd", "best", "validation", "train"}));
  }
  auto& point = of.curve.back();
  point["best"] = of.candidates.at(of.best).at("score");
  if (is_better(validation, point.at("validation"))) {
    point["validation"] = validation;
    point["train"] = member(row.at("scores").at("train"), metric_);
  }
}

json lineage_digest::ancestry(const course& of) {
  json::array_t line;
  for (auto found = of.candidates.find(of.best); found != of.candidates.end();
       found = of.candidates.find(to_display_string(first_of(found->second.at("parents"))))) {
    // The first prompt is always there. Those just after it may not be.
    if (line.size() == ancestors_max) {
      line.pop_back();
    }
    line.push_back(found->second);
  }
  std::ranges::reverse(line);
  return line;
}

json lineage_digest::describe_baseline(const course& of) const {
  if (of.baseline.is_null()) {
    return nullptr;
  }
  auto described = picked(of.baseline, {"model", "prompt", "calls", "tokens", "cost_usd"});
  const auto& score = member(of.baseline.at("scores"), metric_);
  const auto passing =
      std::ranges::find_if(of.curve, [&](const json& point) { return is_better(point.at("best"), score); });
  described["score"] = score;
  described["passed"] =
      passing == of.curve.end() ? json() : picked(*passing, {"generation", "calls", "tokens", "cost_usd"});
  return described;
}

json lineage_digest::document() const {
  auto all = json::array();
  for (const auto& of : courses_) {
    const auto best = of.best.empty() ? json{{"prompt", of.first_prompt}} : of.candidates.at(of.best);
    all.push_back({{"course", of.fields},
                   {"metric", metric_},
                   {"generations", of.curve.empty() ? json() : of.curve.back().at("generation")},
                   {"best", best},
                   {"fates", of.fates},
                   {"problem", of.problem},
                   {"unscored", of.unscored},
                   {"baseline", describe_baseline(of)},
                   {"curve", thinned(of.curve, curve_points_max)},
                   {"ancestry", ancestry(of)}});
  }
  return all;
}

const json& leading_course(const json& summary) {
  const auto& courses = member(summary, "evolution");
  if (courses.empty()) {
    return first_of(courses);
  }
  return *std::ranges::max_element(courses, {}, [&](const json& course) {
    const auto& score = member(course.at("best"), "score");
    const double sign = is_listed(summary, "lower_is_better", text_at(course, "metric")) ? -1 : 1;
    return score.is_null() ? std::nullopt : std::optional{sign * score.get<double>()};
  });
}

}  // namespace understudy::report
