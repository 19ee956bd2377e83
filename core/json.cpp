#include "core/json.hpp"

#include <cmath>

namespace understudy {
namespace {

const json null_value;

}  // namespace

std::string to_text(const json& value, int indent) {
  return value.dump(indent, ' ', false, json::error_handler_t::replace);
}

std::string to_display_string(const json& value) {
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

const json& member(const json& object, std::string_view name) {
  const auto entry = object.find(name);
  return entry == object.end() ? null_value : *entry;
}

std::vector<std::string> names_in(const json& object) {
  std::vector<std::string> names;
  for (const auto& each : object.items()) {
    names.push_back(each.key());
  }
  return names;
}

json named_values(const json& object) {
  auto list = json::array();
  for (const auto& [name, value] : object.items()) {
    auto& entry = list.emplace_back();
    entry["name"] = name;
    entry["value"] = value;
  }
  return list;
}

const json& first_of(const json& array) {
  return array.is_array() && !array.empty() ? array.front() : null_value;
}

std::string text_at(const json& object, std::string_view name) {
  const auto& value = member(object, name);
  return value.is_string() ? value.get<std::string>() : std::string{};
}

std::optional<std::int64_t> count_at(const json& object, std::string_view name) {
  constexpr double largest_exact = 0x1p53;
  const auto& value = member(object, name);
  if (!value.is_number()) {
    return std::nullopt;
  }
  const auto number = value.get<double>();
  if (number < 0 || number > largest_exact || number != std::floor(number)) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(number);
}

}  // namespace understudy
