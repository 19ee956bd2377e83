#include "report/page.hpp"

#include "core/json.hpp"
#include "core/money.hpp"
#include "core/text_template.hpp"
#include "report/figures.hpp"
#include "report/outline.hpp"
#include "report/resources.hpp"
#include "report/study_report.hpp"
#include "report/table.hpp"

namespace understudy::report {
namespace {

/// Longer cells are prose, and wrap.
constexpr std::size_t unwrapped_cell_bytes_max = 40;

json values_of(const section& entry) {
  const auto& table = entry.table;
  if (table.rows.empty()) {
    return nullptr;
  }
  json values{{"subject", table.subject},
              {"explanation", entry.explanation},
              {"note", table.note},
              {"headings", table.rows.front()},
              {"figures", entry.figures}};
  for (auto row = table.rows.begin() + 1; row != table.rows.end(); ++row) {
    auto cells = json::array();
    for (const auto& cell : *row) {
      cells.push_back({{"text", cell}, {"wraps", cell.size() > unwrapped_cell_bytes_max}});
    }
    values["lines"].push_back({{"cells", std::move(cells)}});
  }
  return values;
}

}  // namespace

std::string render_page(const run_summary& summary, const study_report& study,
                        const std::vector<sampled_person>& samples, const std::string& experiment_toml) {
  static const text_template page{resources().at("page.mustache"), text_template::escaping::html};
  const auto& run = summary.run;
  const auto on_pilot = run.status.value("pilot_usd", 0.0);
  const double unconfirmed = run.status.at("unconfirmed_usd");
  auto digests = run.file_digests;
  digests.update(run.model_digests);
  json values{{"run", run.status},
              {"date", text_at(run.status, "created").substr(0, 10)},
              {"unfinished", run.status.at("state") != "done"},
              {"finding", summary.finding},
              {"warnings", summary.warnings},
              {"caveat", or_null(run.caveat)},
              {"failures", summary.failures},
              {"has_failures", !summary.failures.empty()},
              {"notes", run.notes},
              {"version", run.version},
              {"key", key_to_marks(summary)},
              {"interval_name", summary.interval_name()},
              {"courses", json::array()},
              {"samples", samples},
              {"has_samples", !samples.empty()},
              {"breakdown_figure", breakdown_figure(summary)},
              {"costs", values_of({table_of_costs(summary)})},
              {"cost_figure", cost_figure(summary)},
              {"spent", format_usd(run.status.at("spent_usd"))},
              {"pilot", on_pilot > 0 ? format_usd(on_pilot) : ""},
              {"has_asked_again", count_at(member(run.status, "calls"), "asked_again") > 0},
              {"unconfirmed", unconfirmed > 0 ? format_usd(unconfirmed) : ""},
              {"repeat",
               {{"toml", experiment_toml},
                {"prompts", named_values(run.experiment.at("prompts"))},
                {"digests", named_values(digests)}}}};
  outline own_layout;
  if (summary.study) {
    summary.study->add_outline(summary, own_layout);
  }
  if (own_layout.headline.empty()) {
    for (const auto& entry : sections_of(summary, study)) {
      values["sections"].push_back(values_of(entry));
    }
  } else {
    values["outline"] = page_values_of(own_layout);
  }
  if (summary.evolution) {
    summary.evolution->add_page_values(values);
  }
  if (summary.study) {
    summary.study->add_page_values(values);
  }
  return page.render(values);
}

}  // namespace understudy::report
