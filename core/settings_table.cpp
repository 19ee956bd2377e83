#include "core/settings_table.hpp"

namespace understudy::setting {

bool read_flag(const settings_reader& values, const setting_declaration& row) {
  return values.flag(row.name).value();
}

std::int64_t read_integer(const settings_reader& values, const setting_declaration& row) {
  return values.integer(row.name, row.schema.at("minimum"), row.schema.at("maximum")).value();
}

double read_number(const settings_reader& values, const setting_declaration& row) {
  return values.number(row.name, row.schema.at("minimum"), row.schema.at("maximum")).value();
}

std::string read_text(const settings_reader& values, const setting_declaration& row) {
  const auto& allowed = member(row.schema, "enum");
  return (allowed.is_null() ? values.text(row.name) : values.choice(row.name, allowed)).value();
}

std::vector<std::string> read_texts(const settings_reader& values, const setting_declaration& row) {
  const auto& allowed = member(row.schema.at("items"), "enum");
  return (allowed.is_null() ? values.texts(row.name) : values.choices(row.name, allowed)).value();
}

std::vector<std::string> read_texts_or_none(const settings_reader& values, const setting_declaration& row) {
  return values.raw(row.name) == json::array() ? std::vector<std::string>{} : read_texts(values, row);
}

}  // namespace understudy::setting
