#include "studies/evolve/variables.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

namespace understudy::evolve {
namespace {

/// Quotes and colons are left out, so that an example of JSON is no tag.
const RE2& tag_pattern() {
  static const RE2 pattern{R"((\{\{ *([\pL\pN_](?:[\pL\pM\pN_. -]*[\pL\pM\pN_])?) *\}\}))"};
  return pattern;
}

}  // namespace

std::string tag_for(std::string_view name) {
  return fmt::format("{{{{{}}}}}", name);
}

bool is_variable_name(std::string_view name) {
  return variables_in(tag_for(name)) == std::vector{std::string{name}};
}

std::vector<std::string> variables_in(std::string_view text) {
  std::vector<std::string> names;
  re2::StringPiece rest{text.data(), text.size()};
  for (std::string name; RE2::FindAndConsume(&rest, tag_pattern(), nullptr, &name);) {
    if (std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  }
  return names;
}

std::string filled(std::string_view text, const variable_values& values) {
  std::string result;
  re2::StringPiece rest{text.data(), text.size()};
  re2::StringPiece tag;
  const auto* copied_to = text.begin();
  for (std::string name; RE2::FindAndConsume(&rest, tag_pattern(), &tag, &name);) {
    if (const auto value = values.find(name); value != values.end()) {
      result.append(copied_to, tag.begin()).append(value->second);
      copied_to = tag.end();
    }
  }
  return result.append(copied_to, text.end());
}

std::string with_variables(std::string prompt, const std::vector<std::string>& names) {
  const auto present = names.empty() ? names : variables_in(prompt);
  for (const auto& name : names) {
    if (std::ranges::count(present, name) == 0) {
      prompt += fmt::format("\n{}: {}", name, tag_for(name));
    }
  }
  return prompt;
}

}  // namespace understudy::evolve
