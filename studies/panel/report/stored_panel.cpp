#include "studies/panel/report/stored_panel.hpp"

#include <algorithm>
#include <iterator>

#include "report/estimates.hpp"
#include "simulation/survey/input_files.hpp"

namespace understudy::panel {
namespace {

stored_question read_stored_question(const json& stored) {
  stored_question question;
  question.id = text_at(stored, "id");
  question.text = text_at(stored, "text");
  question.type = survey::question_type_names.find(text_at(stored, "type")).value();
  stored.at("options").get_to(question.options);
  question.across_concepts = stored.at("across_concepts");
  question.by_similarity = stored.at("by_similarity");
  question.min = report::unless_null<double>(stored.at("min"));
  question.max = report::unless_null<double>(stored.at("max"));
  return question;
}

}  // namespace

json stored_question::describe(const survey::question& question,
                               const std::vector<survey::stimulus>& concepts) {
  return {{"id", question.id},
          {"text", question.text},
          {"type", survey::question_type_names[question.type]},
          {"options", options_of(question, concepts)},
          {"across_concepts", question.across_concepts},
          {"by_similarity", !question.anchors.empty()},
          {"min", report::or_null(question.min)},
          {"max", report::or_null(question.max)}};
}

stored_question stored_question::stars(std::string id) {
  return {{.id = std::move(id), .type = survey::question_type::review, .min = 1, .max = survey::stars_max}};
}

stored_panel stored_panel::read(const json& data) {
  const auto list = [&](const char* name) {
    return member(data, name).is_null() ? json::array() : data.at(name);
  };
  stored_panel panel{.size = data.at("size"),
                     .segments = list("segments"),
                     .strata = list("strata"),
                     .columns = list("columns")};
  std::ranges::transform(list("questions"), std::back_inserter(panel.questions), read_stored_question);
  std::ranges::transform(list("concepts"), std::back_inserter(panel.concepts),
                         [](const json& entry) { return text_at(entry, "id"); });
  return panel;
}

}  // namespace understudy::panel
