#include "simulation/survey/answer_leaks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "datasets/cells.hpp"
#include "simulation/survey/answer_cells.hpp"
#include "simulation/survey/concepts.hpp"

namespace understudy::survey {
namespace {

/// With fewer people than these, a column could match the answers by chance.
constexpr std::size_t copy_people_min = 8;
constexpr std::size_t recoding_people_min = 20;
/// An attribute with only two or three values may really determine an answer.
constexpr std::size_t recoded_words_min = 4;

/// This many people show whether a column repeats an answer, and a wide file has very many pairs to compare.
constexpr std::size_t compared_people_max = 400;
/// A column with more different cells than this is not compared by its counts.
constexpr std::size_t counted_kinds_max = 12;

std::size_t largest_of(const std::map<std::string, std::size_t>& counts) {
  return counts.empty() ? 0 : std::ranges::max(counts | std::views::values);
}

/// Whether the two have the same counts to within 2%, ignoring the values' names.
bool have_same_counts(const std::map<std::string, std::size_t>& one,
                      const std::map<std::string, std::size_t>& other) {
  const auto sorted = [](const auto& counts) {
    const auto values = counts | std::views::values;
    return std::multiset<double>{values.begin(), values.end()};
  };
  if (one.size() != other.size() || one.size() < 3 || one.size() > counted_kinds_max) {
    return false;
  }
  const auto first = sorted(one);
  const auto total = std::reduce(first.begin(), first.end());
  const auto second = sorted(other);
  const auto gap = std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0, std::plus{},
                                         [](double left, double right) { return std::abs(left - right); });
  return total >= recoding_people_min && 50 * gap <= total;
}

/// Whether those who gave some answer hardly ever have the column, though many others do. It then follows a
/// skip.
bool follows_a_skip(const std::map<json, std::size_t>& everybody,
                    const std::map<json, std::size_t>& with_column) {
  // By chance, none of ten expected would have it about once in 20,000 times.
  constexpr double expected_min = 10;
  constexpr double stray_share_max = 0.03;
  const auto sum_of = [](const auto& counts) {
    const auto values = counts | std::views::values;
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  const auto people = sum_of(everybody);
  const auto having = sum_of(with_column);
  return std::ranges::any_of(everybody, [&](const auto& entry) {
    const auto count = static_cast<double>(entry.second);
    const auto own = with_column.contains(entry.first) ? static_cast<double>(with_column.at(entry.first)) : 0;
    const auto expected = count < people ? count * (having - own) / (people - count) : 0;
    return expected >= expected_min && own <= stray_share_max * expected;
  });
}

bool states_answer(const question& question, const std::string& cell, const json& answer) {
  // The concepts' ids are not at hand, but only those in the answer could match.
  const auto options = question.across_concepts && !answer.is_object()
                           ? std::vector<std::string>{answer.begin(), answer.end()}
                           : options_of(question, {});
  const auto stated = answer_in_cell(question, options, cell).value_or(json());
  return stated.is_array() && answer.is_array() ? std::ranges::is_permutation(stated, answer)
                                                : stated == answer;
}

}  // namespace

answer_leak_detector::answer_leak_detector(const std::vector<question>& questions,
                                           const std::vector<stimulus>& concepts,
                                           const answer_table& human_answers)
    : question_by_column_{human_answers.questions_by_column} {
  std::set<std::string> validated;
  for (const auto& real : human_answers.entries) {
    const auto& question = *std::ranges::find(questions, to_display_string(real.at(2)), &question::id);
    validated.insert(question.id);
    answers_by_user_[real.at(0)].emplace_back(target{&question, to_display_string(real.at(1))}, real.at(3));
    ++answer_counts_[{&question, to_display_string(real.at(1))}][to_text(real.at(3))];
  }
  for (const auto& question : questions) {
    auto qualifiers = options_of(question, concepts);
    std::ranges::transform(concepts, std::back_inserter(qualifiers), &stimulus::id);
    const auto add_name = [&](const std::string& name) {
      question_by_name_[datasets::column_key(name)] = question.id;
    };
    for (const auto& qualifier : qualifiers) {
      add_name(question.id + qualifier);
      add_name(qualifier + question.id);
    }
    add_name(question.text);
    add_name(question.full_text());
    // A survey tool has a column for each option of a multi or a ranking.
    std::ranges::for_each(question.options,
                          [&](const std::string& option) { add_name(question.text + option); });
    // Without real answers, a column called "price" is likelier to be about something else.
    if (validated.contains(question.id) ||
        (!human_answers.entries.empty() && question.type == question_type::text)) {
      add_name(question.id);
      add_name(question.id + "text");
    }
  }
}

void answer_leak_detector::observe(std::string_view user, const json& attributes) {
  if (answers_by_user_.empty()) {
    return;
  }
  const auto real_answers = answers_by_user_.find(matching_id(user));
  if (real_answers != answers_by_user_.end() && people_counted_++ < compared_people_max) {
    for (const auto& [key, answer] : real_answers->second) {
      ++everybody_[key][answer];
      for (const auto& cell : attributes.items()) {
        ++with_column_[cell.key()][key][answer];
      }
    }
  }
  for (const auto& [column, cell] : attributes.get_ref<const json::object_t&>()) {
    if (auto& counts = column_counts_[column]; counts.size() <= counted_kinds_max) {
      ++counts[cell];
    }
    if (real_answers == answers_by_user_.end()) {
      continue;
    }
    auto& by_target = agreements_[column];
    for (const auto& [key, answer] : real_answers->second) {
      by_target[key].add(*key.first, cell.get_ref<const std::string&>(), answer);
    }
  }
}

std::optional<answer_leak_detector::leak> answer_leak_detector::leak_in(const std::string& column,
                                                                        const std::string& label) const {
  if (question_by_column_.contains(column)) {
    return leak{question_by_column_.at(column), true};
  }
  std::optional<leak> suspected;
  for (const auto& name : {column, label}) {
    if (const auto match = question_by_name_.find(datasets::column_key(name));
        match != question_by_name_.end()) {
      suspected = {match->second};
    }
  }
  if (const auto counts = with_column_.find(column); counts != with_column_.end()) {
    for (const auto& [key, with_column] : counts->second) {
      suspected = follows_a_skip(everybody_.at(key), with_column) ? leak{key.first->id} : suspected;
    }
  }
  if (const auto match = agreements_.find(column); match != agreements_.end()) {
    for (const auto& [key, counts] : match->second) {
      if (counts.is_copy()) {
        return leak{key.first->id, true};
      }
      suspected = counts.is_recoding() ? leak{key.first->id} : suspected;
    }
  } else if (column_counts_.contains(column)) {
    for (const auto& [key, counts] : answer_counts_) {
      suspected = have_same_counts(column_counts_.at(column), counts) ? leak{key.first->id} : suspected;
    }
  }
  return suspected;
}

void answer_leak_detector::agreement::add(const question& question, const std::string& cell,
                                          const json& answer) {
  // Most pairs show early that they are unrelated, and a wide file has very many.
  if (people >= compared_people_max ||
      (people >= recoding_people_min && 2 * equal < people && 5 * typical < 4 * people)) {
    return;
  }
  ++people;
  if (states_answer(question, cell, answer)) {
    ++equal;
    equal_answers.insert(answer);
  }
  auto& counts = cells_by_answer[answer];
  const auto commonest = largest_of(counts);
  typical += ++counts[cell] > commonest ? 1 : 0;
}

bool answer_leak_detector::agreement::is_copy() const {
  return people >= copy_people_min && 10 * equal >= 9 * people && equal_answers.size() > 1;
}

// True if the answer nearly determines the cell, as it does for a recoding or a top-two flag.
bool answer_leak_detector::agreement::is_recoding() const {
  cell_counts all;
  for (const auto& counts : cells_by_answer | std::views::values) {
    for (const auto& [cell, count] : counts) {
      all[cell] += count;
    }
  }
  const auto unusual = people - largest_of(all);
  const bool are_codes = std::ranges::all_of(all | std::views::keys, [](const std::string& cell) {
    return datasets::parse_number(cell).has_value();
  });
  return people >= recoding_people_min && 3 * cells_by_answer.size() <= people &&
         unusual >= copy_people_min && 10 * (people - typical) <= unusual &&
         all.size() >= (are_codes ? 2 : recoded_words_min);
}

}  // namespace understudy::survey
