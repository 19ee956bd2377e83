#include "studies/panel/answer_leaks.hpp"

#include "datasets/cells.hpp"
#include "datasets/list_cell.hpp"
#include "studies/panel/answers.hpp"
#include "studies/panel/materials.hpp"

namespace understudy::panel {
namespace {

/// Fewer people than these could agree by chance.
constexpr std::size_t copy_people_min = 8;
constexpr std::size_t recoding_people_min = 20;
/// A trait of two or three kinds may really decide an answer.
constexpr std::size_t recoded_words_min = 4;

bool states_answer(const question& asked, const std::string& cell, const json& answer) {
  if (answer.is_number()) {
    return number_in_cell(asked, cell) == answer.get<double>();
  }
  std::multiset<std::string> options;
  for (const std::string option : answer) {
    options.insert(datasets::folded(option));
  }
  return std::ranges::any_of(datasets::list_cell{cell}.readings(), [&](const auto& names) {
    std::multiset<std::string> stated;
    std::ranges::transform(names, std::inserter(stated, stated.end()), datasets::folded);
    return stated == options;
  });
}

}  // namespace

answer_leaks::answer_leaks(const std::vector<question>& questions, const std::vector<stimulus>& concepts,
                           const json& human_answers) {
  std::set<std::string> validated;
  for (const auto& real : human_answers) {
    const auto& asked = *std::ranges::find(questions, in_words(real.at(2)), &question::id);
    validated.insert(asked.id);
    answers_by_user_[real.at(0)].emplace_back(target{&asked, in_words(real.at(1))}, real.at(3));
  }
  for (const auto& asked : questions) {
    auto qualifiers = options_of(asked, concepts);
    std::ranges::transform(concepts, std::back_inserter(qualifiers), &stimulus::id);
    const auto add_name = [&](const std::string& name) {
      question_by_name_[datasets::column_key(name)] = asked.id;
    };
    for (const auto& qualifier : qualifiers) {
      add_name(asked.id + qualifier);
      add_name(qualifier + asked.id);
    }
    add_name(asked.text);
    // Without real answers, a column called "price" is likelier to be about something else.
    if (validated.contains(asked.id) || (!human_answers.is_null() && asked.type == question_type::text)) {
      add_name(asked.id);
      add_name(asked.id + "text");
    }
  }
}

void answer_leaks::observe(std::string_view user, const json& attributes) {
  const auto own =
      answers_by_user_.empty() ? answers_by_user_.end() : answers_by_user_.find(std::string{user});
  if (own == answers_by_user_.end()) {
    return;
  }
  for (const auto& [column, cell] : attributes.get_ref<const json::object_t&>()) {
    auto& by_target = agreements_[column];
    for (const auto& [about, answer] : own->second) {
      by_target[about].add(*about.first, cell.get_ref<const std::string&>(), answer);
    }
  }
}

std::optional<answer_leaks::leak> answer_leaks::leak_in(const std::string& column) const {
  std::optional<leak> suspected;
  if (const auto named = question_by_name_.find(datasets::column_key(column));
      named != question_by_name_.end()) {
    suspected = {named->second};
  }
  if (const auto found = agreements_.find(column); found != agreements_.end()) {
    for (const auto& [about, counts] : found->second) {
      if (counts.is_copy()) {
        return leak{about.first->id, true};
      }
      suspected = counts.is_recoding() ? leak{about.first->id} : suspected;
    }
  }
  return suspected;
}

void answer_leaks::agreement::add(const question& asked, const std::string& cell, const json& answer) {
  // Most pairs show early that they are unrelated, and a wide file has very many.
  if (people >= recoding_people_min && 2 * equal < people && !is_one_to_one) {
    return;
  }
  ++people;
  if (states_answer(asked, cell, answer)) {
    ++equal;
    equal_answers.insert(answer);
  }
  if (is_one_to_one) {
    answer_by_cell.try_emplace(cell, answer);
    is_one_to_one = std::ranges::all_of(
        answer_by_cell, [&](const auto& each) { return (each.first == cell) == (each.second == answer); });
  }
}

bool answer_leaks::agreement::is_copy() const {
  return people >= copy_people_min && 10 * equal >= 9 * people && equal_answers.size() > 1;
}

bool answer_leaks::agreement::is_recoding() const {
  const auto kinds = answer_by_cell.size();
  const bool are_codes = std::ranges::all_of(
      answer_by_cell, [](const auto& each) { return datasets::parse_number(each.first).has_value(); });
  return is_one_to_one && people >= recoding_people_min && 2 * kinds <= people &&
         kinds >= (are_codes ? 2 : recoded_words_min);
}

}  // namespace understudy::panel
