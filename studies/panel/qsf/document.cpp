#include "studies/panel/qsf/document.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/text_stream.hpp"

namespace understudy::panel::qsf {
namespace {

constexpr std::size_t megabytes_max = 32;
constexpr std::string_view how_to_export =
    "In Qualtrics, choose Tools, Import/Export, Export survey, and import that file unchanged.";

json read_json(const datasets::data_file& file) {
  datasets::text_stream stream{file};
  std::string text;
  for (auto piece = stream.next_piece(); !piece.empty(); piece = stream.next_piece()) {
    text += piece;
    if (!trim(text).empty() && !trim(text).starts_with('{')) {
      break;
    }
    if (text.size() > megabytes_max << 20) {
      throw input_error{"{} has more than {} MB. Empty the survey's trash, and export it again.", file.name,
                        megabytes_max};
    }
  }
  auto parsed = parse_json(text);
  if (!parsed && trim(text).starts_with('{')) {
    throw input_error{"{} is cut short or damaged: it is not valid JSON. {}", file.name, how_to_export};
  }
  return std::move(parsed).value_or(json{});
}

}  // namespace

document read_document(const datasets::data_file& file) {
  const auto root = read_json(file);
  if (!has_entries(root, "SurveyElements")) {
    throw input_error{"{} is not a Qualtrics survey file (.qsf). {}", file.name, how_to_export};
  }
  document survey{.name = scalar_at(member(root, "SurveyEntry"), "SurveyName"),
                  .language = ascii_lower(scalar_at(member(root, "SurveyEntry"), "SurveyLanguage"))};
  for (const auto& element : member(root, "SurveyElements")) {
    const auto kind = scalar_at(element, "Element");
    const auto& payload = member(element, "Payload");
    if (kind == "FL") {
      survey.flow = member(payload, "Flow");
    } else if (kind == "BL") {
      for (const auto& block : payload) {
        survey.blocks[scalar_at(block, "ID")] = block;
      }
    } else if (kind == "SQ") {
      const auto id = scalar_at(payload, "QuestionID");
      survey.questions[id.empty() ? scalar_at(element, "PrimaryAttribute") : id] = payload;
    }
    survey.has_quotas |= kind == "QO";
    survey.has_scoring |= kind == "SCO" && has_entries(payload, "ScoringCategories");
  }
  if (!survey.flow.is_structured()) {
    throw input_error{"{} has no survey flow. {}", file.name, how_to_export};
  }
  return survey;
}

std::string scalar(const json& value) {
  return value.is_primitive() && !value.is_null() ? to_display_string(value) : "";
}

std::string scalar_at(const json& object, std::string_view name) {
  return scalar(member(object, name));
}

std::optional<double> number_at(const json& object, std::string_view name) {
  const std::optional<double> number = datasets::parse_number(scalar_at(object, name));
  return number && std::abs(*number) < 1e15 ? number : std::nullopt;
}

bool is_set(const json& object, std::string_view name) {
  const auto text = ascii_lower(scalar_at(object, name));
  return text == "true" || text == "on" || text == "1";
}

bool has_entries(const json& object, std::string_view name) {
  return member(object, name).is_structured() && !member(object, name).empty();
}

std::vector<std::pair<std::string, const json*>> entries_of(const json& table) {
  std::vector<std::pair<std::string, const json*>> entries;
  if (table.is_structured()) {
    entries.reserve(table.size());
    for (const auto& entry : table.items()) {
      entries.emplace_back(entry.key(), &entry.value());
    }
  }
  return entries;
}

std::vector<std::pair<std::string, const json*>> numbered_entries(const json& table) {
  auto entries = entries_of(table);
  std::ranges::sort(entries, {}, [](const auto& entry) {
    return std::pair{entry.first.size(), std::string_view{entry.first}};
  });
  return entries;
}

const json& entry_at(const json& table, const std::string& key) {
  std::size_t index = table.size();
  std::from_chars(key.data(), key.data() + key.size(), index);
  return table.is_array() && index < table.size() ? table.at(index) : member(table, key);
}

std::string identifier(std::string_view text) {
  static const RE2 other{R"([^\pL\pM\pN.-]+)"};
  static const RE2 ends{R"(^_|_$)"};
  auto name = abbreviate(text, 60);
  RE2::GlobalReplace(&name, other, "_");
  RE2::GlobalReplace(&name, ends, "");
  return name;
}

}  // namespace understudy::panel::qsf
