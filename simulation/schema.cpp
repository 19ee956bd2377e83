#include "simulation/schema.hpp"

// Otherwise the library aborts on a malformed schema, and a served character's clients send their own.
#define VALIJSON_USE_EXCEPTIONS 1

#include <fmt/format.h>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "core/json.hpp"
#include "core/text.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::simulation {

using valijson::adapters::NlohmannJsonAdapter;

reply_schema::reply_schema(const json& schema)
    : text_{to_text(schema)}, parsed_{std::make_shared<valijson::Schema>()} {
  const nlohmann::json document = schema;
  valijson::SchemaParser{}.populateSchema(NlohmannJsonAdapter{document}, *parsed_);
}

expected<json, std::string> reply_schema::read(std::string_view reply) const {
  auto value = object_within(reply);
  if (!value) {
    return unexpected{std::string{"It is not a JSON object."}};
  }
  const nlohmann::json document = *value;
  valijson::ValidationResults results;
  if (valijson::Validator{}.validate(*parsed_, NlohmannJsonAdapter{document}, &results)) {
    return std::move(*value);
  }
  const auto& first = *results.begin();
  return unexpected{fmt::format("At {}: {}", join(first.context, ""), first.description)};
}

json closed_object(const json& properties) {
  return {{"type", "object"},
          {"required", names_in(properties)},
          {"additionalProperties", false},
          {"properties", properties}};
}

json list_of(json element) {
  return {{"type", "array"}, {"items", std::move(element)}};
}

bool has_free_text(std::string_view schema) {
  return contains(schema, R"({"type":"string"})");
}

std::string outline_of(const json& schema) {
  const auto type = text_at(schema, "type");
  if (type == "object") {
    std::vector<std::string> members;
    for (const auto& [name, property] : member(schema, "properties").items()) {
      members.push_back(fmt::format("{}: {}", to_text(name), outline_of(property)));
    }
    return '{' + join(members, ", ") + '}';
  }
  if (type == "array") {
    return '[' + outline_of(member(schema, "items")) + ']';
  }
  return type == "string" ? R"("...")" : "...";
}

json example_of(const json& schema, std::string_view placeholder) {
  if (schema.contains("enum")) {
    return first_of(schema.at("enum"));
  }
  const auto type = text_at(schema, "type");
  if (type == "object") {
    auto object = json::object();
    for (const auto& property : member(schema, "properties").items()) {
      object[property.key()] = example_of(property.value(), placeholder);
    }
    return object;
  }
  if (type == "array") {
    const std::size_t count =
        std::max<std::int64_t>(count_at(schema, "minItems").value_or(1), std::ssize(placeholder) / 500);
    auto list = json::array();
    while (list.size() < count) {
      list.push_back(
          example_of(member(schema, "items"),
                     fmt::format("{} {}", list.size(), placeholder.substr(0, placeholder.size() / count))));
    }
    return list;
  }
  if (type == "string") {
    return placeholder.substr(0, count_at(schema, "maxLength").value_or(placeholder.size()));
  }
  return type == "boolean" ? json(true) : schema.value("minimum", json(0));
}

}  // namespace understudy::simulation
