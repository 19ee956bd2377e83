#include "report/conditions.hpp"

#include <algorithm>

#include "core/json.hpp"

namespace understudy::report {

std::string label_of(const json& fields) {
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

}  // namespace understudy::report
