#include "api/studies.hpp"

#include <algorithm>

namespace understudy::api {
namespace {

json closed_table(json properties) {
  return {{"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", false}};
}

json table_of_texts() {
  return {{"type", "object"}, {"additionalProperties", {{"type", "string"}}}};
}

json properties_of(const setting_declarations& settings) {
  auto properties = json::object();
  for (const auto& setting : settings) {
    auto schema = setting.schema;
    if (!setting.members.empty()) {
      auto& table = text_at(schema, "type") == "array" ? schema["items"] : schema;
      table = closed_table(properties_of(setting.members));
    }
    schema["description"] = setting.help;
    if (!setting.default_value.is_null()) {
      schema["default"] = setting.default_value;
    }
    properties[setting.name] = std::move(schema);
  }
  return properties;
}

}  // namespace

setting_declarations study_description::all_settings() const {
  auto all = settings;
  for (const auto& variant : variants) {
    for (const auto& setting : variant.settings) {
      if (std::ranges::count(all, setting.name, &setting_declaration::name) == 0) {
        all.push_back(setting);
      }
    }
  }
  return all;
}

const study_description* study_list::find(std::string_view name) const {
  const auto study = std::ranges::find(studies, name, &study_description::name);
  return study == studies.end() ? nullptr : &*study;
}

json experiment_schema(const study_list& list, const study_description& study) {
  auto forms = study.variants;
  forms.push_back(study);
  json data{{"columns", table_of_texts()}};
  auto roles = json::object();
  for (const auto& form : forms) {
    for (const auto& file : form.data) {
      data[file.name] = {{"type", "string"}};
    }
    for (const auto& role : form.roles) {
      roles[role.name] = closed_table(properties_of(list.role_settings));
    }
  }

  data["sets"] = {{"type", "object"}, {"additionalProperties", closed_table(data)}};

  auto settings = study.all_settings();
  auto properties = properties_of(list.shared_settings);
  properties["study"]["enum"] = json::array({study.name});
  properties[study.name] = closed_table(properties_of(settings));
  std::erase_if(settings, [](const auto& setting) { return !setting.top_level; });
  properties.update(properties_of(settings));
  properties.update({{"data", closed_table(std::move(data))},
                     {"roles", closed_table(std::move(roles))},
                     {"prompts", table_of_texts()},
                     {"sweep", {{"type", "object"}}}});

  json schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
              {"title", "An experiment of Understudy's " + study.name + " study"}};
  schema.update(closed_table(std::move(properties)));
  schema["required"] = json::array({"study"});
  return schema;
}

}  // namespace understudy::api
