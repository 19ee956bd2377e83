#include "studies/panel/report/report.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <memory>

#include "simulation/survey/respondents.hpp"
#include "studies/panel/report/dispositions.hpp"
#include "studies/panel/report/headline.hpp"
#include "studies/panel/report/respondent_csv.hpp"
#include "studies/panel/report/themes.hpp"
#include "studies/panel/report/validation.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

std::vector<question_counter> counters_for(const stored_panel& panel,
                                           const report::inference_settings& inference) {
  std::vector<question_counter> counters;
  counters.reserve(panel.questions.size());
  for (const auto& question : panel.questions) {
    counters.emplace_back(question, panel, inference);
  }
  return counters;
}

/// Revision 1 of the study stored a rating for an answer that was off the topic.
bool has_usable_answer(const answer_row& row) {
  return row.has_answer() && !row.off_topic.value_or(false);
}

/// Reads a panel's rows into its results. It holds one respondent's rows at a time, so its size does not grow
/// with the panel.
class panel_reader {
public:
  panel_reader(const report::summary_sources& sources, const stored_panel& panel)
      : sources_{sources},
        panel_{panel},
        counters_{counters_for(panel, sources.inference)},
        humans_{sources.input("human answers"), counters_, sources.inference.level()} {
    if (sources.files && !counters_.empty()) {
      csv_.emplace(panel, counters_, sources.files);
    }
  }

  /// Call it once. During an export it also writes respondents.csv.
  panel_results read() {
    read_answers();
    sources_.for_each_row(baseline_file, [&](const answer_row& row) {
      if (has_usable_answer(row)) {
        humans_.add_baseline(row);
      }
    });
    std::vector<back_test_row> back_test;
    sources_.for_each_row(back_test_file, [&](const json& row) { back_test.push_back(row); });
    theme_counts themes;
    sources_.for_each_row(themes_file, [&](const json& stored) {
      if (stored.contains("codebook")) {
        themes.add(stored.get<codebook_row>());
        return;
      }
      const auto row = stored.get<coded_row>();
      const auto& counter = counter_for(row.question_id);
      themes.add(row, counter.weight_of(load(row.user), counter.concept_index_of(row.concept_id)));
    });

    const auto level = sources_.inference.level();
    panel_results results;
    for (const auto& counter : counters_) {
      auto& figures = results.questions.emplace_back(counter.summarise());
      figures.themes = themes.summarise(figures, level);
    }
    results.validation = humans_.results();
    std::ranges::move(back_test_results(std::move(back_test), level), std::back_inserter(results.validation));
    results.segments = panel_.segments;
    return results;
  }

private:
  question_counter& counter_for(const std::string& question_id) {
    return *std::ranges::find(counters_, question_id,
                              [](const auto& counter) { return counter.question().id; });
  }

  respondent_rows load(const std::string& user) {
    respondent_rows person{user, sources_.input(survey::input_name_of(user))};
    person.cell = cells_.find_or_add_cell(person.record);
    return person;
  }

  /// Relies on one person's rows being stored together.
  void for_each_respondent(const std::function<void(const respondent_rows&)>& visit) {
    respondent_rows current;
    const auto end_current = [&] {
      if (!current.rows.empty()) {
        visit(current);
      }
    };
    sources_.for_each_row("", [&](answer_row row) {
      if (row.user != current.id) {
        end_current();
        current = load(row.user);
      }
      if (has_usable_answer(row)) {
        current.rows.push_back(std::move(row));
      }
    });
    end_current();
  }

  void reweight() {
    for_each_respondent([&](const respondent_rows& person) {
      std::ranges::for_each(counters_, [&](auto& counter) { counter.count_response(person); });
      if (csv_) {
        csv_->count_response(person);
      }
    });
    std::ranges::for_each(counters_, [&](auto& counter) { counter.reweight(cells_, sources_.has_ended); });
    if (csv_) {
      csv_->reweight(cells_);
    }
  }

  void read_answers() {
    bool has_gaps = !sources_.is_whole;
    sources_.for_each_row(missing_file, [&](const missing_row& row) {
      has_gaps = true;
      counter_for(row.question_id).add_missing(row.reason);
    });
    if (has_gaps) {
      reweight();
    }
    for_each_respondent([&](const respondent_rows& person) {
      std::ranges::for_each(counters_, [&](auto& counter) { counter.add(person); });
      humans_.add(person);
      if (csv_) {
        csv_->add(person);
      }
    });
    if (csv_) {
      csv_->finish();
    }
  }

  const report::summary_sources& sources_;
  const stored_panel& panel_;
  quota_cells cells_;
  std::vector<question_counter> counters_;
  human_comparison humans_;
  std::optional<respondent_csv> csv_;
};

std::shared_ptr<const report::summary_part> summarise_panel(const report::summary_sources& sources,
                                                            report::run_summary& summary) {
  const auto panel = stored_panel::read(sources.schema.data);
  auto results = std::make_shared<panel_results>(panel_reader{sources, panel}.read());
  // A concept's mean answers are its condition's scores, as in other studies.
  for (const auto& figures : results->questions) {
    for (std::size_t i = 0; figures.question.is_numeric() && i < figures.results.size(); ++i) {
      summary.conditions.at(i).scores.emplace_back(figures.question.id, figures.results[i].mean);
    }
  }
  std::ranges::move(warnings_on_missing_answers(results->questions, panel),
                    std::back_inserter(summary.warnings));
  summary.finding = headline_of(*results, summary);
  return results;
}

}  // namespace

report::study_report define_report() {
  return {summarise_panel};
}

}  // namespace understudy::panel
