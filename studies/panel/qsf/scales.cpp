#include "studies/panel/qsf/scales.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/settings.hpp"
#include "simulation/survey/question_checks.hpp"
#include "simulation/survey/questionnaire.hpp"

namespace understudy::panel::qsf {
namespace {

/// The first number, if the labels count up from it and some are only a number: "1 - Poor", "2", "3 - Good".
std::optional<int> first_point(const std::vector<std::string>& labels) {
  static const RE2 numbered{R"((-?\d{1,2})(\s*[-–=:.)(]?\s*\pL.*)?)"};
  int first = 0;
  bool has_bare_number = false;
  for (int index = 0; const auto& label : labels) {
    int number = 0;
    std::string words;
    if (!RE2::FullMatch(label, numbered, &number, &words) || (index > 0 && number != first + index)) {
      return std::nullopt;
    }
    first = number - index++;
    has_bare_number |= words.empty();
  }
  return has_bare_number ? std::optional{first} : std::nullopt;
}

/// Whether the labels run from the low end of a familiar English scale to its high end.
bool rises(const std::vector<std::string>& labels) {
  static const auto ends = [](const char* words) {
    return std::string{"(?i)(?:(?:strongly|very|extremely|completely|totally|highly) )?(?:"} + words + ")";
  };
  static const std::array<std::array<RE2, 2>, 6> scales{
      {{RE2{ends("disagree(?: strongly| completely)?")}, RE2{ends("agree(?: strongly| completely)?")}},
       {RE2{ends("(?:dis|un|not at all |not )(?:satisfied|likely|important|interested|appealing|useful)")},
        RE2{ends("satisfied|likely|important|interested|appealing|useful")}},
       {RE2{ends("poor|bad|terrible")}, RE2{ends("good|excellent")}},
       {RE2{ends("never")}, RE2{ends("always")}},
       {RE2{ends("dislike(?: a great deal| extremely)?")}, RE2{ends("like(?: a great deal| extremely)?")}},
       {RE2{ends("definitely (?:would |will )?not(?: buy)?")},
        RE2{ends("definitely (?:would|will|yes)(?: buy)?")}}}};
  static const RE2 low{R"((?i)\b(?:dis|un|not\b|poor|bad|terrible|never|rarely))"};
  static const RE2 middle{R"((?i)\b(?:neither|nor|neutral|undecided|unsure|sure|might|may)\b)"};
  auto sided = labels;
  std::erase_if(sided, [](const std::string& label) { return RE2::PartialMatch(label, middle); });
  return std::ranges::is_partitioned(sided,
                                     [](const auto& label) { return RE2::PartialMatch(label, low); }) &&
         std::ranges::any_of(scales, [&](const auto& scale) {
           return RE2::FullMatch(labels.front(), scale[0]) && RE2::FullMatch(labels.back(), scale[1]);
         });
}

}  // namespace

std::string refusal_of(json settings) {
  settings["id"] = "it";
  settings["text"] = "Text";
  const json table{{"questions", json::array({std::move(settings)})}};
  try {
    survey::survey_settings parsed;
    parsed.questions = survey::parse_questions({table, "panel"}, "", false);
    report::result_schema schema;
    survey::check_questions(parsed, {}, schema);
  } catch (const setting_error& error) {
    std::string message = error.what();
    RE2::Replace(&message, R"(panel\.questions\[\d+\]\.)", "");
    return message;
  }
  return "";
}

bool means_no_opinion(const std::string& label) {
  json scale{{"type", "scale"}, {"best", "last"}, {"options", json::array({"<", label, ">"})}};
  const bool may_be_inside = refusal_of(scale).empty();
  scale["options"].erase(2);
  return may_be_inside && !refusal_of(scale).empty();
}

json scale_of(const std::vector<std::string>& labels) {
  json scale{{"type", "scale"}, {"options", labels}};
  if (labels.size() < 3) {
    return nullptr;
  }
  if (const auto first = first_point(labels)) {
    if (first != 1) {
      scale["min"] = *first;
    }
  } else if (rises({labels.rbegin(), labels.rend()})) {
    scale["best"] = "first";
  } else if (!rises(labels)) {
    return nullptr;
  }
  return refusal_of(scale).empty() ? scale : json{};
}

}  // namespace understudy::panel::qsf
