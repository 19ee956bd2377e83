#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/json.hpp"
#include "core/resources.hpp"
#include "core/text_template.hpp"

namespace understudy::simulation {

/// For each template, the names that it is given: an object of empty texts, and of lists of one such object.
using prompt_variables = std::map<std::string, json>;

/// `shape` with an empty text under each of the names.
json shape_of(std::initializer_list<const char*> names, json shape = json::object());

/// A study's templates: its `own` files and those that simulation/ shares, or the user's in their place.
class prompt_set {
public:
  /// Every template may also use `language`. Throws a `setting_error` for a replacement that has an
  /// unknown name, is malformed, or uses a name where it has no text.
  prompt_set(const resource_map& own, const prompt_variables& variables,
             const std::map<std::string, std::string>& replacements, std::string_view language);

  /// Fails the unit if nothing is left, which no provider accepts.
  std::string render(const std::string& name, json values) const;

  const std::map<std::string, std::string>& sources() const { return sources_; }

private:
  std::map<std::string, std::string> sources_;
  std::map<std::string, text_template> templates_;
  std::string language_;
};

}  // namespace understudy::simulation
