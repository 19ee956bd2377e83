#include "studies/panel/qsf/logic.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "studies/panel/qsf/document.hpp"

namespace understudy::panel::qsf {
namespace {

/// The parts of "q://QID1/SelectableAnswer/2/3".
struct locator_parts {
  std::string question;
  std::string kind;
  std::vector<std::string> keys;

  explicit locator_parts(const std::string& locator) {
    static const RE2 pattern{R"(q://([^/]+)/?([^/]*)(.*))"};
    std::string rest;
    RE2::FullMatch(locator, pattern, &question, &kind, &rest);
    keys = split_trimmed(rest, '/');
  }
};

/// The id of the question or of its row, which it takes from the front of `keys`. "" if it has no such row.
std::string id_in(const drafted_question& question, std::vector<std::string>& keys) {
  if (question.rows.empty() && question.row.key.empty()) {
    return question.id;
  }
  if (keys.empty()) {
    return question.rows.size() == 1 ? question.id_of(question.rows.front()) : "";
  }
  const auto key = keys.front();
  keys.erase(keys.begin());
  if (const auto row = std::ranges::find(question.rows, key, &choice::key); row != question.rows.end()) {
    return question.id_of(*row);
  }
  return question.row.key == key ? question.id : "";
}

std::shared_ptr<const variable> variable_of(const drafted_question& question, const std::string& id) {
  const auto type = text_at(question.settings, question.rows.empty() ? "type" : "row_type");
  if (type == "text" || type == "rank" || type == "sum") {
    throw unsupported{fmt::format("it tests {}, which is a {} question", question.id, type)};
  }
  variable made{id, variable::kind::single, {}, question.asked, all_but(question.asked)};
  if (type == "multi" || type == "number") {
    made.type = type == "multi" ? variable::kind::multi : variable::kind::number;
  }
  made.min = number_at(question.settings, "min").value_or(made.min);
  made.max = number_at(question.settings, "max").value_or(made.max);
  made.values.resize(question.options.size());
  std::ranges::transform(question.options, made.values.begin(), &choice::label);
  return std::make_shared<const variable>(std::move(made));
}

/// The numbers that pass a comparison, as a test with no subject.
variable_test range_of(const std::string& comparison, const std::string& operand) {
  const auto number = number_at({{"number", operand}}, "number");
  const bool is_greater = comparison == "GreaterThan" || comparison == "GreaterThanOrEqual";
  const bool is_less = comparison == "LessThan" || comparison == "LessThanOrEqual";
  if (!number || (!is_greater && !is_less && comparison != "EqualTo")) {
    throw unsupported{fmt::format("it uses the test {}", trim(fmt::format("{} {}", comparison, operand)))};
  }
  const auto step = comparison.ends_with("Than") ? smallest_step : 0;
  variable_test range;
  range.min = is_less ? range.min : number.value() + step;
  range.max = is_greater ? range.max : number.value() - step;
  return range;
}

audience answering(const drafted_question& question, const std::string& id,
                   const std::vector<std::string>& keys, const std::string& comparison,
                   const std::string& operand) {
  const auto subject = variable_of(question, id);
  if (subject->type == variable::kind::number) {
    auto test = range_of(comparison, operand);
    test.subject = subject;
    return passing(test);
  }
  const auto option = std::ranges::find(question.options, keys.empty() ? "" : keys.back(), &choice::key);
  if (comparison != "Selected" || option == question.options.end()) {
    throw unsupported{
        fmt::format("it tests {} for something other than an option being selected", question.id)};
  }
  return passing({subject, {static_cast<std::size_t>(option - question.options.begin())}});
}

bool text_passes(const std::string& value, const std::string& comparison, const json& condition) {
  const auto operand = scalar_at(condition, "RightOperand");
  const auto cased = [&](const std::string& text) {
    return is_set(condition, "IgnoreCase") ? datasets::folded(text) : text;
  };
  if (contains(value, "${") || contains(operand, "${")) {
    throw unsupported{"it compares piped text"};
  }
  if (comparison == "Empty") {
    return value.empty();
  }
  if (comparison == "EqualTo" || comparison == "Contains") {
    return comparison == "EqualTo" ? cased(value) == cased(operand) : contains(cased(value), cased(operand));
  }
  if (comparison == "MatchesRegex") {
    if (const RE2 pattern{operand, RE2::Quiet}; pattern.ok()) {
      return RE2::PartialMatch(value, pattern);
    }
  }
  const auto range = range_of(comparison, operand);
  const auto number = number_at({{"number", value}}, "number");
  return number && *number >= range.min && *number <= range.max;
}

/// "Selected" for "NotSelected". One that is not negative is returned as it is.
std::string positive_form(const std::string& comparison) {
  if (comparison == "DoesNotContain") {
    return "Contains";
  }
  return comparison.substr(comparison.starts_with("Not") ? 3 : 0);
}

/// Joins the objects in `parts`, each of which `starts_alternative` or must hold as well as the one before.
audience combined(const json& parts, const std::function<bool(const json&)>& starts_alternative,
                  const std::function<audience(const json&)>& holds, losses& lost) {
  audience earlier;
  std::optional<audience> current;
  std::set<bool> conjunctions;
  for (const auto& entry : numbered_entries(parts)) {
    const auto& part = *entry.second;
    if (!part.is_object()) {
      continue;
    }
    const bool is_or = current && starts_alternative(part);
    if (current) {
      conjunctions.insert(is_or);
    }
    if (is_or) {
      earlier = either(std::move(earlier), current.value());
    }
    current = current && !is_or ? both(current.value(), holds(part)) : holds(part);
  }
  if (!current) {
    throw unsupported{"it has no conditions"};
  }
  if (conjunctions.size() > 1) {
    lost.insert("Its logic mixes And with Or. And is taken to bind first: check the result.");
  }
  return either(std::move(earlier), current.value());
}

}  // namespace

audience logic_reader::holds(const json& logic, losses& lost) {
  const auto set_holds = [&](const json& conditions) {
    // Qualtrics misspells the name.
    return combined(
        conditions, [](const json& each) { return scalar_at(each, "Conjuction") == "Or"; },
        [&](const json& each) { return condition_holds(each); }, lost);
  };
  return combined(
      logic, [](const json& each) { return scalar_at(each, "Type") != "AndIf"; }, set_holds, lost);
}

audience logic_reader::condition_holds(const json& condition) {
  const auto type = scalar_at(condition, "LogicType");
  if (type == "EmbeddedField") {
    return field_passes(condition);
  }
  if (type != "Question") {
    throw unsupported{fmt::format("it has a condition of the type \"{}\"", type)};
  }
  const auto locator = scalar_at(condition, "LeftOperand");
  return holds(locator.empty() ? scalar_at(condition, "ChoiceLocator") : locator,
               scalar_at(condition, "Operator"), scalar_at(condition, "RightOperand"));
}

audience logic_reader::holds(const std::string& locator, const std::string& comparison,
                             const std::string& operand) {
  const locator_parts parts{locator};
  const auto positive = positive_form(comparison);
  audience people;
  bool is_found = false;
  for (auto* question : drafted_from(parts.question)) {
    auto keys = parts.keys;
    if (const auto id = positive == "Displayed" ? question->id : id_in(*question, keys); !id.empty()) {
      people = either(std::move(people), positive == "Displayed"
                                             ? question->asked
                                             : answering(*question, id, keys, positive, operand));
      question->is_referred_to = is_found = true;
    }
  }
  if (!is_found) {
    throw unsupported{
        fmt::format("it tests {}, which is not among the questions carried over before it", locator)};
  }
  return positive == comparison ? people : all_but(people);
}

audience logic_reader::field_passes(const json& condition) const {
  const auto name = scalar_at(condition, "LeftOperand");
  const auto comparison = scalar_at(condition, "Operator");
  const auto positive = positive_form(comparison);
  audience people;
  for (const auto& [holders, text] : values_of(name)) {
    if (!text) {
      throw unsupported{
          fmt::format("it tests the embedded data \"{}\", whose value is not in the file", name)};
    }
    if (text_passes(*text, positive, condition) == (positive == comparison)) {
      people = either(std::move(people), holders);
    }
  }
  return people;
}

void logic_reader::set_field(const std::string& name, const field_value& value) {
  auto values = fields_.contains(name) ? fields_.at(name) : std::vector<field_value>{{everybody(), ""}};
  const auto others = all_but(value.holders);
  for (auto& each : values) {
    each.holders = each.text == value.text ? either(each.holders, value.holders) : both(each.holders, others);
  }
  if (std::ranges::count(values, value.text, &field_value::text) == 0) {
    values.push_back(value);
  }
  std::erase_if(values, [](const field_value& each) { return each.holders.empty(); });
  fields_[name] = std::move(values);
}

std::vector<field_value> logic_reader::values_of(const std::string& name) const {
  return fields_.contains(name) ? fields_.at(name) : std::vector<field_value>{{everybody(), std::nullopt}};
}

std::string logic_reader::tag_of(const std::string& code, const audience& readers, losses& lost) {
  locator_parts parts{code};
  const auto group = parts.kind == "ChoiceGroup" && !parts.keys.empty() ? parts.keys.front() : "";
  if (group == "SelectedChoices" || group == "SelectedChoicesTextEntry" || group == "SelectedAnswers") {
    parts.keys.erase(parts.keys.begin());
  } else if (!parts.kind.ends_with("EntryValue")) {
    return "";
  }
  std::vector<std::pair<drafted_question*, std::string>> sources;
  for (auto* question : drafted_from(parts.question)) {
    auto keys = parts.keys;
    const auto id = id_in(*question, keys);
    if (!id.empty() && keys.empty() && !both(question->asked, readers).empty()) {
      sources.emplace_back(question, id);
    }
  }
  if (sources.size() != 1) {
    return "";
  }
  const auto& [source, id] = sources.front();
  source->is_referred_to = true;
  if (!is_within(readers, source->asked)) {
    lost.insert(fmt::format("It quotes {}, so it is skipped for those who were not asked that.", id));
  }
  return fmt::format("{{{{answers.{}}}}}", id);
}

std::vector<drafted_question*> logic_reader::drafted_from(const std::string& question) {
  std::vector<drafted_question*> found;
  for (auto& each : draft_.questions) {
    if (each.source.question == question && (each.source.loop.empty() || each.source.loop == loop)) {
      found.push_back(&each);
    }
  }
  return found;
}

}  // namespace understudy::panel::qsf
