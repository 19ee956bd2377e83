#include "simulation/survey/routing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "simulation/survey/sample_builder.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t piped_concept_bytes_max = 200;

}  // namespace

std::vector<std::string> tested_values(const question& question, const response& row) {
  if (row.value) {
    return {fmt::format("{}", question.has_points() ? std::round(*row.value) : *row.value)};
  }
  std::vector<std::string> options(row.answer.begin(), row.answer.end());
  options.resize(question.is(question_type::rank) ? 1 : options.size());
  return options;
}

void routing::turn_to(const stimulus& about) {
  about_ = &about;
  std::erase_if(answers_, [](const auto& entry) { return entry.second.source->is_per_concept(); });
}

std::vector<posed_question> routing::questions_on(const page& questions) const {
  std::vector<posed_question> posed;
  for (const auto* question : has_ended_ ? page{} : questions) {
    const auto all_hold = [&](const std::vector<condition>& conditions) {
      return std::ranges::all_of(conditions, [&](const condition& each) { return holds(each); });
    };
    bool is_asked = question->when.empty() || std::ranges::any_of(question->when, all_hold);
    const auto& [parts, tags] = question->piped;
    auto text = parts.front();
    for (std::size_t index = 0; is_asked && index < tags.size(); ++index) {
      const auto filling = text_of(tags[index]);
      is_asked = filling.has_value();
      text.append(filling.value_or("")).append(parts[index + 1]);
    }
    if (is_asked) {
      posed.push_back({question, std::move(text)});
    }
  }
  return posed;
}

void routing::record(const question& question, response& row) {
  if (question.screen_out && row.has_answer()) {
    row.screened_out = row.placeholder_kind == placeholder::no
                           ? question.screen_out->passes(tested_values(question, row))
                           : row.placeholder_kind == placeholder::cheap;
  }
  has_ended_ |= question.screen_out && (row.screened_out || !row.has_answer());
  if (row.has_answer()) {
    answers_[question.id] = {&question, row};
  }
}

bool routing::holds(const condition& condition) const {
  const auto& [subject, test, key] = condition;
  if (subject.from == reference::source::stimulus) {
    return test.passes({&about_->id, 1});
  }
  if (subject.from == reference::source::person) {
    const auto cell = text_of(subject);
    return columns_.is_null() || (cell && test.passes({&*cell, 1}));
  }
  const auto answer = answers_.find(subject.name);
  if (answer == answers_.end()) {
    return false;
  }
  const auto& [source, row] = answer->second;
  return row.placeholder_kind == placeholder::no ? test.passes(tested_values(*source, row))
                                                 : row.placeholder_kind == placeholder::expensive;
}

std::optional<std::string> routing::text_of(const reference& tag) const {
  if (tag.from == reference::source::answer) {
    const auto answer = answers_.find(tag.name);
    return answer == answers_.end() ? std::nullopt : std::optional{piped_answer(answer->second)};
  }
  const auto& cells = tag.from == reference::source::person ? columns_ : about_->details;
  auto cell = cells.is_null() ? "" : cell_at(cells, tag.name);
  return cell.empty() ? std::nullopt : std::optional{std::move(cell)};
}

// A point is given by its label only if every point has one. A concept is given by its text, since
// respondents never see an id.
std::string routing::piped_answer(const given_answer& answer) const {
  const auto& [source, row] = answer;
  if (row.value) {
    const bool is_labelled = !source->options.empty() && std::ranges::count(source->options, "") == 0;
    return is_labelled ? source->options.at(std::lround(*row.value) - source->lowest())
                       : tested_values(*source, row).front();
  }
  if (row.text || source->is(question_type::sum)) {
    return answer_as_text(*source, row);
  }
  auto options = tested_values(*source, row);
  for (auto& option : options) {
    if (const auto chosen = std::ranges::find(concepts_, option, &stimulus::id);
        source->across_concepts && chosen != concepts_.end()) {
      option = abbreviate(chosen->text, piped_concept_bytes_max);
    }
  }
  return options.empty() ? "none" : join(options, ", ");
}

}  // namespace understudy::survey
