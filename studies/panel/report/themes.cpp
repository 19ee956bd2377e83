#include "studies/panel/report/themes.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <ranges>

namespace understudy::panel {

void theme_counts::add(const coded_row& row, double weight) {
  auto& answers = coded_[{row.question_id, row.concept_id}];
  answers.base.add(0, weight);
  for (const auto& name : row.themes) {
    auto& mentioned = answers.by_theme[name];
    mentioned.weight += weight;
    if (mentioned.count++ < quotes_max) {
      mentioned.quotes.push_back(quote_of(row.user, row.text));
    }
  }
}

std::vector<theme_summary> theme_counts::summarise(const question_summary& summary, double level) const {
  std::vector<theme_summary> themes;
  for (const auto& result : summary.results) {
    const auto answers = coded_.find({summary.question.id, result.concept_id});
    if (answers == coded_.end()) {
      continue;
    }
    const auto& [base, by_theme] = answers->second;
    std::multimap<double, theme_summary, std::greater<>> by_share;
    for (const auto& [name, meaning] : codebooks_.at(summary.question.id)) {
      const auto mentioned = by_theme.contains(name) ? by_theme.at(name) : mentions{};
      const auto share = mentioned.weight / base.total_weight();
      by_share.emplace(share, theme_summary{result.concept_id, name, meaning, mentioned.count, base.count(),
                                            report::share_estimate::of(share, base.effective_count(), level),
                                            mentioned.quotes});
    }
    std::ranges::move(by_share | std::views::values, std::back_inserter(themes));
  }
  return themes;
}

}  // namespace understudy::panel
