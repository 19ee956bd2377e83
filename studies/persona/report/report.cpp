#include "studies/persona/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <memory>

#include "core/text.hpp"
#include "studies/persona/report/blind_test.hpp"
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

/// What the persona study adds to a summary.
struct persona_results final : report::summary_part {
  std::size_t thoughts = 0;
  /// Those of the thoughts that each took a call of their own.
  std::size_t thoughts_one_by_one = 0;
  std::vector<model_row> models;
  std::optional<personality_results> personality;
  std::optional<blind_test_results> blind_test;

  void write(json& document) const override {
    document["annotation"] = {{"thoughts", thoughts}, {"one_by_one", thoughts_one_by_one}};
    document["models"] = models;
    document["questionnaire"] = report::or_null(personality);
    document["ratings"] = report::or_null(blind_test);
  }

  void add_sections(const report::run_summary& /*summary*/,
                    std::vector<report::section>& sections) const override {
    if (personality) {
      std::ranges::move(personality->sections(), std::back_inserter(sections));
    }
    if (blind_test) {
      std::ranges::move(blind_test->sections(), std::back_inserter(sections));
    }
    sections.push_back(tuned_models_section(models));
  }

  /// `on_scores` is the finding on the first metric, or "" if there is no metric.
  std::string finding(std::string on_scores) const {
    std::vector<std::string> sentences{std::move(on_scores), personality ? personality->finding() : ""};
    std::erase(sentences, "");
    return !sentences.empty() ? join(sentences, " ")
                              : fmt::format("It has written {}, tuned {} and made {} to rate.",
                                            counted(thoughts, "thought"), counted(models.size(), "model"),
                                            counted(blind_test ? blind_test->cases : 0, "case"));
  }
};

std::shared_ptr<const report::summary_part> summarise_persona(const report::summary_sources& sources,
                                                              report::run_summary& summary) {
  auto results = std::make_shared<persona_results>();
  sources.for_each_row(thoughts_file, [&](const thought_row& row) {
    ++results->thoughts;
    results->thoughts_one_by_one += row.one_by_one ? 1 : 0;
  });
  sources.for_each_row(models_file, [&](const model_row& row) { results->models.push_back(row); });
  results->personality = personality_results::of(sources);

  std::vector<interview_row> cases;
  sources.for_each_row(interviews_file, [&](const interview_row& row) { cases.push_back(row); });
  if (!cases.empty()) {
    const auto unmatched = results->blind_test.emplace(blind_test_results::of(cases, sources)).unmatched;
    if (unmatched > 0) {
      summary.warnings.push_back(fmt::format(
          "Left out {} of answers that this run does not have. They need the experiment that made the sheet.",
          counted(unmatched, "rating")));
    }
    if (sources.files) {
      sources.files("rating_sheet.html", render_rating_sheet(cases, sources.schema.data.at("japanese")));
    }
  }
  summary.finding = results->finding(sources.schema.metrics.empty() ? "" : summary.finding);
  return results;
}

}  // namespace

report::study_report define_report() {
  return {summarise_persona};
}

}  // namespace understudy::persona
