#include "daemon/runs/people_filter.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/survey/respondents.hpp"

namespace understudy::daemon {

people_filter::people_filter(const run_view& run, const std::string& text) : run_{run} {
  constexpr std::size_t conditions_max = 8;
  for (const auto& part : split_trimmed(valid_utf8(text), ',')) {
    const auto sign = part.find_first_of("=<>");
    if (sign == std::string::npos || conditions_.size() == conditions_max ||
        (part[sign] != '=' && !datasets::parse_amount(trim(part.substr(sign + 1))))) {
      throw input_error{"Write up to {} conditions on the people's columns, as in: town = York, age < 30",
                        conditions_max};
    }
    conditions_.push_back({trimmed(part.substr(0, sign)), part[sign], trimmed(part.substr(sign + 1))});
  }
}

std::optional<json> people_filter::columns_if_selected(const std::string& user) const {
  const auto stored = run_.journal().input(run_.record().id, survey::input_name_of(user));
  auto columns = json::object();
  if (stored.is_object()) {
    const auto person = stored.get<survey::respondent>();
    columns = person.attributes;
    columns.update(person.hidden);
  }
  const bool is_selected =
      std::ranges::all_of(conditions_, [&](const auto& each) { return each.holds_for(columns); });
  return is_selected ? std::optional{std::move(columns)} : std::nullopt;
}

bool people_filter::condition::holds_for(const json& columns) const {
  const auto names = names_in(columns);
  const auto name = std::ranges::find(names, datasets::column_key(column), datasets::column_key);
  if (name == names.end()) {
    return false;
  }
  const auto cell = to_display_string(columns.at(*name));
  if (comparison == '=') {
    return datasets::folded(cell) == datasets::folded(value);
  }
  const auto number = datasets::parse_amount(cell);
  return number && (comparison == '<' ? number < datasets::parse_amount(value)
                                      : number > datasets::parse_amount(value));
}

}  // namespace understudy::daemon
