#include "simulation/survey/logic_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/survey/questionnaire.hpp"
#include "simulation/survey/sample_builder.hpp"

namespace understudy::survey {

logic_columns::logic_columns(const std::vector<question>& questions) : questions_{questions} {
  for (const auto& question : questions) {
    for (const auto& conditions : question.when) {
      std::ranges::copy_if(conditions, std::back_inserter(unmatched_), [](const condition& each) {
        return each.subject.from == reference::source::person;
      });
    }
  }
  for (const auto& [subject, test, key] : std::exchange(unmatched_, {})) {
    if (test.values.empty()) {
      unmatched_.push_back({subject, test, key});
    }
    for (const auto& value : test.values) {
      unmatched_.push_back({subject, {{value}}, key});
    }
  }
}

void logic_columns::observe(const json& attributes) {
  std::erase_if(unmatched_, [&](const condition& each) {
    const auto cell = cell_at(attributes, each.subject.name);
    return each.test.passes({&cell, 1});
  });
}

std::set<std::string> logic_columns::finalise(const std::vector<std::string>& columns,
                                              const std::set<std::string>& hidden) const {
  auto names = columns;
  std::ranges::transform(questions_, std::back_inserter(names), &question::id);
  std::set<std::string> used;
  for (const auto& question : questions_) {
    for (const auto& [subject, key] : references_of(question)) {
      if (subject.from != reference::source::person) {
        continue;
      }
      const auto column =
          std::ranges::find(columns, datasets::column_key(subject.name), datasets::column_key);
      if (column == columns.end()) {
        throw setting_error{key, fmt::format("{} refers to \"{}\", which is no question and no column of the "
                                             "people. {}",
                                             key, subject.name, suggest(subject.name, names))};
      }
      if (hidden.contains(*column) && std::ranges::count(question.piped_references, subject) > 0) {
        throw setting_error{key, fmt::format("{} would tell the model the column {}, which is withheld from "
                                             "it. Remove the tag, or list the column under panel.show.",
                                             key, *column)};
      }
      used.insert(*column);
    }
  }
  if (!unmatched_.empty()) {
    const auto& [subject, test, key] = unmatched_.front();
    throw setting_error{key, fmt::format("{} tests whether {} {}, but nobody's is. Write it as the "
                                         "people's file or the quota does.",
                                         key, subject.name, test.describe())};
  }
  return used;
}

}  // namespace understudy::survey
