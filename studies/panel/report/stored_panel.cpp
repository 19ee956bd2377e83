#include "studies/panel/report/stored_panel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "report/estimates.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/questionnaire.hpp"

namespace understudy::panel {
namespace {

json list_in(const json& object, const char* name) {
  return member(object, name).is_null() ? json::array() : object.at(name);
}

std::optional<std::string> describe_conditions(const survey::question& question) {
  std::vector<std::string> alternatives;
  for (const auto& conditions : question.when) {
    std::vector<std::string> parts(conditions.size());
    std::ranges::transform(conditions, parts.begin(), [](const survey::condition& each) {
      return fmt::format("{} {}", each.subject.name.empty() ? "the concept" : each.subject.name,
                         each.test.describe());
    });
    alternatives.push_back(join(parts, " and "));
  }
  for (const auto& tag : question.piped_references) {
    if (alternatives.empty() && tag.from != survey::reference::source::stimulus) {
      alternatives.push_back(tag.name + " is known");
    }
  }
  return alternatives.empty() ? std::nullopt : std::optional{join(alternatives, ", or ")};
}

std::size_t count_screeners_before(const survey::question& question,
                                   const std::vector<survey::question>& all) {
  std::size_t count = 0;
  for (const auto& page : pages_of(all, survey::timing::before)) {
    if (std::ranges::count(page, &question) > 0) {
      break;
    }
    count += std::ranges::count_if(page, [](const auto* each) { return each->screen_out.has_value(); });
  }
  return count;
}

/// Members that an earlier release did not store keep their defaults.
stored_question read_stored_question(const json& stored, const json& wording) {
  stored_question question;
  question.id = text_at(stored, "id");
  const auto& reworded = member(member(stored, "wordings"), to_display_string(wording));
  question.text = reworded.is_null() ? stored.at("text") : reworded;
  question.type = survey::question_type_names.find(text_at(stored, "type")).value();
  stored.at("options").get_to(question.options);
  question.across_concepts = stored.at("across_concepts");
  question.by_similarity = stored.at("by_similarity");
  question.min = report::unless_null<double>(stored.at("min"));
  question.max = report::unless_null<double>(stored.at("max"));
  question.ask = survey::timing_names.find(text_at(stored, "ask"))
                     .value_or(question.across_concepts ? survey::timing::after : survey::timing::each);
  // The releases that stored no `ask` had no tags.
  question.is_literal = stored.value("is_literal", !stored.contains("ask"));
  question.none = text_at(stored, "none");
  list_in(stored, "missing").get_to(question.missing);
  list_in(stored, "nets").get_to(question.nets);
  question.total = stored.value("total", question.total);
  question.grid = report::unless_null<survey::grid_row>(member(stored, "grid"));
  if (const auto method = survey::price_method_names.find(text_at(stored, "price_method"))) {
    question.price = survey::price_row{*method, stored.at("price").get<double>()};
  }
  question.asked_if = report::unless_null<std::string>(member(stored, "asked_if"));
  question.is_screener = stored.value("is_screener", false);
  question.screeners_before = stored.value("screeners_before", 0);
  return question;
}

}  // namespace

json stored_question::describe(const survey::question& question, const std::vector<survey::question>& all,
                               const std::vector<survey::stimulus>& concepts) {
  json stored{{"id", question.id},
              {"text", question.text},
              {"type", survey::question_type_names[question.type]},
              {"options", options_of(question, concepts)},
              {"across_concepts", question.across_concepts},
              {"by_similarity", question.is_rated()},
              {"min", report::or_null(question.min)},
              {"max", report::or_null(question.max)},
              {"ask", survey::timing_names[question.ask]}};
  const auto add_if = [&](bool applies, const char* name, const json& value) {
    if (applies) {
      stored[name] = value;
    }
  };
  const auto conditions = describe_conditions(question);
  const auto screeners = count_screeners_before(question, all);
  add_if(question.is_literal, "is_literal", true);
  add_if(!question.none.empty(), "none", question.none);
  add_if(!question.missing.empty(), "missing", question.missing);
  add_if(!question.nets.empty(), "nets", question.nets);
  add_if(question.is(survey::question_type::sum), "total", question.total);
  add_if(question.grid.has_value(), "grid", report::or_null(question.grid));
  add_if(!question.wordings.is_null(), "wordings", question.wordings);
  add_if(conditions.has_value(), "asked_if", report::or_null(conditions));
  add_if(question.screen_out.has_value(), "is_screener", true);
  add_if(screeners > 0, "screeners_before", screeners);
  if (const auto& price = question.price) {
    stored["price_method"] = survey::price_method_names[price->method];
    stored["price"] = price->amount;
  }
  return stored;
}

stored_question stored_question::stars(std::string id) {
  return {{.id = std::move(id), .type = survey::question_type::review, .min = 1, .max = survey::stars_max}};
}

std::vector<std::string> stored_question::answer_names() const {
  if (!has_points()) {
    return options;
  }
  std::vector<std::string> names(points());
  for (std::size_t index = 0; index < names.size(); ++index) {
    const auto point = std::to_string(lowest() + static_cast<int>(index));
    const auto label = options.empty() ? "" : options[index];
    const bool is_numbered = label == point || label.starts_with(point + " - ");
    names[index] = is_numbered ? label : trimmed(fmt::format("{} {}", point, label));
  }
  return names;
}

stored_panel stored_panel::read(const json& data, const json& wording) {
  stored_panel panel{.everybody = {data.at("size"), list_in(data, "strata")},
                     .cells = list_in(data, "cells"),
                     .is_weighted = data.value("weighted", false),
                     .is_imported = data.value("imported", false),
                     .concepts = list_in(data, "concepts"),
                     .columns = list_in(data, "columns")};
  for (const auto& question : list_in(data, "questions")) {
    panel.questions.push_back(read_stored_question(question, wording));
  }
  for (const auto& segment : list_in(data, "segments")) {
    panel.segments.push_back({segment.at("column"), segment.at("groups")});
  }
  for (const auto& id : list_in(data, "answer_segments")) {
    const auto& question = panel.questions.at(panel.question_index_of(to_display_string(id)));
    panel.segments.push_back({question.id, question.answer_names(), question.full_text()});
  }
  return panel;
}

std::size_t stored_panel::question_index_of(std::string_view id) const {
  return std::ranges::find(questions, id, &stored_question::id) - questions.begin();
}

std::size_t stored_panel::concept_index_of(const std::optional<std::string>& concept_id) const {
  return concept_id ? std::ranges::find(concepts, *concept_id, &survey::stimulus::id) - concepts.begin() : 0;
}

const survey::sample_profile& stored_panel::asked_about(std::size_t concept_index) const {
  const auto& by_concept = asked_by_concept.empty() ? cells : asked_by_concept;
  return by_concept.empty() ? everybody : by_concept[concept_index];
}

std::size_t stored_panel::count_screeners() const {
  return std::ranges::count_if(questions, &stored_question::is_screener);
}

}  // namespace understudy::panel
