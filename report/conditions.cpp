#include "report/conditions.hpp"

#include <algorithm>

#include "core/json.hpp"

namespace understudy::report {

json fields_of(const json& condition) {
  auto fields = json::object();
  for (auto field = condition.begin(); field != condition.end() && field.key() != "scores"; ++field) {
    fields[field.key()] = field.value();
  }
  return fields;
}

std::string label_of(const json& condition) {
  const auto fields = fields_of(condition);
  std::string label;
  for (const auto& [name, value] : fields.items()) {
    label += (label.empty() ? "" : ", ") + (value.is_string() ? "" : name + ' ') + to_display_string(value);
  }
  return label;
}

const json& field_in(const json& row, const std::string& name) {
  const auto& swept = member(member(row, "sweep"), name);
  return swept.is_null() ? member(row, name) : swept;
}

bool has_fields(const json& row, const json& fields) {
  return std::ranges::all_of(fields.get_ref<const json::object_t&>(),
                             [&](const auto& field) { return field_in(row, field.first) == field.second; });
}

bool is_listed(const json& document, std::string_view list, std::string_view metric) {
  return std::ranges::any_of(member(document, list),
                             [&](const json& listed) { return to_display_string(listed) == metric; });
}

}  // namespace understudy::report
