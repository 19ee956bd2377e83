#include "studies/panel/report/question_counter.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <tuple>

#include "core/text.hpp"
#include "report/comparison.hpp"

namespace understudy::panel {
namespace {

/// With more concepts than this, only the comparisons of the first and of the leader are listed.
constexpr std::size_t all_paired_concepts_max = 10;
/// Weights cannot make fewer than this share of the panel stand for all of it.
constexpr double response_rate_min = 0.2;
constexpr std::size_t quote_bytes_max = 400;

}  // namespace

quoted_answer quote_of(const std::string& user, std::string_view text) {
  return {user, abbreviate(text, quote_bytes_max)};
}

question_counter::question_counter(stored_question question, const stored_panel& panel,
                                   report::inference_settings inference)
    : question_{std::move(question)},
      panel_{panel},
      inference_{inference},
      totals_(question_.across_concepts ? 1 : panel.concepts.size()),
      respondents_(totals_.size()),
      is_withheld_(totals_.size()),
      groups_(panel.segments.size()),
      quotes_(totals_.size()) {
  for (std::size_t first = 0; !question_.is(survey::question_type::text) && first < panel_.concepts.size();
       ++first) {
    for (auto second = first + 1; second < panel_.concepts.size(); ++second) {
      pairs_.push_back({first, second});
    }
  }
}

std::size_t question_counter::concept_index_of(const std::optional<std::string>& concept_id) const {
  return concept_id ? std::ranges::find(panel_.concepts, *concept_id) - panel_.concepts.begin() : 0;
}

void question_counter::visit_answers(
    const respondent_rows& person,
    const std::function<void(const answer_row&, const numeric_answer&)>& on_row,
    const std::function<void(concept_pair&, double)>& on_pair) {
  std::vector<std::optional<double>> by_concept(panel_.concepts.size());
  for (const auto& row : person.rows) {
    if (row.question_id != question_.id || is_withheld_[concept_index_of(row.concept_id)]) {
      continue;
    }
    const auto answer = numeric_answer::of_row(question_, row);
    on_row(row, answer);
    by_concept[concept_index_of(row.concept_id)] = answer.value;
    for (std::size_t index = 0; question_.across_concepts && index < panel_.concepts.size(); ++index) {
      by_concept[index] = answer.option_score(index);
    }
  }
  for (auto& pair : pairs_) {
    if (const auto& [left, right] = std::tie(by_concept[pair.first], by_concept[pair.second]);
        left && right) {
      on_pair(pair, *left - *right);
    }
  }
}

void question_counter::count_response(const respondent_rows& person) {
  visit_answers(
      person,
      [&](const answer_row& row, const numeric_answer&) {
        respondents_[concept_index_of(row.concept_id)].add(person.cell, person.weight());
      },
      [&](concept_pair& pair, double) { pair.respondents.add(person.cell, person.weight()); });
}

void question_counter::reweight(const quota_cells& cells, bool has_ended) {
  for (auto& pair : pairs_) {
    pair.respondents.rake(panel_, cells);
  }
  for (std::size_t concept_index = 0; concept_index < respondents_.size(); ++concept_index) {
    auto& respondents = respondents_[concept_index];
    respondents.rake(panel_, cells);
    if (!has_ended || respondents.count() == panel_.size) {
      continue;
    }
    is_withheld_[concept_index] =
        static_cast<double>(respondents.count()) < response_rate_min * static_cast<double>(panel_.size);
    dispositions_.push_back({concept_id(concept_index), panel_.size, respondents.count(),
                             is_withheld_[concept_index], respondents.responses(panel_, cells)});
  }
}

void question_counter::add(const respondent_rows& person) {
  visit_answers(
      person, [&](const answer_row& row, const numeric_answer& answer) { add_row(person, row, answer); },
      [&](concept_pair& pair, double difference) {
        pair.difference.add(difference, person.weight() * pair.respondents.factor(person.cell));
      });
}

void question_counter::add_row(const respondent_rows& person, const answer_row& row,
                               const numeric_answer& answer) {
  const auto concept_index = concept_index_of(row.concept_id);
  const auto weight = weight_of(person, concept_index);
  totals_[concept_index].add(answer, weight);
  for (std::size_t segment = 0; segment < groups_.size(); ++segment) {
    const auto& group = person.record.at("groups").at(segment).get_ref<const std::string&>();
    groups_[segment].try_emplace(group, totals_.size()).first->second[concept_index].add(answer, weight);
  }
  if (row.text && quotes_[concept_index].size() < quotes_max) {
    quotes_[concept_index].push_back(quote_of(row.user, *row.text));
  }
  if (question_.by_similarity) {
    rated_by_ = row.rated_by.value_or("similarity");
  }
}

question_summary question_counter::summarise() const {
  question_summary summary{question_, rated_by_, {}, {}, concept_tests(), missing_, dispositions_};
  for (std::size_t concept_index = 0; concept_index < totals_.size(); ++concept_index) {
    summary.results.emplace_back(summarise_answers(totals_[concept_index], concept_index)).quotes =
        quotes_[concept_index];
  }
  for (std::size_t segment = 0; segment < groups_.size(); ++segment) {
    const auto& [column, groups] = panel_.segments[segment];
    for (const auto& group : groups) {
      const auto tallies = groups_[segment].find(group);
      for (std::size_t concept_index = 0; tallies != groups_[segment].end() && concept_index < totals_.size();
           ++concept_index) {
        summary.segments.emplace_back(summarise_answers(tallies->second[concept_index], concept_index))
            .group = {column, group};
      }
    }
  }
  return summary;
}

std::optional<std::string> question_counter::concept_id(std::size_t concept_index) const {
  return question_.across_concepts ? std::nullopt : std::optional{panel_.concepts[concept_index]};
}

answer_summary question_counter::summarise_answers(const answer_tally& answers,
                                                   std::size_t concept_index) const {
  auto summary = answers.summarise(question_, inference_.level());
  summary.concept_id = concept_id(concept_index);
  return summary;
}

std::size_t question_counter::leader() const {
  return std::ranges::min(
      std::views::iota(std::size_t{0}, panel_.concepts.size()), {}, [&](std::size_t concept_index) {
        const auto& answers = totals_[question_.across_concepts ? 0 : concept_index];
        const auto score =
            question_.across_concepts ? answers.option_score(concept_index) : answers.mean().estimate().mean;
        return std::tuple{answers.mean().count() == 0, -score, panel_.concepts[concept_index]};
      });
}

std::vector<concept_test> question_counter::concept_tests() const {
  std::vector<concept_test> tests;
  tests.reserve(pairs_.size());
  for (const auto& pair : pairs_) {
    const report::p_value p{pair.difference.p_value()};
    tests.push_back({panel_.concepts[pair.first],
                     panel_.concepts[pair.second],
                     report::estimate::of(pair.difference.estimate(inference_.level())),
                     {p, p}});
  }
  // The correction is over all pairs, listed or not, since the leader is picked from the same answers.
  report::correct_family(tests, inference_.significance);
  if (panel_.concepts.size() > all_paired_concepts_max && !tests.empty()) {
    std::erase_if(tests, [&, best = panel_.concepts[leader()]](const concept_test& test) {
      return test.concept_id != panel_.concepts.front() && test.concept_id != best && test.against != best;
    });
  }
  return tests;
}

}  // namespace understudy::panel
