#include "report/study_report.hpp"

#include "report/condition_pairs.hpp"
#include "report/figures.hpp"
#include "report/glossary.hpp"

namespace understudy::report {

std::vector<section> sections_of(const run_summary& summary, const study_report& study) {
  std::vector<section> sections;
  for (const auto& table : result_tables(summary)) {
    const auto entry = study.glossary.find(table.subject);
    sections.push_back(
        {table, figures_for(summary, table.subject),
         std::string{entry == study.glossary.end() ? explanation_of(table.subject) : entry->second}});
  }
  sections.push_back({.table = table_of_comparisons(summary), .is_titled = true});
  for (const auto* part : {summary.evolution.get(), summary.study.get()}) {
    if (part != nullptr) {
      part->add_sections(summary, sections);
    }
  }
  std::erase_if(sections, [](const section& entry) { return entry.table.rows.empty(); });
  for (auto& entry : sections) {
    std::erase(entry.figures, "");
  }
  return sections;
}

}  // namespace understudy::report
