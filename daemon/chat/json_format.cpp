#include "daemon/chat/json_format.hpp"

#include "core/text.hpp"
#include "simulation/ask.hpp"

namespace understudy::daemon {
namespace {

/// Copies a client's schema so that checking a reply against it is sure to end, and soon. References are
/// written out, and what recurs or needs a regular expression is left unchecked.
class schema_inliner {
public:
  explicit schema_inliner(const json& root) : root_{root} {}

  json copy(const json& part, int depth = 0) {
    if (++values_ > values_max || depth > json_depth_max) {
      throw input_error{"With its references written out, it has over {} values or {} levels.", values_max,
                        json_depth_max};
    }
    if (member(part, "$ref").is_string()) {
      return follow(text_at(part, "$ref"), depth);
    }
    if (!part.is_structured()) {
      return part;
    }
    if (part.contains("patternProperties")) {
      throw input_error{"patternProperties is not supported."};
    }
    auto result = part.is_array() ? json::array() : json::object();
    for (const auto& [name, value] : part.items()) {
      const bool is_definitions = &part == &root_ && (name == "$defs" || name == "definitions");
      if (part.is_array()) {
        result.push_back(copy(value, depth + 1));
      } else if (!is_definitions && !(value.is_string() && (name == "pattern" || name == "format"))) {
        result[name] = copy(value, depth + 1);
      }
    }
    return result;
  }

private:
  static constexpr int values_max = 10'000;

  json follow(const std::string& reference, int depth) {
    if (!reference.starts_with('#') || !root_.contains(json::json_pointer{reference.substr(1)})) {
      throw input_error{"It has no part \"{}\".", abbreviate(reference, 80)};
    }
    if (std::ranges::count(open_references_, reference) > 0) {
      return json::object();
    }
    open_references_.push_back(reference);
    auto target = copy(root_.at(json::json_pointer{reference.substr(1)}), depth + 1);
    open_references_.pop_back();
    return target;
  }

  const json& root_;
  std::vector<std::string> open_references_;
  int values_ = 0;
};

}  // namespace

json_format::json_format(const json& schema, bool is_strict)
    : schema_{schema.empty() ? "" : to_text(schema)},
      is_strict_{is_strict && !schema.empty()},
      checked_{schema_inliner{schema}.copy(schema)} {}

std::optional<json_format> json_format::parse(const settings_reader& request) {
  const settings_reader format{request.raw("response_format"), "response_format"};
  const auto type = format.choice("type", {"text", "json_object", "json_schema"});
  if (!type && request.has("response_format")) {
    format.refuse("type", "is missing.");
  }
  if (type != "json_schema") {
    return type == "json_object" ? std::optional{json_format{json::object(), false}} : std::nullopt;
  }
  const settings_reader described{format.raw("json_schema"), format.key("json_schema")};
  const auto& schema = described.raw("schema");
  if (!schema.is_object() || (schema.contains("type") && member(schema, "type") != "object")) {
    described.refuse("schema", "must be the JSON Schema of an object.");
  }
  const bool is_strict = described.flag("strict").value_or(false);
  try {
    return json_format{schema, is_strict};
  } catch (const std::exception& error) {
    described.refuse("schema", fmt::format("cannot be used. {}", error.what()));
  }
}

chat_reply json_format::ask(simulation::model_context& ctx, chat_request request) const try {
  if (is_strict_) {
    request.schema = schema_;
  } else {
    request.messages.push_back({role::user, "Reply with one JSON object and nothing else." +
                                                (schema_.empty() ? "" : " Follow this schema:\n" + schema_)});
  }
  auto reply = run_now(simulation::ask(ctx, std::move(request), {"talk"}, {[&](const chat_reply& attempt) {
                                         const auto read = checked_.read(attempt.text);
                                         return read ? "" : read.error();
                                       }}));
  return {to_text(checked_.read(reply.text).value())};
} catch (const simulation::unusable_reply& error) {
  if (error.fault == simulation::reply_fault::unreadable) {
    throw;
  }
  return {"", error.fault == simulation::reply_fault::refused ? ending::refused : ending::cut_off};
}

}  // namespace understudy::daemon
