#include "simulation/survey/settings.hpp"

#include "core/text.hpp"

namespace understudy::survey {
namespace {

constexpr std::int64_t people_max = 100'000'000;

const std::vector<std::string> voice_settings{
    "history",           "turns",           "negatives",      "candidates",
    "closest_by",        "min_words",       "max_words",      "min_other_reviews",
    "max_other_reviews", "bertscore_model", "bertscore_layer"};

void refuse_any(const settings_reader& table, const std::vector<std::string>& names,
                std::string_view problem) {
  for (const auto& name : names) {
    if (!table.raw(name).is_null()) {
      table.refuse(name, problem);
    }
  }
}

void read_voices(const settings_reader& table, std::string_view language, survey_settings& chosen) {
  auto methods = people::method_names.all();
  std::erase(methods, "baseline");
  const auto method = table.choice("method", methods).value_or("scp");
  table.integer("history", 2, 1000);
  table.integer("turns", 1, 1000);
  json values{{"methods", method}, {"users", chosen.size.value_or(people_max)}};
  if (!people::borrows_negatives(people::method_names.find(method).value())) {
    values["min_other_reviews"] = 0;
  }
  for (const auto& name : voice_settings) {
    if (!table.raw(name).is_null()) {
      values[name] = table.raw(name);
    }
  }
  chosen.review_history = people::review_settings::parse(values, language, "panel");
  const json filled = *chosen.review_history;
  for (const auto& name : voice_settings) {
    if (filled.contains(name)) {
      chosen.resolved[name] = filled.at(name);
    }
  }
  chosen.resolved["method"] = method;
}

void read_source(const settings_reader& table, const simulation::study_setup& given,
                 survey_settings& chosen) {
  chosen.size = table.integer("size", 1, people_max);
  chosen.quotas = parse_quotas(table, chosen.size);
  chosen.weights = table.text("weights").value_or("");
  const auto list_at = [&](std::string_view name) {
    return (table.raw(name) == json::array() ? std::nullopt : table.texts(name))
        .value_or(std::vector<std::string>{});
  };
  chosen.shown = list_at("show");
  chosen.hidden = list_at("hide");
  if (!table.raw("segments").is_null()) {
    chosen.segments = list_at("segments");
  }

  const bool has_people = given.files.contains("people");
  if (given.files.contains("reviews")) {
    if (has_people) {
      throw setting_error{"data.people",
                          "A panel comes from people or from reviews. Remove one under [data]."};
    }
    refuse_any(table, {"quotas"}, "needs attributes, which reviews lack. Remove it, or use [data] people.");
    read_voices(table, given.language, chosen);
  } else {
    auto only_for_reviews = voice_settings;
    only_for_reviews.insert(only_for_reviews.end(), {"method", "back_test"});
    refuse_any(table, only_for_reviews, "is only for consumers from [data] reviews. Remove it.");
  }
  if (!has_people) {
    refuse_any(table, {"weights"},
               "names a column of [data] people, which is missing. Add that, or remove this.");
  }
  if (!has_people && !chosen.review_history && chosen.quotas.empty()) {
    throw setting_error{
        "data", R"(The panel has nobody in it. Under [data], add people = "FILE" or reviews = "FILE"; )"
                "or under [panel.quotas], shares such as gender = { female = 0.5, male = 0.5 }."};
  }
}

}  // namespace

survey_settings survey_settings::parse(const json& values, const simulation::study_setup& given) {
  std::vector<std::string> known{"size",
                                 "quotas",
                                 "weights",
                                 "show",
                                 "hide",
                                 "segments",
                                 "questions",
                                 "embedding_model",
                                 "similarity_temperature",
                                 "themes",
                                 "max_themes",
                                 "theme_sample",
                                 "analyst",
                                 "baseline",
                                 "back_test",
                                 "method"};
  known.insert(known.end(), voice_settings.begin(), voice_settings.end());
  const settings_reader table{values, "panel", known};
  survey_settings chosen{.resolved = values};
  read_source(table, given, chosen);

  chosen.questions = parse_questions(table, given.language);
  chosen.embedding_model =
      table.text("embedding_model").value_or(simulation::usual_embedding_model(given.language));
  chosen.similarity_temperature = table.number("similarity_temperature", 0, 100).value_or(1);
  chosen.themes = table.flag("themes").value_or(false);
  chosen.themes_max = table.integer("max_themes", 1, 50).value_or(chosen.themes_max);
  chosen.theme_sample = table.integer("theme_sample", 1, people_max).value_or(chosen.theme_sample);
  chosen.analyst = table.text("analyst").value_or("");
  if (chosen.themes && std::ranges::none_of(chosen.questions, &question::is_open)) {
    table.refuse("themes",
                 "needs answers in words. Add a question of the type text or review, or remove it.");
  }
  const auto count_or_switch = [&](std::string_view name, std::size_t usual) -> std::size_t {
    if (table.raw(name).is_boolean()) {
      return table.raw(name) == true ? usual : 0;
    }
    return table.integer(name, 0, 100'000).value_or(usual);
  };
  chosen.baseline = given.files.contains("human_answers") ? count_or_switch("baseline", chosen.baseline) : 0;
  chosen.back_test = chosen.review_history ? count_or_switch("back_test", chosen.back_test) : 0;

  if (!chosen.needs().embedding_model.empty()) {
    chosen.resolved.update({{"embedding_model", chosen.embedding_model},
                            {"similarity_temperature", chosen.similarity_temperature}});
  }
  if (chosen.themes) {
    chosen.resolved.update({{"max_themes", chosen.themes_max}, {"theme_sample", chosen.theme_sample}});
  }
  return chosen;
}

simulation::model_needs survey_settings::needs() const {
  auto models = review_history ? review_history->needs() : simulation::model_needs{};
  if (std::ranges::any_of(questions, &question::can_check_anchors)) {
    models.embedding_model = embedding_model;
  }
  if (themes) {
    models.roles["analyst"] = analyst;
  }
  return models;
}

}  // namespace understudy::survey
