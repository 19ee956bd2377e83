#include "studies/panel/report/results.hpp"

#include <algorithm>
#include <iterator>

#include "core/text.hpp"
#include "studies/panel/report/stopping.hpp"

namespace understudy::panel {
namespace {

/// Which members an answer summary has depends on its question's type.
json answers_as_json(const answer_summary& answers, const stored_question& question) {
  json out;
  if (answers.group) {
    out = {{"column", answers.group->column}, {"group", answers.group->name}};
  }
  out["concept"] = report::or_null(answers.concept_id);
  out["n"] = answers.n;
  out["effective_n"] = answers.effective_n;
  if (question.is_numeric()) {
    to_json(out, answers.mean);
  }
  if (question.has_points()) {
    out["top_two_box"] = report::or_null(answers.top_two_box);
  } else if (question.is_numeric()) {
    out["quartiles"] = answers.quartiles.empty() ? json() : json(answers.quartiles);
  }
  if (answers.nps) {
    out["nps"] = report::or_null(answers.nps->mean);
    out["nps_ci95"] = report::or_null(answers.nps->bounds.ci95);
  }
  for (const auto& [name, shares] : {std::pair{"nets", &answers.nets}, {"outside", &answers.outside}}) {
    if (!shares->empty()) {
      out[name] = *shares;
    }
  }
  for (int index = 0; const auto& share : answers.distribution) {
    json entry{
        {"answer", question.has_points() ? json(question.lowest() + index) : json(question.options[index])}};
    to_json(entry, share);
    if (question.is(survey::question_type::rank)) {
      entry["mean_rank"] = report::or_null(share.mean_rank);
    }
    if (share.amount) {
      entry["amount"] = *share.amount;
    }
    out["distribution"].push_back(std::move(entry));
    ++index;
  }
  if (!answers.group) {
    out["quotes"] = answers.quotes;
  }
  if (answers.plausible) {
    out["plausible"] = *answers.plausible;
  }
  return out;
}

json corrected_as_json(const answer_summary& answers, const stored_question& question) {
  json out{{"mean", nullptr}, {"ci95", nullptr}, {"distribution", json::array()}};
  out.update(answers_as_json(answers, question));
  for (const auto* name : {"column", "group", "concept", "n", "quotes", "quartiles"}) {
    out.erase(name);
  }
  out["real_n"] = answers.n;
  if (answers.effective_n_without_model) {
    out["effective_n_without_model"] = *answers.effective_n_without_model;
  }
  return out;
}

void add_corrections(json& out, const question_summary& corrected) {
  for (const auto& [name, results] :
       {std::pair{"results", &corrected.results}, {"segments", &corrected.segments}}) {
    for (std::size_t index = 0; index < results->size(); ++index) {
      if (const auto& answers = results->at(index); answers.n > 0) {
        out[name][index]["corrected"] = corrected_as_json(answers, corrected.question);
      }
    }
  }
  for (std::size_t index = 0; index < corrected.comparisons.size(); ++index) {
    if (const auto& test = corrected.comparisons[index]; test.difference.n > 0) {
      auto& entry = out["comparisons"][index]["corrected"] = test;
      entry["real_n"] = test.difference.n;
      for (const auto* name : {"concept", "against", "n"}) {
        entry.erase(name);
      }
    }
  }
  out["corrected_tables"] = corrected.tables;
}

void write_figures(json& out, const panel_figures& figures) {
  out["fieldwork"] = figures.fieldwork;
  out["questions"] = figures.questions;
  out["validation"] = figures.validation;
  out["scorecard"] = report::or_null(figures.card);
  out["fieldwork_plans"] = figures.plans;
  if (!figures.prices.empty()) {
    out["prices"] = figures.prices;
  }
  if (figures.stopping) {
    out["stopping"] = *figures.stopping;
  }
}

}  // namespace

void to_json(json& out, const concept_test& test) {
  out = {{"concept", test.concept_id},
         {"against", test.against},
         {"n", test.difference.n},
         {"difference", report::or_null(test.difference.mean)}};
  to_json(out, test.difference.bounds);
  to_json(out, test.p);
}

void to_json(json& out, const group_response& response) {
  const auto& group = response.group;
  out = {{"column", group ? json(group->column) : json()},
         {"group", group ? json(group->name) : json()},
         {"asked", response.invited},
         {"answered", response.answered}};
}

void to_json(json& out, const disposition& response) {
  out = {{"concept", report::or_null(response.concept_id)},
         {"asked", response.invited},
         {"answered", response.answered},
         {"withheld", response.withheld},
         {"groups", response.groups}};
}

void to_json(json& out, const theme_summary& theme) {
  out = {{"concept", report::or_null(theme.concept_id)},
         {"theme", theme.name},
         {"meaning", theme.meaning},
         {"count", theme.count},
         {"n", theme.n}};
  to_json(out, theme.share);
  out["quotes"] = theme.quotes;
}

void to_json(json& out, const named_share& share) {
  out = {{"name", share.name}};
  report::to_json(out, share);
}

void to_json(json& out, const banner_table& table) {
  constexpr enum_names<banner_table::layout, 3> layout_names{{"concepts", "segments", "sweep"}};
  out = {{"by", layout_names[table.columns_are]}, {"concept", report::or_null(table.concept_id)}};
  for (const auto& column : table.columns) {
    out["columns"].push_back({{"heading", column.heading},
                              {"label", column.label},
                              {"letter", column.letter},
                              {"n", column.n},
                              {"effective_n", column.effective_n},
                              {"answered", column.answered}});
  }
  for (const auto& row : table.rows) {
    json entry{{"label", row.label}, {"kind", measure_kind_names[row.kind]}};
    for (const auto& cell : row.cells) {
      entry["values"].push_back(report::or_null(cell.value));
      entry["letters"].push_back(join(cell.beats, " "));
    }
    out["rows"].push_back(std::move(entry));
  }
}

void to_json(json& out, const position_effect& effect) {
  out = {{"shares", effect.shares.empty() ? json() : json(effect.shares)},
         {"n", effect.difference.n},
         {"difference", report::or_null(effect.difference.mean)}};
  to_json(out, effect.difference.bounds);
  to_json(out, effect.p);
}

void to_json(json& out, const fieldwork_summary& fieldwork) {
  out = {{"invited", fieldwork.invited},
         {"screened_out", fieldwork.screened_out},
         {"qualified", fieldwork.qualified},
         {"incidence", report::or_null(fieldwork.incidence)},
         {"groups", json::array()}};
  for (const auto& [group, count, share] : fieldwork.groups) {
    out["groups"].push_back(
        {{"column", group.column}, {"group", group.name}, {"n", count}, {"share", share}});
  }
}

void to_json(json& out, const question_summary& summary) {
  const auto& question = summary.question;
  out = {{"id", question.id},
         {"text", question.full_text()},
         {"type", survey::question_type_names[question.type]},
         {"rated_by", report::or_null(summary.rated_by)},
         {"results", json::array()},
         {"segments", json::array()},
         {"comparisons", summary.comparisons},
         {"off_topic", summary.missing.contains("off_topic") ? summary.missing.at("off_topic") : 0},
         {"missing", summary.missing},
         {"dispositions", summary.dispositions},
         {"themes", summary.themes},
         {"tables", summary.tables},
         {"position", report::or_null(summary.position)}};
  const auto as_json = [&](const answer_summary& answers) { return answers_as_json(answers, question); };
  std::ranges::transform(summary.results, std::back_inserter(out["results"]), as_json);
  std::ranges::transform(summary.segments, std::back_inserter(out["segments"]), as_json);
  if (summary.corrected) {
    add_corrections(out, *summary.corrected);
  }
}

void to_json(json& out, const validation_result& result) {
  const bool is_numeric = result.question.is_numeric();
  out = {{"question", result.question.id},
         {"source", result.is_back_test ? "held_out_reviews" : "human_answers"},
         {"method", result.method},
         {"real_answers", result.real_answers},
         {"ks_similarity", is_numeric ? report::or_null(result.similarity) : json()},
         {"overlap", is_numeric ? json() : report::or_null(result.similarity)},
         {"mean_error", report::or_null(result.mean_error)},
         {"rating_error", result.rating_error},
         {"concept_ranking", report::or_null(result.concept_ranking)},
         {"shares", result.shares},
         {"real_shares", result.real_shares}};
  if (!result.is_back_test) {
    out["same_people"] = result.same_people;
  }
}

std::vector<const panel_figures*> panel_results::ranked_points() const {
  if (!card || later_points.empty()) {
    return {};
  }
  std::vector<const panel_figures*> points{this};
  std::ranges::transform(later_points, std::back_inserter(points), [](const auto& each) { return &each; });
  std::ranges::sort(points, {}, [](const panel_figures* each) {
    return std::pair{each->card.value().contenders[contender::panel].total_variation.value_or(2),
                     to_text(each->point)};
  });
  return points;
}

void panel_results::write(json& document) const {
  write_figures(document, *this);
  if (!point.empty()) {
    document["point"] = point;
  }
  for (const auto& figures : later_points) {
    json entry{{"point", figures.point}};
    write_figures(entry, figures);
    document["later_points"].push_back(std::move(entry));
  }
  for (const auto* figures : ranked_points()) {
    document["ranked_points"].push_back(figures->point);
  }
}

}  // namespace understudy::panel
