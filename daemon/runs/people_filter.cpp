#include "daemon/runs/people_filter.hpp"

#include <re2/re2.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/survey/respondents.hpp"

namespace understudy::daemon {

people_filter::people_filter(const run_view& run, const std::string& text) : run_{run} {
  constexpr std::size_t conditions_max = 8;
  for (const auto& part : split_trimmed(valid_utf8(text), ',')) {
    static const RE2 form{R"((.*?)\s*(<=|>=|!=|=|<|>)\s*(.*))"};
    auto& added = conditions_.emplace_back();
    if (!RE2::FullMatch(part, form, &added.column, &added.comparison, &added.value) ||
        conditions_.size() > conditions_max ||
        (added.comparison.find_first_of("<>") == 0 && !datasets::parse_amount(added.value))) {
      throw input_error{
          "Write up to {} conditions, as in: town = York, age < 30. Use = or != for any value, and <, <=, > "
          "or >= for a number.",
          conditions_max};
    }
  }
}

std::optional<json> people_filter::columns_if_selected(const std::string& user) {
  const auto stored = run_.journal().input(run_.record().id, survey::input_name_of(user));
  auto columns = json::object();
  if (stored.is_object()) {
    const auto person = stored.get<survey::respondent>();
    columns = person.attributes;
    columns.update(person.hidden);
  }
  column_names_ = names_in(columns);
  bool is_selected = true;
  for (auto& each : conditions_) {
    is_selected &= each.holds_for(columns);
  }
  return is_selected ? std::optional{std::move(columns)} : std::nullopt;
}

void people_filter::require_columns_met() const {
  for (const auto& each : conditions_) {
    if (!each.has_met_column && !column_names_.empty()) {
      throw input_error{"The people have no column \"{}\". {}", printable(each.column),
                        suggest(each.column, column_names_)};
    }
  }
}

bool people_filter::condition::holds_for(const json& columns) {
  const auto names = names_in(columns);
  const auto name = std::ranges::find(names, datasets::column_key(column), datasets::column_key);
  if (name == names.end()) {
    return false;
  }
  has_met_column = true;
  const auto cell = to_display_string(columns.at(*name));
  if (comparison == "=" || comparison == "!=") {
    return (datasets::folded(cell) == datasets::folded(value)) == (comparison == "=");
  }
  const auto number = datasets::parse_amount(cell);
  const auto limit = datasets::parse_amount(value);
  return number &&
         (number == limit ? comparison.ends_with('=') : (number < limit) == comparison.starts_with('<'));
}

}  // namespace understudy::daemon
