#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/money.hpp"
#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"

namespace understudy::report {
namespace {

std::string yardstick_note(const yardstick& figures) {
  if (figures.chance) {
    return fmt::format("By chance it would be {}.", format_score(figures.chance));
  }
  if (figures.mean) {
    return fmt::format("Other people's texts score {}; the farthest {} and the closest {}.",
                       format_score(figures.mean), format_score(figures.min), format_score(figures.max));
  }
  return "";
}

/// The first test along the swept setting or, without one, against the control; or null.
const paired_test* first_test(const run_summary& summary, const std::optional<std::string>& setting) {
  const auto test = std::ranges::find(summary.tests, setting, &paired_test::swept);
  return test == summary.tests.end() ? nullptr : &*test;
}

std::string marked_mean(const run_summary& summary, const json& fields, const std::string& metric) {
  return format_score(summary.find_condition(fields)->score(metric).mean) +
         mark_of(summary.find_test(fields, metric));
}

result_table table_of_scores(const run_summary& summary, const std::string& metric, bool with_counts) {
  result_table table{
      metric,
      {},
      summary.is_lower_better(metric) ? "Lower is better." : yardstick_note(summary.yardstick_for(metric))};
  for (const auto& condition : summary.conditions) {
    const auto& score = condition.score(metric);
    const auto* test = summary.find_test(condition.fields, metric);
    headed_cells cells;
    for (const auto& [name, figures] : summary.data_sets) {
      cells.emplace_back(name, marked_mean(*figures, condition.fields, metric));
    }
    cells.emplace_back(pooled_heading(summary, metric), marked_mean(summary, condition.fields, metric));
    cells.emplace_back(summary.interval_name(), format_interval(score.bounds.shown()));
    if (first_test(summary, std::nullopt) != nullptr) {
      cells.emplace_back("p", p_cell(test));
    }
    for (const auto& setting : summary.swept) {
      const auto* swept_test = summary.find_test(condition.fields, metric, setting);
      cells.emplace_back(fmt::format("p ({})", setting), p_cell(swept_test).append(mark_of(swept_test)));
    }
    cells.emplace_back("n", std::to_string(score.n));
    if (with_counts) {
      for (const auto& [field, sum] : condition.tallies) {
        cells.emplace_back(field, std::to_string(sum));
      }
      cells.emplace_back("cut off", std::to_string(condition.cut_off));
      cells.emplace_back("failed", std::to_string(condition.failed));
    }
    add_row(table, condition.fields, cells);
  }
  return table;
}

result_table table_of_labels(const run_summary& summary, const std::string& field) {
  result_table table{field};
  std::size_t most_people = 0;
  for (const auto& condition : summary.conditions) {
    const auto& labels = condition.labels.at(field);
    headed_cells cells;
    std::string real;
    std::size_t people = 0;
    for (const auto& [label, count] : labels.simulated) {
      cells.emplace_back(label, std::to_string(count));
      real += fmt::format("{}{} {}", real.empty() ? "" : ", ", labels.real.at(label), label);
      people += count;
    }
    cells.emplace_back("KL from real",
                       !labels.kl_divergence && people > 0 ? "infinite" : format_score(labels.kl_divergence));
    add_row(table, condition.fields, cells);
    if (people > most_people) {
      most_people = people;
      table.note = fmt::format("The real texts are {}.", real);
    }
  }
  return table;
}

}  // namespace

std::string mark_of(const paired_test* test) {
  constexpr std::array marks{" †", "", " *"};
  return test == nullptr ? "" : marks.at(static_cast<std::size_t>(test->outcome()));
}

std::string p_cell(const paired_test* test) {
  return test != nullptr && test->difference.n > 0 ? fmt::format("{:.2g}", test->p.two_sided.holm) : "-";
}

std::string pooled_heading(const run_summary& summary, const std::string& figure) {
  return summary.data_sets.empty() ? figure : figure + ", pooled";
}

void add_row(result_table& table, const json& fields, const headed_cells& cells) {
  table_row headings;
  table_row row;
  for (const auto& [name, value] : fields.items()) {
    headings.push_back(name);
    row.push_back(to_display_string(value));
  }
  for (const auto& [heading, cell] : cells) {
    headings.push_back(heading);
    row.push_back(cell);
  }
  if (table.rows.empty()) {
    table.rows.push_back(std::move(headings));
  }
  table.rows.push_back(std::move(row));
}

std::vector<result_table> result_tables(const run_summary& summary) {
  std::vector<result_table> tables;
  if (summary.conditions.empty()) {
    return tables;
  }
  const auto& first = summary.conditions.front();
  tables.reserve(first.scores.size() + first.labels.size());
  for (const auto& [metric, score] : first.scores) {
    tables.push_back(table_of_scores(summary, metric, tables.empty()));
  }
  for (const auto& [field, counts] : first.labels) {
    tables.push_back(table_of_labels(summary, field));
  }
  return tables;
}

result_table table_of_costs(const run_summary& summary) {
  result_table table{"cost"};
  const bool has_shared_cost = std::ranges::any_of(
      summary.conditions, [](const auto& condition) { return condition.shared_cost_usd > 0; });
  for (const auto& condition : summary.conditions) {
    headed_cells cells{{"tokens", std::to_string(condition.tokens)},
                       {"cost", format_usd(condition.cost_usd)}};
    if (has_shared_cost) {
      cells.emplace_back("of that, shared", format_usd(condition.shared_cost_usd));
    }
    add_row(table, condition.fields, cells);
  }
  return table;
}

std::string key_to_marks(const run_summary& summary) {
  std::vector<std::string> controls;
  if (const auto* test = first_test(summary, std::nullopt)) {
    auto control = test->against;
    for (const auto& [field, value] : test->condition.items()) {
      if (member(control, field) == value) {
        control.erase(field);
      }
    }
    controls.push_back(label_of(control));
  }
  for (const auto& setting : summary.swept) {
    if (const auto* test = first_test(summary, setting)) {
      controls.push_back(fmt::format("{} in p ({})", to_display_string(test->against.at(setting)), setting));
    }
  }
  return controls.empty() ? ""
                          : fmt::format(
                                "p is for a two-sided paired test against {}, with Holm's correction: * "
                                "above it and † below it at p < {}.",
                                join(controls, ", and against "), to_text(summary.significance));
}

}  // namespace understudy::report
