#include "studies/panel/report/question_counter.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <tuple>

#include "core/text.hpp"
#include "report/comparison.hpp"

namespace understudy::panel {
namespace {

/// Weights cannot make fewer than this share of those who were due a question stand for them all.
constexpr double response_rate_min = 0.2;
constexpr std::size_t quote_bytes_max = 400;

}  // namespace

quoted_answer quote_of(const std::string& user, std::string_view text) {
  return {user, abbreviate(text, quote_bytes_max)};
}

question_counter::question_counter(const stored_panel& panel, std::size_t index,
                                   report::inference_settings inference)
    : panel_{panel},
      index_{index},
      question_{panel.questions[index]},
      measures_{measures_of(question_)},
      inference_{inference},
      concepts_(question_.is_per_concept() ? panel.concepts.size() : 1) {
  const bool compares = !measures_.empty() && (question_.is_per_concept() || question_.across_concepts);
  for (std::size_t first = 0; compares && first < panel_.concepts.size(); ++first) {
    for (auto second = first + 1; second < panel_.concepts.size(); ++second) {
      pairs_.push_back({first, second});
    }
  }
}

std::optional<std::string> question_counter::concept_id(std::size_t concept_index) const {
  return question_.is_per_concept() ? std::optional{panel_.concepts[concept_index].id} : std::nullopt;
}

concept_entries question_counter::entries_of(const respondent_rows& person) const {
  concept_entries entries(concepts_.size());
  for (const auto& row : person.rows[index_]) {
    if (const auto index = panel_.concept_index_of(row.concept_id);
        row.has_answer() && !concepts_[index].is_withheld) {
      entries[index] =
          column_entry::of(numeric_answer::of_row(question_, row), measures_, weight_of(person, index));
    }
  }
  return entries;
}

std::optional<double> question_counter::difference_in(const concept_entries& entries,
                                                      const concept_pair& pair) const {
  const auto score_of = [&](std::size_t concept_index) -> std::optional<double> {
    const auto& entry = entries[question_.across_concepts ? 0 : concept_index];
    if (!entry || entry->answer.outside) {
      return std::nullopt;
    }
    return question_.across_concepts ? entry->answer.option_score(concept_index) : entry->answer.value;
  };
  const auto first = is_paired() ? score_of(pair.first) : std::nullopt;
  const auto second = first ? score_of(pair.second) : std::nullopt;
  return first && second ? std::optional{*first - *second} : std::nullopt;
}

void question_counter::count_response(const respondent_rows& person) {
  const auto entries = entries_of(person);
  for (std::size_t index = 0; index < concepts_.size(); ++index) {
    const bool is_due = question_.asked_if ? std::ranges::count(person.rows[index_], concept_id(index),
                                                                &answer_row::concept_id) > 0
                                           : person.screeners_passed >= question_.screeners_before &&
                                                 (!question_.is_per_concept() || person.is_assigned(index));
    if (is_due) {
      concepts_[index].due.add(person.cell, person.weight);
    }
    if (entries[index]) {
      concepts_[index].answered.add(person.cell, person.weight);
    }
  }
  for (auto& pair : pairs_) {
    if (entries[question_.across_concepts ? 0 : pair.first] &&
        entries[question_.across_concepts ? 0 : pair.second]) {
      pair.answered.add(person.cell, person.weight);
    }
  }
}

// People with no rows at all are never seen here, so the import's counts are used where they apply.
survey::sample_profile question_counter::target_of(std::size_t concept_index,
                                                   const quota_cells& cells) const {
  if (question_.asked_if || question_.screeners_before > 0) {
    return concepts_[concept_index].due.profile(panel_.everybody, cells);
  }
  return question_.is_per_concept() ? panel_.asked_about(concept_index) : panel_.everybody;
}

void question_counter::reweight(const respondent_set& screened, const quota_cells& cells, bool has_ended) {
  const auto rake = [&](respondent_set& answered, const survey::sample_profile& target) {
    if (question_.screeners_before > 0) {
      answered.inherit_factors(screened);
    }
    answered.rake(target, cells);
  };
  for (std::size_t index = 0; index < concepts_.size(); ++index) {
    auto& counts = concepts_[index];
    if (question_.screeners_before > 0) {
      counts.due.inherit_factors(screened);
    }
    const auto target = target_of(index, cells);
    rake(counts.answered, target);
    if (const auto count = counts.answered.count(); has_ended && count < target.size) {
      counts.is_withheld = static_cast<double>(count) < response_rate_min * static_cast<double>(target.size);
      dispositions_.push_back({concept_id(index), target.size, count, counts.is_withheld,
                               counts.answered.responses(target, cells)});
    }
  }
  const auto everybody_due = target_of(0, cells);
  for (auto& pair : pairs_) {
    rake(pair.answered, everybody_due);
  }
}

bool question_counter::is_reweighted() const {
  return std::ranges::any_of(concepts_,
                             [](const concept_counts& counts) { return counts.answered.is_reweighted(); });
}

concept_entries question_counter::add(const respondent_rows& person) {
  auto entries = entries_of(person);
  std::vector<const answer_row*> counted_rows;
  for (const auto& row : person.rows[index_]) {
    const auto index = panel_.concept_index_of(row.concept_id);
    const auto& entry = entries[index];
    if (!entry) {
      continue;
    }
    counted_rows.push_back(&row);
    auto& counts = concepts_[index];
    counts.total.add(*entry);
    for (std::size_t segment = 0; segment < person.groups.size(); ++segment) {
      if (const auto group = person.groups[segment]) {
        counts.groups[{segment, *group}].add(*entry);
      }
    }
    if (row.text && counts.quotes.size() < quotes_max) {
      counts.quotes.push_back(quote_of(row.user, *row.text));
    }
    // Revision 1 of the study rated only by similarity, and did not say so.
    if (row.rated_by || row.off_topic) {
      rated_by_ = row.rated_by.value_or("similarity");
    }
  }
  position_.add(question_, counted_rows, person.weight);

  for (auto& pair : pairs_) {
    if (const auto difference = difference_in(entries, pair)) {
      pair.difference.add(*difference, person.weight * pair.answered.factor(person.cell));
    }
  }
  if (!is_paired() || entries.size() <= overlapping_columns_max) {
    overlaps_.add(entries);
  }
  return entries;
}

question_summary question_counter::summarise() const {
  question_summary summary{.question = question_,
                           .rated_by = rated_by_,
                           .comparisons = concept_tests(),
                           .missing = missing_,
                           .dispositions = dispositions_,
                           .tables = tables(),
                           .position = position_.summarise(inference_.level())};
  const auto summarise_tally = [&](const column_tally& tally, std::size_t concept_index) {
    auto answers = tally.summarise(question_, measures_, inference_.level());
    answers.concept_id = concept_id(concept_index);
    return answers;
  };
  std::set<std::pair<std::size_t, std::size_t>> groups_seen;
  for (std::size_t index = 0; index < concepts_.size(); ++index) {
    summary.results.emplace_back(summarise_tally(concepts_[index].total, index)).quotes =
        concepts_[index].quotes;
    std::ranges::copy(concepts_[index].groups | std::views::keys,
                      std::inserter(groups_seen, groups_seen.end()));
  }
  for (const auto& key : groups_seen) {
    const auto& segment = panel_.segments[key.first];
    for (std::size_t index = 0; index < concepts_.size(); ++index) {
      const auto& groups = concepts_[index].groups;
      summary.segments
          .emplace_back(summarise_tally(groups.contains(key) ? groups.at(key) : column_tally{}, index))
          .group = {segment.column, segment.groups.at(key.second)};
    }
  }
  return summary;
}

std::vector<banner_table> question_counter::tables() const {
  static const column_tally nobody;
  std::vector<banner_table> all;
  if (measures_.empty()) {
    return all;
  }
  if (concepts_.size() > 1) {
    std::vector<std::pair<std::string, const column_tally*>> tallies(concepts_.size());
    for (std::size_t index = 0; index < concepts_.size(); ++index) {
      tallies[index] = {panel_.concepts[index].id, &concepts_[index].total};
    }
    const auto concepts = tally_columns("Concept", std::move(tallies), &overlaps_, measures_);
    all.push_back(make_banner_table(banner_table::layout::concepts, std::nullopt, measures_, {&concepts, 1},
                                    inference_.significance));
  }
  for (std::size_t index = 0; index < concepts_.size(); ++index) {
    const auto& counts = concepts_[index];
    std::vector banner{tally_columns("", {{"Total", &counts.total}}, nullptr, measures_)};
    for (const auto& [column, labels, question_text] : panel_.segments) {
      std::vector<std::pair<std::string, const column_tally*>> tallies(labels.size());
      for (std::size_t group = 0; group < labels.size(); ++group) {
        const auto tally = counts.groups.find({banner.size() - 1, group});
        tallies[group] = {labels[group], tally == counts.groups.end() ? &nobody : &tally->second};
      }
      banner.push_back(tally_columns(question_text.value_or(column), std::move(tallies), nullptr, measures_));
    }
    all.push_back(make_banner_table(banner_table::layout::segments, concept_id(index), measures_, banner,
                                    inference_.significance));
  }
  return all;
}

std::size_t question_counter::leader() const {
  return std::ranges::min(
      std::views::iota(std::size_t{0}, panel_.concepts.size()), {}, [&](std::size_t concept_index) {
        const auto& answers = total(question_.across_concepts ? 0 : concept_index).answers();
        const auto score =
            question_.across_concepts ? answers.option_score(concept_index) : answers.mean().mean();
        return std::tuple{answers.mean().count() == 0, -score, panel_.concepts[concept_index].id};
      });
}

std::vector<concept_test> question_counter::concept_tests() const {
  std::vector<concept_test> tests;
  tests.reserve(pairs_.size());
  for (const auto& [first, second, difference, answered] : pairs_) {
    const auto own_value = measures_.size();
    const auto test =
        is_paired() ? metrics::mean_difference{difference.estimate(inference_.level()), difference.p_value()}
                    : metrics::compare_means(
                          total(first).mean_at(own_value), total(second).mean_at(own_value),
                          overlaps_.at(first, second, own_value),
                          measures_.front().is_share() && question_.has_options(), inference_.level());
    tests.push_back({panel_.concepts[first].id,
                     panel_.concepts[second].id,
                     report::estimate::of(test.difference),
                     {{test.p_value}, {test.p_value}}});
  }
  // The correction is over all pairs, listed or not, since the leader is picked from the same answers.
  report::correct_family(tests, inference_.significance);
  if (panel_.concepts.size() > all_paired_concepts_max && !tests.empty()) {
    std::erase_if(tests, [&, best = panel_.concepts[leader()].id](const concept_test& test) {
      return test.concept_id != panel_.concepts.front().id && test.concept_id != best && test.against != best;
    });
  }
  return tests;
}

}  // namespace understudy::panel
