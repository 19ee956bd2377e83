#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/json.hpp"
#include "core/resources.hpp"
#include "core/text_template.hpp"

namespace understudy::simulation {

/// The variables of each template, by its name. In each object a text variable is "", and a list variable is
/// a list of one such object.
using prompt_variables = std::map<std::string, json>;

/// `shape` with an empty text under each of the names.
json shape_of(std::initializer_list<const char*> names, json shape = json::object());

/// A study's prompt templates. Each is the user's replacement, one of `study_templates`, or one that
/// simulation/ shares.
class prompt_set {
public:
  /// Every template may also use `language`. Throws a `setting_error` for a replacement that has an
  /// unknown name, is malformed, or uses a name where it has no text.
  prompt_set(const resource_map& study_templates, const prompt_variables& variables,
             const std::map<std::string, std::string>& replacements, std::string_view language);

  /// Throws `unit_failure` if the result is empty, since no provider accepts an empty message.
  std::string render(const std::string& name, json values) const;

  const std::map<std::string, std::string>& sources() const { return sources_; }

private:
  std::map<std::string, std::string> sources_;
  std::map<std::string, text_template> templates_;
  std::string language_;
};

}  // namespace understudy::simulation
