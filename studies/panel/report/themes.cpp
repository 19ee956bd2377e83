#include "studies/panel/report/themes.hpp"

namespace understudy::report::panel {

void theme_counts::add(const json& row, double weight) {
  if (row.contains("codebook")) {
    codebooks_[row.at("question")] = row.at("codebook");
    return;
  }
  auto& own = coded_[{row.at("question"), text_at(row, "concept")}];
  own.base.add(0, weight);
  for (const std::string theme : row.at("themes")) {
    auto& seen = own.by_theme[theme];
    seen.weight += weight;
    if (seen.count++ < quotes_max) {
      seen.quotes.push_back(quote_of(row));
    }
  }
}

json theme_counts::document(const std::string& question_id, const json& results, double level) const {
  auto all = json::array();
  for (const auto& about : results) {
    const auto found = coded_.find({question_id, text_at(about, "concept")});
    if (found == coded_.end()) {
      continue;
    }
    const auto& [base, by_theme] = found->second;
    std::multimap<double, json, std::greater<>> by_share;
    for (const auto& theme : codebooks_.at(question_id)) {
      const auto name = text_at(theme, "name");
      const auto seen = by_theme.contains(name) ? by_theme.at(name) : mentions{};
      const auto share = seen.weight / base.total_weight();
      json entry{{"concept", about.at("concept")},
                 {"theme", name},
                 {"meaning", theme.at("meaning")},
                 {"count", seen.count},
                 {"n", base.count()}};
      entry.update(describe_share(share, base.effective_count(), level));
      entry["quotes"] = seen.quotes;
      by_share.emplace(share, std::move(entry));
    }
    for (auto& [share, entry] : by_share) {
      all.push_back(std::move(entry));
    }
  }
  return all;
}

}  // namespace understudy::report::panel
