#include "studies/panel/report/point_counter.hpp"

#include <algorithm>

#include "simulation/survey/answer_files.hpp"
#include "studies/panel/report/validity/fieldwork_plan.hpp"
#include "studies/panel/report/validity/validity.hpp"

namespace understudy::panel {
namespace {

std::vector<question_counter> counters_for(const stored_panel& panel,
                                           const report::inference_settings& inference) {
  std::vector<question_counter> counters;
  counters.reserve(panel.questions.size());
  while (counters.size() < panel.questions.size()) {
    counters.emplace_back(panel, counters.size(), inference);
  }
  return counters;
}

}  // namespace

point_counter::point_counter(const report::summary_sources& sources, json point)
    : sources_{sources},
      point_(std::move(point)),
      stopping_{stopping_reader::read(sources)},
      panel_{stored_panel::read(sources.schema.data, member(point_, "wording"))},
      fieldwork_{panel_},
      questions_{counters_for(panel_, sources.inference)},
      humans_{sources.input(survey::human_answers_name), panel_, questions_, sources.inference.level()},
      sample_{sources, panel_, questions_} {
  if (stopping_) {
    stopping_->restrict_to_interviewed(panel_);
  }
}

void point_counter::count_response(const respondent_rows& person) {
  fieldwork_.count_response(person);
  std::ranges::for_each(questions_, [&](auto& counter) { counter.count_response(person); });
}

void point_counter::reweight(const quota_cells& cells) {
  fieldwork_.reweight(cells);
  for (auto& counter : questions_) {
    counter.reweight(fieldwork_.screened(), cells, sources_.has_ended);
  }
}

std::vector<concept_entries> point_counter::add(const respondent_rows& person) {
  fieldwork_.add(person);
  humans_.add(person);
  std::vector<concept_entries> entries(questions_.size());
  std::ranges::transform(questions_, entries.begin(), [&](auto& counter) { return counter.add(person); });
  sample_.add(person.id, entries);
  prices_.add(entries);
  return entries;
}

void point_counter::add_missing(const missing_row& row) {
  questions_.at(panel_.question_index_of(row.question_id)).add_missing(row.reason);
}

void point_counter::add_themes(const coded_row& row, const respondent_rows& person) {
  const auto& counter = questions_.at(panel_.question_index_of(row.question_id));
  themes_.add(row, counter.weight_of(person, panel_.concept_index_of(row.concept_id)));
}

panel_figures point_counter::summarise(const report::export_sink& files) const {
  const auto level = sources_.inference.level();
  panel_figures figures{point_, fieldwork_.summarise(level), {}, humans_.results()};
  figures.questions.reserve(questions_.size());
  std::vector<report::p_values*> positions;
  for (const auto& counter : questions_) {
    auto& question = figures.questions.emplace_back(counter.summarise());
    question.themes = themes_.summarise(question, level);
    if (question.position) {
      positions.push_back(&question.position->p);
    }
  }
  report::apply_holm_correction(positions, sources_.inference.significance);
  std::ranges::move(back_test_results(back_test_, level), std::back_inserter(figures.validation));

  if (!sample_.empty()) {
    assess_validity(sample_, sources_.inference, files, figures);
  }
  figures.prices = prices_.summarise(figures.questions, level);
  const auto margin = report::unless_null<double>(member(member(sources_.experiment, "panel"), "margin"));
  if (stopping_) {
    stopping_->revise(figures, questions_, panel_);
  }
  // Real people are drawn from the whole panel, wherever it stopped.
  const auto whole = stored_panel::read(sources_.schema.data, member(point_, "wording"));
  figures.plans = plan_fieldwork(figures, whole, margin, level);
  if (margin && files) {
    write_fieldwork_files(figures.plans.front(), whole, sources_);
  }
  return figures;
}

}  // namespace understudy::panel
