#include "report/page.hpp"

#include "core/json.hpp"
#include "core/money.hpp"
#include "core/text_template.hpp"
#include "report/estimates.hpp"
#include "report/figures.hpp"
#include "report/lineage_view.hpp"
#include "report/resources.hpp"
#include "report/study_report.hpp"
#include "report/table.hpp"
#include "report/toml_text.hpp"

namespace understudy::report {
namespace {

/// Longer cells are prose, and wrap.
constexpr std::size_t unwrapped_cell_bytes_max = 40;

json values_of(const section& shown) {
  const auto& table = shown.table;
  if (table.rows.empty()) {
    return nullptr;
  }
  json values{{"subject", table.subject},
              {"explanation", shown.explanation},
              {"note", table.note},
              {"headings", table.rows.front()},
              {"figures", shown.figures}};
  for (auto row = table.rows.begin() + 1; row != table.rows.end(); ++row) {
    auto cells = json::array();
    for (const auto& cell : *row) {
      cells.push_back({{"text", cell}, {"wraps", cell.size() > unwrapped_cell_bytes_max}});
    }
    values["lines"].push_back({{"cells", std::move(cells)}});
  }
  return values;
}

json what_repeats_it(const json& summary) {
  auto experiment = summary.at("experiment");
  const auto prompts = named_values(experiment.at("prompts"));
  for (const auto& prompt : experiment.at("prompts").items()) {
    prompt.value() = prompt.key() + ".mustache";
  }
  if (const auto& budget = summary.at("cost").at("budget_usd"); !budget.is_null()) {
    experiment["budget_usd"] = budget;
  }
  auto digests = summary.at("sha256");
  digests.update(summary.at("model_digests"));
  return {{"toml", as_toml(experiment)}, {"prompts", prompts}, {"digests", named_values(digests)}};
}

}  // namespace

std::string render_page(const json& summary, const study_report& study, const json& samples) {
  static const text_template page{resources().at("page.mustache"), text_template::escaping::html};

  const auto& run = summary.at("run");
  const double unconfirmed = run.at("unconfirmed_usd");
  json values{{"run", run},
              {"date", text_at(run, "created").substr(0, 10)},
              {"unfinished", run.at("state") != "done"},
              {"has_failures", !summary.at("failures").empty()},
              {"key", key_to_marks(summary)},
              {"interval_name", interval_name(summary)},
              {"courses", lineage_views(summary)},
              {"samples", samples},
              {"has_samples", !samples.empty()},
              {"breakdown_figure", breakdown_figure(summary)},
              {"costs", values_of({table_of_costs(summary)})},
              {"cost_figure", cost_figure(summary)},
              {"spent", format_usd(run.at("spent_usd"))},
              {"unconfirmed", unconfirmed > 0 ? format_usd(unconfirmed) : ""},
              {"repeat", what_repeats_it(summary)}};
  for (const auto* name : {"finding", "warnings", "caveat", "failures", "notes", "version"}) {
    values[name] = summary.at(name);
  }
  for (const auto& each : sections_of(summary, study)) {
    values["sections"].push_back(values_of(each));
  }
  return page.render(values);
}

}  // namespace understudy::report
