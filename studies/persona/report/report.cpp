#include "studies/persona/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <set>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"
#include "studies/persona/report/annotation.hpp"
#include "studies/persona/report/blind_test.hpp"
#include "studies/persona/report/claim.hpp"
#include "studies/persona/report/personality.hpp"

namespace understudy::persona {
namespace {

report::section tuned_models_section(const std::vector<model_row>& models) {
  report::result_table table{"tuned models", {{"speaker", "method", "learning rate", "model"}}};
  for (const auto& row : models) {
    const auto& rate = member(row.details, "learning_rate");
    table.rows.push_back({row.speaker, row.method, rate.is_null() ? "-" : to_text(rate), row.model});
  }
  return models.empty() ? report::section{} : report::section{std::move(table)};
}

std::vector<interview_row> cases_in(const report::summary_sources& sources) {
  std::vector<interview_row> cases;
  sources.for_each_row(interviews_file, [&](const interview_row& row) { cases.push_back(row); });
  return cases;
}

/// The results at one point of a sweep, such as one base model. A run with no sweep has one point.
struct point_results {
  /// The swept settings and their values.
  json fields;
  annotation_results annotation;
  std::vector<model_row> models;
  std::optional<personality_results> personality;
  std::optional<blind_test_results> blind_test;
  claim_results claim;

  static point_results of(const report::summary_sources& whole, const json& fields) {
    auto schema = whole.schema;
    std::erase_if(schema.conditions,
                  [&](const json& condition) { return !report::has_fields(condition, fields); });
    const auto rows_at_point = [&](std::string_view file, const std::function<void(const json&)>& visit) {
      whole.for_each_row(file, [&](const json& row) {
        if (report::has_fields(row, fields)) {
          visit(row);
        }
      });
    };
    const report::summary_sources sources{.schema = schema,
                                          .experiment = whole.experiment,
                                          .for_each_row = rows_at_point,
                                          .inference = whole.inference};
    point_results point{.fields = fields,
                        .annotation = annotation_results::of(sources),
                        .personality = personality_results::of(sources)};
    sources.for_each_row(models_file, [&](const model_row& row) { point.models.push_back(row); });
    if (const auto cases = cases_in(sources); !cases.empty()) {
      point.blind_test = blind_test_results::of(cases, sources);
    }
    return point;
  }

  /// In a sweep, the text after the point's name.
  std::string labelled(const std::string& text) const {
    return fields.empty() ? text : fmt::format("{}: {}", report::label_of(fields), text);
  }

  void write(json& document) const {
    document["annotation"] = annotation;
    document["models"] = models;
    document["questionnaire"] = report::or_null(personality);
    document["ratings"] = report::or_null(blind_test);
    document["claim"] = claim;
  }

  std::vector<report::section> sections() const {
    auto all = personality ? personality->sections() : std::vector<report::section>{};
    if (blind_test) {
      std::ranges::move(blind_test->sections(), std::back_inserter(all));
    }
    all.push_back(annotation.section());
    all.push_back(tuned_models_section(models));
    for (auto& section : all) {
      section.table.subject = labelled(section.table.subject);
      section.is_titled = section.is_titled || !fields.empty();
    }
    return all;
  }
};

/// The paper's Tables 2 and 3 in one: a row for each base model and arm.
report::section overview_section(const report::run_summary& summary,
                                 const std::vector<point_results>& points) {
  report::result_table table{"utterances and personality"};
  const bool has_personality =
      std::ranges::any_of(points, [](const point_results& point) { return point.personality.has_value(); });
  for (const auto& condition : summary.conditions) {
    report::headed_cells cells;
    for (const auto& [metric, score] : condition.scores) {
      cells.emplace_back(metric, report::format_score(score.mean));
    }
    if (has_personality) {
      cells.emplace_back("personality MSE", "-");
    }
    const auto& personality = std::ranges::find_if(points, [&](const point_results& point) {
                                return report::has_fields(condition.fields, point.fields);
                              })->personality;
    for (const auto& total : personality ? personality->arms : std::vector<arm_personality>{}) {
      if (total.method == text_at(condition.fields, "method")) {
        cells.back().second = report::format_score(total.mse.mean);
        table.note = "A lower MSE is better." + personality->guesses_sentence();
      }
    }
    // Otherwise it would only repeat another table.
    if (cells.size() > 1 || (has_personality && points.size() > 1)) {
      add_row(table, condition.fields, cells);
    }
  }
  return {.table = std::move(table), .is_titled = true};
}

/// What the persona study adds to a summary.
struct persona_results final : report::summary_part {
  std::vector<point_results> points;

  void write(json& document) const override {
    for (const auto& point : points) {
      point.write(point.fields.empty() ? document : document["points"].emplace_back(point.fields));
    }
  }

  void add_sections(const report::run_summary& summary,
                    std::vector<report::section>& sections) const override {
    sections.insert(sections.begin(), overview_section(summary, points));
    for (const auto& point : points) {
      std::ranges::move(point.sections(), std::back_inserter(sections));
    }
  }

  /// The claim comes first. `on_scores` is the finding on the first metric, or "" if there is no metric.
  std::string finding(const report::run_summary& summary, const std::string& on_scores) const {
    std::vector<std::string> sentences;
    for (const auto& point : points) {
      auto parts = point.claim.sentences(summary);
      parts.push_back(point.fields.empty() ? on_scores : "");
      parts.push_back(point.personality ? point.personality->finding() : "");
      std::erase(parts, "");
      if (parts.empty() && on_scores.empty()) {
        parts.push_back(fmt::format("It has written {}, tuned {} and made {} to rate.",
                                    counted(point.annotation.thoughts, "thought"),
                                    counted(point.models.size(), "model"),
                                    counted(point.blind_test ? point.blind_test->cases : 0, "case")));
      }
      sentences.push_back(parts.empty() ? "" : point.labelled(join(parts, " ")));
    }
    sentences.push_back(summary.swept.empty() || on_scores.empty() ? "" : "Overall: " + on_scores);
    std::erase(sentences, "");
    return join(sentences, " ");
  }
};

std::vector<point_results> points_of(const report::summary_sources& sources) {
  std::vector<point_results> points;
  for (auto fields : sources.schema.conditions) {
    fields.erase("method");
    if (points.empty() || points.back().fields != fields) {
      points.push_back(point_results::of(sources, fields));
    }
  }
  return points;
}

/// Each kind of test is one family over the whole sweep, as the tests of a metric are.
void correct_across_points(std::vector<point_results>& points, double significance) {
  std::array<std::vector<report::p_values*>, 3> families;
  const auto add = [&](std::size_t family, auto& results) {
    if (results) {
      std::ranges::transform(results->tests, std::back_inserter(families.at(family)),
                             [](auto& test) { return &test.p; });
    }
  };
  for (auto& point : points) {
    add(0, point.personality);
    if (point.blind_test) {
      add(1, point.blind_test->by_people);
      add(2, point.blind_test->by_model);
    }
  }
  for (const auto& family : families) {
    report::apply_holm_correction(family, significance);
  }
}

std::size_t count_unmatched_ratings(const std::vector<interview_row>& cases,
                                    const report::summary_sources& sources) {
  std::set<std::pair<std::string, std::string>> unmatched;
  sources.for_each_row(ratings_file, [&](const rating_row& rating) {
    if (std::ranges::find(cases, rating.case_id, &interview_row::case_id) == cases.end()) {
      unmatched.emplace(rating.rater, rating.case_id);
    }
  });
  return unmatched.size();
}

/// A model that was trained to think may not, since the dialogue that it is tested on shows no thoughts.
void warn_of_unused_thoughts(report::run_summary& summary) {
  for (const auto& condition : summary.conditions) {
    const auto thinks = static_cast<std::size_t>(condition.tallies.at("thinks"));
    if (text_at(condition.fields, "method") == "thinking" && 2 * thinks < condition.rows) {
      summary.warnings.push_back(fmt::format(
          "{} wrote a thought in only {} of its {} replies, so its scores say little about thinking.",
          report::label_of(condition.fields), thinks, condition.rows));
    }
  }
}

std::shared_ptr<const report::summary_part> summarise_persona(const report::summary_sources& sources,
                                                              report::run_summary& summary) {
  auto results = std::make_shared<persona_results>();
  results->points = points_of(sources);
  correct_across_points(results->points, sources.inference.significance);
  const auto cases = cases_in(sources);
  const auto unmatched = cases.empty() ? 0 : count_unmatched_ratings(cases, sources);
  for (auto& point : results->points) {
    point.claim = claim_results::of(summary, point.fields, point.personality, point.blind_test);
    if (point.blind_test) {
      point.blind_test->unmatched = unmatched;
    }
    for (const auto& warning : point.annotation.warnings()) {
      summary.warnings.push_back(point.labelled(warning));
    }
  }
  warn_of_unused_thoughts(summary);
  if (unmatched > 0) {
    summary.warnings.push_back(fmt::format(
        "Left out {} of answers that this run does not have. They need the experiment that made the sheet.",
        counted(unmatched, "rating")));
  }
  if (sources.files && !cases.empty()) {
    sources.files("rating_sheet.html", render_rating_sheet(cases, sources.schema.data.at("japanese")));
  }
  summary.finding = results->finding(summary, sources.schema.metrics.empty() ? "" : summary.finding);
  return results;
}

}  // namespace

report::study_report define_report() {
  return {summarise_persona};
}

}  // namespace understudy::persona
