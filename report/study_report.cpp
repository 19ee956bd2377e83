#include "report/study_report.hpp"

#include "core/json.hpp"
#include "report/figures.hpp"
#include "report/glossary.hpp"

namespace understudy::report {

std::vector<section> sections_of(const json& summary, const study_report& study) {
  std::vector<section> all{{table_of_courses(summary)}};
  for (const auto& table : result_tables(summary)) {
    all.push_back({table, figures_for(summary, table.subject), std::string{explanation_of(table.subject)}});
  }
  if (study.sections != nullptr) {
    all = study.sections(summary, std::move(all));
  }
  std::erase_if(all, [](const section& each) { return each.table.rows.empty(); });
  for (auto& each : all) {
    std::erase(each.figures, "");
  }
  return all;
}

}  // namespace understudy::report
