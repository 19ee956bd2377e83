#include "simulation/survey/question_checks.hpp"

#include <re2/re2.h>

#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::survey {
namespace {

/// Whether the label has a word that marks the bad or low end of a scale, in English or Japanese.
bool is_negative(const std::string& label) {
  static const RE2 negative{
      R"((?i)\b(?:no|not|never|none|nothing|hardly|rarely|seldom|\w+n['’]t|cannot|poor|bad|terrible|awful)"
      R"(|hate\w*|wors[et]|low(?:est)?|least|less|weak|hard|difficult|negative\w*|oppose\w*|useless|detractor)"
      R"(|dis(?:agree|like|satis|appoint|approv|trust|interest)\w*|irrelevant|un(?:like|happy|satis|appeal)"
      R"(|import|interest|accept|favo|believ|attract|comfort|clear|fair|pleas|reli|help|true)\w*)\b)"
      R"(|ない|ません|不満|不快|嫌|悪|低い|反対|いいえ)"};
  return RE2::PartialMatch(label, negative);
}

/// Whether the label opens with a word that marks the good or high end of a scale.
bool is_positive(const std::string& label) {
  static const RE2 positive{
      R"((?i)^(?:(?:very |extremely )?(?:good|great|satisfied|likely|happy)|excellent|outstanding|best|love)"
      R"(|always|definitely|strongly agree)\b)"};
  return RE2::PartialMatch(label, positive) && !is_negative(label);
}

/// Whether the label means "Don't know" or "No answer".
bool is_no_opinion(const std::string& label) {
  static const RE2 no_opinion{
      R"((?i)^\W*(?:\d+\W+)?(?:I(?:['’][md]| am| would)? )?(?:do ?n(?:o|['’])?t know|dk|not sure|unsure|no opinion)"
      R"(|no answer|not applicable|n/?a|does not apply|refused)"
      R"(|(?:can['’]?t|cannot|(?:would )?rather not|prefer not to) (?:say|answer))(?:\W*$|\s*[/(]| or ))"
      R"(|[わ分]から(?:ない|ず)$|該当(?:しない|なし)|答えたくない|無回答)"};
  return RE2::PartialMatch(label, no_opinion);
}

/// Whether the label means "Never used". That may be a scale's lowest point, but not its highest.
bool is_no_experience(const std::string& label) {
  static const RE2 no_experience{
      R"((?i)(?:never|not|n['’]t) (?:used|tried|heard of)\b|(?:使っ|利用し)たことが)"};
  return RE2::PartialMatch(label, no_experience);
}

bool runs_downwards(const std::vector<std::string>& labels) {
  static const RE2 numbered{R"(^(\d+)\s*(?:[-–=:.)(]\s*\pL|$))"};
  int first = 0;
  int last = 0;
  if (RE2::PartialMatch(labels.front(), numbered, &first) &&
      RE2::PartialMatch(labels.back(), numbered, &last) && first > last) {
    return true;
  }
  return (is_negative(labels.back()) && !is_negative(labels.front())) ||
         (is_positive(labels.front()) && !is_positive(labels.back()));
}

void check_scale(const question& question, const std::vector<std::string>& labels, const std::string& key) {
  const bool is_last_no_point =
      is_no_opinion(labels.back()) || (!question.is_order_stated && is_no_experience(labels.back()));
  if (is_last_no_point || is_no_opinion(labels.front())) {
    throw setting_error{key, fmt::format("The scale {} has \"{}\" among its points, where it would count as "
                                         "a score. Remove it, or make the question a choice.",
                                         question.id, is_last_no_point ? labels.back() : labels.front())};
  }
  if (!question.is_order_stated && runs_downwards(labels)) {
    throw setting_error{
        key,
        fmt::format(R"(The scale {} seems to run from the best answer to the worst, so "{}" would score )"
                    R"(highest. Add best = "first" to the question, or if it should, best = "last".)",
                    question.id, labels.back())};
  }
}

void refuse_ids_as_options(const question& question, const std::vector<stimulus>& concepts,
                           const std::string& key) {
  const auto is_id = [&](const std::string& option) {
    return std::ranges::any_of(concepts, [&](const stimulus& each) {
      return datasets::folded(each.id) == datasets::folded(option);
    });
  };
  // Concepts may well be numbered, as amounts are.
  const auto is_named = [&](const std::string& option) {
    return is_id(option) && !datasets::parse_number(option);
  };
  if (question.has_options() && std::ranges::count_if(question.options, is_named) >= 2) {
    throw setting_error{
        key,
        fmt::format(R"(The options of {} are ids of concepts, which respondents never see. Write options = )"
                    R"("concepts", with none = "Neither" if you want one; or give the concepts other ids.)",
                    question.id)};
  }
}

}  // namespace

void check_questions(const std::vector<question>& questions, const std::vector<stimulus>& concepts,
                     report::result_schema& schema) {
  for (std::size_t number = 0; const auto& question : questions) {
    const auto table = fmt::format("panel.questions[{}].", number++);
    refuse_ids_as_options(question, concepts, table + "options");
    for (const auto& statements :
         question.has_shipped_anchors ? decltype(question.anchors){} : question.anchors) {
      check_scale(question, statements, table + "anchors");
    }
    if (question.type == question_type::scale && !question.options.empty()) {
      check_scale(question, question.options, table + "options");
      schema.notes.push_back(fmt::format(R"(On {}, "{}" counts as the worst answer and "{}" as the best.)",
                                         question.id, question.options.front(), question.options.back()));
    }
  }
}

}  // namespace understudy::survey
