#include "studies/panel/report/validity/answer_sample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "simulation/survey/answer_cells.hpp"
#include "simulation/survey/answer_files.hpp"

namespace understudy::panel {
namespace {

/// Of the people with no real answers: how many are held at most and at least, and how many of their answers.
/// More than some thousands would hardly narrow an interval.
constexpr std::size_t others_max = 20'000;
constexpr std::size_t others_min = 2'000;
constexpr std::size_t others_answers_max = 400'000;
/// Fewer shared ids than this, than half of the real people and than half of the panel, may be a coincidence.
constexpr std::size_t matched_people_min = 30;

}  // namespace

scored_answer scored_answer::of(std::optional<std::size_t> person, const column_entry& entry) {
  scored_answer answer{person, entry.weight, std::vector<double>(entry.values.size())};
  std::ranges::transform(entry.values, answer.values.begin(),
                         [](std::optional<double> value) { return value.value_or(metrics::absent); });
  for (const auto& [point, share] : entry.answer.shares) {
    answer.variance += entry.answer.shares.size() > 1 ? share * std::pow(point - entry.answer.value, 2) : 0;
  }
  return answer;
}

std::vector<std::size_t> answer_cell::key_values() const {
  if (question().is_numeric()) {
    return {own_value()};
  }
  // The second of two answers says nothing new.
  const auto count = question().options.size();
  std::vector<std::size_t> indices(count == 2 && !question().is(survey::question_type::multi) ? 1 : count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::optional<std::pair<double, double>> answer_cell::range_of(std::size_t index) const {
  const measure own{question().is_numeric() ? measure_kind::mean : measure_kind::option};
  return (index == own_value() ? own : measures()[index]).range_in(question());
}

answer_sample::answer_sample(const report::summary_sources& sources, const stored_panel& panel,
                             const std::vector<question_counter>& counters)
    : panel_{panel} {
  const auto real_answers = sources.input(survey::human_answers_name);
  if (real_answers.empty()) {
    return;
  }
  first_cells_.reserve(counters.size());
  for (const auto& counter : counters) {
    first_cells_.push_back(cells_.size());
    for (std::size_t about = 0; !counter.measures().empty() && about < counter.concept_count(); ++about) {
      cells_.push_back({&counter, first_cells_.size() - 1, about});
    }
  }
  choose_people(sources, real_answers);

  for (const auto& entry : real_answers) {
    auto& cell = cell_for(panel.question_index_of(to_display_string(entry.at(2))),
                          panel.concept_index_of(report::unless_null<std::string>(entry.at(1))));
    const auto match = indices_.find(survey::matching_id(to_display_string(entry.at(0))));
    const auto person = match != indices_.end() && people_[match->second].has_real_answers
                            ? std::optional{match->second}
                            : std::nullopt;
    const double own_weight = entry.size() > 4 ? entry.at(4).get<double>() : 1;
    cell.real.push_back(scored_answer::of(
        person, column_entry::of(numeric_answer::of(cell.question(), entry.at(3)), cell.measures(),
                                 person ? weights_[*person] : own_weight)));
  }
  // The two kinds of weight cannot be mixed, so the panel's own people are used if there are any.
  for (auto& cell : cells_) {
    if (std::ranges::any_of(cell.real, [](const scored_answer& each) { return each.person.has_value(); })) {
      std::erase_if(cell.real, [](const scored_answer& each) { return !each.person; });
    }
  }
}

// The stored list of respondents is in random order, so its first people are a fair sample.
void answer_sample::choose_people(const report::summary_sources& sources, const json& real_answers) {
  std::unordered_set<std::string> real_ids;
  for (const auto& entry : real_answers) {
    real_ids.insert(survey::matching_id(to_display_string(entry.at(0))));
  }
  const auto others_wanted = std::clamp(others_answers_max / cells_.size(), others_min, others_max);
  std::size_t others = 0;
  for (std::size_t listed = 0; listed < panel_.everybody.size;) {
    const auto page = sources.input(survey::respondent_list::page_name(listed));
    listed += std::max<std::size_t>(page.size(), 1);
    for (const std::string id : page) {
      const bool is_real = real_ids.contains(survey::matching_id(id));
      if (is_real || others < others_wanted) {
        others += is_real ? 0 : 1;
        people_.push_back({id, {}, {}, is_real});
      }
    }
  }

  const auto matched = people_.size() - others;
  const bool are_same_people =
      matched >= matched_people_min || 2 * matched >= std::min(real_ids.size(), panel_.everybody.size);
  real_ids.erase("");
  has_unmatched_ids_ = !real_ids.empty() && (matched == 0 || !are_same_people);
  weights_.reserve(people_.size());
  for (auto& person : people_) {
    const auto stored = sources.input(survey::input_name_of(person.id)).get<survey::respondent>();
    indices_[survey::matching_id(person.id)] = weights_.size();
    weights_.push_back(stored.weight);
    person.attributes = stored.attributes;
    person.has_real_answers &= are_same_people;
    for (const auto& label : stored.groups) {
      const auto& labels = panel_.segments[person.groups.size()].groups;
      person.groups.push_back(std::ranges::find(labels, label) - labels.begin());
    }
  }
}

void answer_sample::add(const std::string& user, std::span<const concept_entries> entries) {
  const auto person = empty() ? indices_.end() : indices_.find(survey::matching_id(user));
  if (person == indices_.end()) {
    return;
  }
  for (auto& cell : cells_) {
    if (const auto& entry = entries[cell.question_index][cell.concept_index]) {
      cell.simulated.push_back(scored_answer::of(person->second, *entry));
    }
  }
}

void answer_sample::add_baseline(const answer_row& row) {
  const auto question = panel_.question_index_of(row.question_id);
  if (empty() || panel_.questions[question].is(survey::question_type::text)) {
    return;
  }
  auto& cell = cell_for(question, panel_.concept_index_of(row.concept_id));
  cell.baseline.push_back(scored_answer::of(
      std::nullopt, column_entry::of(numeric_answer::of_row(cell.question(), row), cell.measures(), 1)));
}

metrics::variable answer_sample::by_person(std::span<const scored_answer> answers, std::size_t index) const {
  metrics::variable values(people_.size(), metrics::absent);
  for (const auto& answer : answers) {
    if (answer.person) {
      values[*answer.person] = answer.values[index];
    }
  }
  return values;
}

}  // namespace understudy::panel
