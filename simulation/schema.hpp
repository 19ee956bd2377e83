#pragma once

#include <memory>
#include <string>

#include "core/expected.hpp"
#include "core/json_fwd.hpp"

namespace valijson {
class Schema;
}

namespace understudy::simulation {

/// A JSON Schema (draft 7) for a model's reply. For every provider to take it, its root is an object, and
/// each object requires all its properties and allows no others. Safe to share among threads.
class reply_schema {
public:
  explicit reply_schema(const json& schema);

  const std::string& text() const { return text_; }
  /// The object in a reply, which may have a code fence or words around it; or its mistake, as a sentence.
  expected<json, std::string> read(std::string_view reply) const;

private:
  std::string text_;
  std::shared_ptr<valijson::Schema> parsed_;
};

/// The schema of an object that requires these properties and allows no others.
json closed_object(const json& properties);

/// The schema of a list whose elements follow the schema `element`.
json list_of(json element);

/// Whether the schema, as `to_text` writes it, allows a string of any length.
bool has_free_text(std::string_view schema);

/// The form of a reply, to show a model: `{"stars": "...", "tags": ["..."]}`.
std::string outline_of(const json& schema);

/// A value that follows a simple schema, for dry runs. Its free texts are `placeholder`.
json example_of(const json& schema, std::string_view placeholder);

}  // namespace understudy::simulation
