#include "studies/panel/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <iterator>
#include <memory>
#include <ranges>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "simulation/survey/respondents.hpp"
#include "studies/panel/report/dispositions.hpp"
#include "studies/panel/report/files/respondent_csv.hpp"
#include "studies/panel/report/files/respondent_sav.hpp"
#include "studies/panel/report/files/tables_xlsx.hpp"
#include "studies/panel/report/headline.hpp"
#include "studies/panel/report/page/concepts.hpp"
#include "studies/panel/report/page/trust.hpp"
#include "studies/panel/report/point_counter.hpp"
#include "studies/panel/report/price/findings.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

/// The swept settings' values at each point. Without a sweep there is one point, which has none.
std::vector<json> points_of(const report::result_schema& schema) {
  std::vector<json> points;
  for (auto fields : schema.conditions) {
    fields.erase("concept");
    if (points.empty() || points.back() != fields) {
      points.push_back(std::move(fields));
    }
  }
  return points.empty() ? std::vector<json>(1, json::object()) : points;
}

/// Reads a panel's rows into its results. It holds one respondent's rows at a time.
class panel_reader {
public:
  explicit panel_reader(const report::summary_sources& sources) : sources_{sources} {
    for (auto& point : points_of(sources.schema)) {
      points_.emplace_back(sources, std::move(point));
    }
    if (sources.files && !panel().questions.empty()) {
      csv_.emplace(points_, sources.files);
    }
  }

  /// Call it once. During an export it also writes the respondents' files.
  panel_results read() {
    read_answers();
    read_other_files();
    panel_results results;
    static_cast<panel_figures&>(results) = points_.front().summarise(sources_.files);
    results.panel = panel();
    std::ranges::transform(points_ | std::views::drop(1), std::back_inserter(results.later_points),
                           [](const point_counter& point) { return point.summarise(nullptr); });
    for (std::size_t index = 0; points_.size() > 1 && index < results.questions.size(); ++index) {
      add_sweep_tables(index, results.questions[index]);
    }
    return results;
  }

private:
  const stored_panel& panel() const { return points_.front().panel(); }

  std::size_t point_of(const json& row) const {
    const auto match = std::ranges::find_if(
        points_, [&](const point_counter& each) { return report::has_fields(row, each.point()); });
    return match == points_.end() ? 0 : match - points_.begin();
  }

  respondent_rows load(const std::string& user) {
    respondent_rows person{user, sources_.input(survey::input_name_of(user))};
    person.cell = cells_.find_or_add_cell(person.record);
    person.weight = person.record.at("weight");
    person.rows.resize(panel().questions.size());
    return person;
  }

  /// Visits each respondent as they are at every point. It relies on one person's rows being stored together.
  void for_each_respondent(const std::function<void(std::span<const respondent_rows> by_point)>& visit) {
    std::vector<respondent_rows> by_point;
    const auto end_respondent = [&] {
      std::ranges::for_each(by_point, [&](respondent_rows& person) { person.classify(panel()); });
      if (!by_point.empty()) {
        visit(by_point);
      }
      by_point.clear();
    };
    sources_.for_each_row("", [&](const json& stored) {
      auto row = stored.get<answer_row>();
      if (by_point.empty() || row.user != by_point.front().id) {
        end_respondent();
        by_point.reserve(points_.size());
        by_point.push_back(load(row.user));
        by_point.resize(points_.size(), by_point.front());
      }
      drop_rating_if_off_topic(row);
      by_point[point_of(stored)]
          .rows.at(panel().question_index_of(row.question_id))
          .push_back(std::move(row));
    });
    end_respondent();
  }

  /// Revision 1 of the study stored a rating for an answer that was off the topic.
  static void drop_rating_if_off_topic(answer_row& row) {
    if (row.off_topic.value_or(false)) {
      row.answer = nullptr;
    }
  }

  void reweight() {
    for_each_respondent([&](std::span<const respondent_rows> by_point) {
      for (std::size_t index = 0; index < points_.size(); ++index) {
        points_[index].count_response(by_point[index]);
        if (csv_) {
          csv_->count_response(index, by_point[index]);
        }
      }
    });
    std::ranges::for_each(points_, [&](point_counter& point) { point.reweight(cells_); });
    if (csv_) {
      csv_->reweight(cells_);
    }
  }

  void read_answers() {
    bool has_gaps = !sources_.is_whole;
    sources_.for_each_row(missing_file, [&](const json& row) {
      has_gaps = true;
      points_[point_of(row)].add_missing(row);
    });
    if (has_gaps) {
      reweight();
    }
    if (csv_) {
      sav_.emplace(points_, sources_);
    }
    for_each_respondent([&](std::span<const respondent_rows> by_point) { add(by_point); });
    if (csv_ && sav_) {
      csv_->finish();
      sav_->finish();
    }
  }

  void add(std::span<const respondent_rows> by_point) {
    std::vector<std::vector<concept_entries>> entries(points_.size());
    for (std::size_t index = 0; index < points_.size(); ++index) {
      entries[index] = points_[index].add(by_point[index]);
      if (csv_ && sav_) {
        csv_->add(index, by_point[index]);
        sav_->add(index, by_point[index]);
      }
    }
    if (points_.size() == 1 || points_.size() > overlapping_columns_max) {
      return;
    }
    for (std::size_t question = 0; question < panel().questions.size(); ++question) {
      for (std::size_t about = 0; about < entries.front()[question].size(); ++about) {
        std::vector<std::optional<column_entry>> columns(points_.size());
        std::ranges::transform(entries, columns.begin(),
                               [&](auto& at_point) { return std::move(at_point[question][about]); });
        sweep_overlaps_[{question, about}].add(columns);
      }
    }
  }

  void read_other_files() {
    sources_.for_each_row(baseline_file, [&](const json& stored) {
      auto row = stored.get<answer_row>();
      drop_rating_if_off_topic(row);
      if (row.has_answer()) {
        points_[point_of(stored)].add_baseline(row);
      }
    });
    sources_.for_each_row(back_test_file,
                          [&](const json& row) { points_[point_of(row)].add_back_test(row); });
    sources_.for_each_row(themes_file, [&](const json& row) {
      if (row.contains("codebook")) {
        points_[point_of(row)].add_codebook(row);
      } else {
        points_[point_of(row)].add_themes(row, load(row.at("user")));
      }
    });
  }

  void add_sweep_tables(std::size_t question, question_summary& summary) {
    const auto& first = points_.front().questions()[question];
    for (std::size_t about = 0; !first.measures().empty() && about < first.concept_count(); ++about) {
      std::vector<std::pair<std::string, const column_tally*>> tallies(points_.size());
      std::ranges::transform(points_, tallies.begin(), [&](const point_counter& point) {
        return std::pair{report::label_of(point.point()), &point.questions()[question].total(about)};
      });
      const auto group = tally_columns(join(sources_.schema.swept, ", "), std::move(tallies),
                                       &sweep_overlaps_[{question, about}], first.measures());
      summary.tables.push_back(make_banner_table(banner_table::layout::sweep, first.concept_id(about),
                                                 first.measures(), {&group, 1},
                                                 sources_.inference.significance));
    }
  }

  const report::summary_sources& sources_;
  quota_cells cells_;
  std::deque<point_counter> points_;
  /// By question and concept.
  std::map<std::pair<std::size_t, std::size_t>, column_overlaps> sweep_overlaps_;
  std::optional<respondent_csv> csv_;
  std::optional<respondent_sav> sav_;
};

/// A concept's mean answers are its condition's scores, as in other studies. Warnings name their point.
void add_to_summary(const panel_figures& figures, const stored_panel& panel, report::run_summary& summary) {
  for (const auto& answers : figures.questions) {
    const auto& question = answers.question;
    for (const auto& result : answers.results) {
      auto fields = figures.point;
      fields["concept"] = report::or_null(result.concept_id);
      const auto condition = std::ranges::find_if(
          summary.conditions, [&](const auto& each) { return report::has_fields(each.fields, fields); });
      if (question.is_numeric() && condition != summary.conditions.end()) {
        condition->scores.emplace_back(question.id, result.mean);
      }
    }
  }
  auto warnings = warnings_on_missing_answers(figures.questions, panel);
  const report_wording words{panel};
  for (const auto& prices : figures.prices) {
    std::ranges::move(price_warnings(prices, words), std::back_inserter(warnings));
  }
  if (const auto& imbalances = figures.card ? figures.card->imbalances : std::vector<std::string>{};
      !imbalances.empty()) {
    warnings.push_back(
        fmt::format("Those who really answered do not look like a random draw from the panel: they differ "
                    "from the others "
                    "in {}. Corrected figures may then be biased, and their intervals too narrow.",
                    join(std::span{imbalances}.first(std::min<std::size_t>(imbalances.size(), 3)), "; ")));
  }
  if (figures.card && figures.card->has_unmatched_ids) {
    warnings.emplace_back(
        "No figure is corrected, because few or none of the real people's ids are those of the panel. If "
        "they are "
        "the same people, write their ids alike in both files, and put all of them on the panel.");
  }
  for (const auto& warning : warnings) {
    summary.warnings.push_back(figures.point.empty()
                                   ? warning
                                   : fmt::format("With {}: {}", report::label_of(figures.point), warning));
  }
}

std::shared_ptr<const report::summary_part> summarise_panel(const report::summary_sources& sources,
                                                            report::run_summary& summary) {
  auto results = std::make_shared<panel_results>(panel_reader{sources}.read());
  add_to_summary(*results, results->panel, summary);
  for (const auto& figures : results->later_points) {
    add_to_summary(figures, results->panel, summary);
  }
  summary.finding = finding_of(*results);
  summary.run.caveat = trust_statement(*results);
  results->picture_urls = read_picture_urls(results->panel, sources);
  if (sources.files && !results->panel.questions.empty()) {
    write_tables_xlsx(*results, summary, sources.files);
  }
  return results;
}

}  // namespace

report::study_report define_report() {
  return {summarise_panel};
}

}  // namespace understudy::panel
