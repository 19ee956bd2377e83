#include "simulation/survey/condition.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <limits>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/survey/quotas.hpp"

namespace understudy::survey {
namespace {

std::vector<std::string> listed_values(const settings_reader& table, const std::string& name) {
  std::vector<std::string> values;
  for (const auto& value : table.raw(name)) {
    values.push_back(value.is_primitive() ? trimmed(to_display_string(value)) : "");
  }
  if (values.empty() || std::ranges::count(values, "") > 0 || table.raw(name).is_object()) {
    table.refuse(name, R"(must list values, as in ["Yes"], or be like { not = ["No"] } or { max = 6 }.)");
  }
  return values;
}

}  // namespace

value_test value_test::parse(const settings_reader& table, const std::string& name) {
  if (!table.raw(name).is_object() || table.raw(name).empty()) {
    return {listed_values(table, name)};
  }
  constexpr auto largest = std::numeric_limits<double>::max();
  const settings_reader members{table.raw(name), table.key(name), {"not", "min", "max"}};
  if (members.has("not") && members.names().size() > 1) {
    members.refuse("not", "cannot be combined with min or max. Remove one.");
  }
  if (members.has("not")) {
    return {listed_values(members, "not"), true};
  }
  value_test range{.min = members.number("min", -largest, largest),
                   .max = members.number("max", -largest, largest)};
  if (range.min && range.max && *range.min > *range.max) {
    members.refuse("max", "must be at least min.");
  }
  return range;
}

bool value_test::passes(std::span<const std::string> texts) const {
  return is_negated != std::ranges::any_of(texts, [&](const std::string& text) {
           if (!values.empty()) {
             return index_of_value(values, text).has_value();
           }
           const auto number = datasets::parse_amount(text);
           return number && *number >= min.value_or(*number) && *number <= max.value_or(*number);
         });
}

std::string value_test::describe() const {
  if (min && max) {
    return fmt::format("is {} to {}", *min, *max);
  }
  if (min || max) {
    return fmt::format("is {} or {}", min.value_or(max.value_or(0)), min ? "more" : "less");
  }
  return fmt::format("is {}{}", is_negated ? "not " : "", join(values, " or "));
}

piped_text piped_text::parse(std::string_view text, const settings_reader& table, std::string_view name) {
  static const RE2 known_tag{R"(\s*(answers|person|concept)\.(.+?)\s*)"};
  static const RE2 mistyped_tag{R"((?:^|[^{])(\{(?:answers|person|concept)\.[^{}]*\}|\$\{\w+://[^{}]*\}))"};
  if (std::string tag; RE2::PartialMatch(text, mistyped_tag, &tag)) {
    table.refuse(name,
                 fmt::format("has {}, which would be shown as it is. Write a tag as {{{{answers.ID}}}}.",
                             abbreviate(tag, 60)));
  }
  piped_text piped;
  for (auto open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
    const auto close = text.find("}}", open);
    std::string source;
    auto& tag = piped.tags.emplace_back();
    if (close == std::string_view::npos ||
        !RE2::FullMatch(text.substr(open + 2, close - open - 2), known_tag, &source, &tag.name)) {
      table.refuse(
          name,
          fmt::format(
              "has a tag that cannot be filled in: {}. Write {{{{answers.ID}}}}, "
              "{{{{person.COLUMN}}}} or {{{{concept.COLUMN}}}}.",
              abbreviate(text.substr(open, close == std::string_view::npos ? close : close + 2 - open), 60)));
    }
    if (source != "answers") {
      tag.from = source == "person" ? reference::source::person : reference::source::stimulus;
    }
    piped.parts.emplace_back(text.substr(0, open));
    text.remove_prefix(close + 2);
  }
  piped.parts.emplace_back(text);
  return piped;
}

}  // namespace understudy::survey
