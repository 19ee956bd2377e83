#include "simulation/survey/off_route.hpp"

#include <algorithm>
#include <map>

#include "simulation/survey/routing.hpp"

namespace understudy::survey {
namespace {

/// One person's answers.
class known_answers {
public:
  known_answers(std::span<const json> entries, const std::vector<question>& questions)
      : questions_{questions} {
    for (const auto& entry : entries) {
      answers_[{entry.at(1), entry.at(2)}] = &entry.at(3);
    }
    for (const auto& questions_on_page : pages_of(questions, timing::before)) {
      for (const auto* each : is_screened_out_ ? page{} : questions_on_page) {
        reached_.push_back(each);
      }
      is_screened_out_ |= std::ranges::any_of(questions_on_page, [&](const question* each) {
        return each->screen_out && passes(*each, *each->screen_out, nullptr) == true;
      });
    }
  }

  bool rules_out(const question& asked, const json& concept_id) const {
    const auto fails = [&](const condition& each) {
      return each.subject.from == reference::source::answer &&
             passes(*find_question(questions_, each.subject.name), each.test, concept_id) == false;
    };
    return (is_screened_out_ && std::ranges::count(reached_, &asked) == 0) ||
           (!asked.when.empty() && std::ranges::all_of(asked.when, [&](const auto& conditions) {
             return std::ranges::any_of(conditions, fails);
           }));
  }

private:
  /// Nothing if the person has no such answer.
  std::optional<bool> passes(const question& subject, const value_test& test, const json& concept_id) const {
    const auto entry = answers_.find({subject.is_per_concept() ? concept_id : json(), subject.id});
    if (entry == answers_.end()) {
      return std::nullopt;
    }
    response row{subject.id, *entry->second};
    if (row.answer.is_number()) {
      row.value = row.answer;
    }
    return test.passes(tested_values(subject, row));
  }

  const std::vector<question>& questions_;
  /// By concept and question.
  std::map<std::pair<json, std::string>, const json*> answers_;
  bool is_screened_out_ = false;
  /// The questions before the concepts, up to where the person was screened out.
  page reached_;
};

}  // namespace

std::size_t remove_off_route_answers(json& entries, const std::vector<question>& questions) {
  if (std::ranges::none_of(questions,
                           [](const question& each) { return each.screen_out || !each.when.empty(); })) {
    return 0;
  }
  auto& all = entries.get_ref<json::array_t&>();
  json::array_t kept;
  for (auto first = all.begin(); first != all.end();) {
    const auto last =
        std::find_if(first, all.end(), [&](const json& entry) { return entry.at(0) != first->at(0); });
    const bool is_anonymous = to_display_string(first->at(0)).empty();
    const known_answers known{is_anonymous ? std::span<const json>{} : std::span<const json>{first, last},
                              questions};
    std::copy_if(first, last, std::back_inserter(kept), [&](const json& entry) {
      return !known.rules_out(*find_question(questions, to_display_string(entry.at(2))), entry.at(1));
    });
    first = last;
  }
  const auto removed = all.size() - kept.size();
  all = std::move(kept);
  return removed;
}

}  // namespace understudy::survey
