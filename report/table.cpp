#include "report/table.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/json.hpp"
#include "core/money.hpp"
#include "core/text.hpp"
#include "report/comparison.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"

namespace understudy::report {
namespace {

using cells = std::vector<std::pair<std::string, std::string>>;

/// Adds a condition's row: its fields, and then these cells under their headings.
void add_row(result_table& table, const json& condition, const cells& figures) {
  std::vector<std::string> headings;
  std::vector<std::string> row;
  const auto fields = fields_of(condition);
  for (const auto& [name, value] : fields.items()) {
    headings.push_back(name);
    row.push_back(to_display_string(value));
  }
  for (const auto& [heading, cell] : figures) {
    headings.push_back(heading);
    row.push_back(cell);
  }
  if (table.rows.empty()) {
    table.rows.push_back(std::move(headings));
  }
  table.rows.push_back(std::move(row));
}

std::string yardstick_in_words(const json& figures) {
  if (figures.contains("chance")) {
    return fmt::format("By chance it would be {}.", format_score(figures.at("chance")));
  }
  if (figures.contains("mean")) {
    return fmt::format("Other people's texts score {}; the farthest {} and the closest {}.",
                       format_score(figures.at("mean")), format_score(figures.at("min")),
                       format_score(figures.at("max")));
  }
  return "";
}

std::string mark_of(const json& test) {
  constexpr std::array marks{" †", "", " *"};
  return marks.at(static_cast<std::size_t>(outcome_of(test)));
}

std::string p_in_words(const json& test) {
  return member(test, "n") > 0 ? fmt::format("{:.2g}", p_value_in(test)) : "-";
}

/// The first test along that swept setting, or with "" against the control; or null.
const json* first_test(const json& summary, std::string_view swept) {
  const auto& tests = summary.at("tests");
  const auto found = std::ranges::find(tests, swept, [](const json& test) { return text_at(test, "swept"); });
  return found == tests.end() ? nullptr : &*found;
}

result_table table_of_scores(const json& summary, const std::string& metric, bool with_counts) {
  result_table table{metric, {}, yardstick_in_words(member(summary.at("yardsticks"), metric))};
  table.note = is_listed(summary, "lower_is_better", metric) ? "Lower is better." : table.note;
  for (const auto& condition : summary.at("conditions")) {
    const auto& score = condition.at("scores").at(metric);
    const auto& test = test_of(summary, condition, metric);
    cells figures{{metric, format_score(score.at("mean")) + mark_of(test)},
                  {interval_name(summary), format_interval(shown_interval(score))}};
    if (first_test(summary, "") != nullptr) {
      figures.emplace_back("p", p_in_words(test));
    }
    for (const std::string setting : summary.at("swept")) {
      const auto& along = test_of(summary, condition, metric, setting);
      figures.emplace_back(fmt::format("p ({})", setting), p_in_words(along) + mark_of(along));
    }
    figures.emplace_back("n", to_text(score.at("n")));
    if (with_counts) {
      for (const auto& [field, sum] : member(condition, "tallies").items()) {
        figures.emplace_back(field, to_text(sum));
      }
      figures.insert(figures.end(), {{"cut off", to_text(condition.at("cut_off"))},
                                     {"failed", to_text(condition.at("failed"))}});
    }
    add_row(table, condition, figures);
  }
  return table;
}

result_table table_of_labels(const json& summary, const std::string& field) {
  result_table table{field};
  std::size_t most_people = 0;
  for (const auto& condition : summary.at("conditions")) {
    const auto& found = condition.at("labels").at(field);
    cells figures;
    std::string real;
    std::size_t people = 0;
    for (const auto& [label, count] : found.at("counts").items()) {
      figures.emplace_back(label, to_text(count));
      real += fmt::format("{}{} {}", real.empty() ? "" : ", ",
                          to_text(found.at("reference_counts").at(label)), label);
      people += count.get<std::size_t>();
    }
    figures.emplace_back("KL from real",
                         found.at("kl").is_null() && people > 0 ? "infinite" : format_score(found.at("kl")));
    add_row(table, condition, figures);
    if (people > most_people) {
      most_people = people;
      table.note = fmt::format("The real texts are {}.", real);
    }
  }
  return table;
}

}  // namespace

std::vector<result_table> result_tables(const json& summary) {
  const auto& first = first_of(summary.at("conditions"));
  std::vector<result_table> tables;
  for (const auto& metric : member(first, "scores").items()) {
    tables.push_back(table_of_scores(summary, metric.key(), tables.empty()));
  }
  for (const auto& field : member(first, "labels").items()) {
    tables.push_back(table_of_labels(summary, field.key()));
  }
  return tables;
}

result_table table_of_costs(const json& summary) {
  result_table table{"cost"};
  const auto& conditions = summary.at("conditions");
  const bool shares =
      std::ranges::any_of(conditions, [](const json& each) { return each.at("shared_cost_usd") > 0; });
  for (const auto& condition : conditions) {
    cells figures{{"tokens", to_text(condition.at("tokens"))},
                  {"cost", format_usd(condition.at("cost_usd"))}};
    if (shares) {
      figures.emplace_back("of that, shared", format_usd(condition.at("shared_cost_usd")));
    }
    add_row(table, condition, figures);
  }
  return table;
}

result_table table_of_courses(const json& summary) {
  result_table table{"evolution"};
  for (const auto& course : member(summary, "evolution")) {
    const auto& [best, curve, fates] = std::tie(course.at("best"), course.at("curve"), course.at("fates"));
    if (member(best, "score").is_null()) {
      continue;
    }
    const auto candidates =
        std::accumulate(fates.begin(), fates.end(), 0, [](int sum, int count) { return sum + count; });
    add_row(table, course.at("course"),
            {{"generations", to_text(course.at("generations"))},
             {"candidates", std::to_string(candidates)},
             {"kept", to_text(fates.at("kept"))},
             {"calls", to_text(curve.back().at("calls"))},
             {"first", format_score(course.at("ancestry").at(0).at("score"))},
             {"best", fmt::format("{} ({})", format_score(best.at("score")), text_at(best, "id"))}});
    table.note = fmt::format("First and best are {} as selection measured it.", text_at(course, "metric"));
  }
  return table;
}

std::string key_to_marks(const json& summary) {
  std::vector<std::string> controls;
  if (const auto* test = first_test(summary, "")) {
    auto control = test->at("against");
    for (const auto& [field, value] : test->at("condition").items()) {
      if (member(control, field) == value) {
        control.erase(field);
      }
    }
    controls.push_back(label_of(control));
  }
  for (const std::string setting : summary.at("swept")) {
    if (const auto* test = first_test(summary, setting)) {
      controls.push_back(
          fmt::format("{} in p ({})", to_display_string(test->at("against").at(setting)), setting));
    }
  }
  return controls.empty() ? ""
                          : fmt::format(
                                "p is for a two-sided paired test against {}, with Holm's correction: * "
                                "above it and † below it at p < {}.",
                                join(controls, ", and against "), to_text(summary.at("significance")));
}

}  // namespace understudy::report
