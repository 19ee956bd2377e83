#include "simulation/survey/settings.hpp"

#include "core/text.hpp"

namespace understudy::survey {
namespace {

constexpr std::int64_t people_max = 100'000'000;

using people::history_settings;

/// The settings for respondents who come from reviews.
const settings_table<history_settings>& reviewer_table() {
  static const auto table = [] {
    using namespace setting;
    auto methods = people::method_names.all();
    std::erase(methods, "baseline");
    auto rows = settings_table<history_settings>{
        history_settings::history_table().sweeps(false),
        simulation::scoring_settings::table()
            .only({"bertscore_model", "bertscore_layer"})
            .within(&history_settings::scoring),
        settings_table<history_settings>(
            {"method", one_of(methods), "How the model is prompted with a respondent's reviews."},
            [](const auto& values, const auto& row, history_settings& settings) {
              settings.methods = {people::method_names.find(read_text(values, row)).value()};
            },
            [](const history_settings& settings) {
              return json(people::method_names[settings.methods.back()]);
            })};
    rows.at("history").schema["minimum"] = 2;
    rows.at("turns").schema["minimum"] = 1;
    rows.at("min_other_reviews").default_text = "0, or 5 if the method borrows reviews";
    return rows;
  }();
  return table;
}

/// A number of respondents, for which `true` stands for the default and `false` for 0.
settings_table<survey_settings> check_size(const char* name, std::size_t survey_settings::* field,
                                           const char* help) {
  return setting::custom(
      {name, setting::range({"integer", "boolean"}, 0, 100'000), help}, field,
      [field](const settings_reader& values, const setting_declaration& row) -> std::size_t {
        if (values.raw(row.name).is_boolean()) {
          return values.raw(row.name) == true ? survey_settings{}.*field : 0;
        }
        return setting::read_integer(values, row);
      });
}

const settings_table<survey_settings>& survey_table() {
  using namespace setting;
  using self = survey_settings;
  const auto columns = [](const char* name, auto field, const char* help) {
    return custom({name, list_of(type("string")), help}, field, read_texts_or_none);
  };
  static const settings_table<self> table{
      integer("size", &self::size, 1, people_max, "How many respondents there are.")
          .default_text("all; 200 from quotas"),
      settings_table<self>::unbound(
          {{"quotas", type("object"), "For each attribute, the share of respondents that has each value."},
           {.name = "questions",
            .schema = type("array"),
            .help = "The questions, in the order asked.",
            .members = question_settings()}}),
      text("weights", &self::weights, "The column of [data] people that holds survey weights."),
      columns("show", &self::shown, "Columns of people or concepts that a model may be told."),
      columns("hide", &self::hidden, "Columns of people or concepts that no model is told."),
      columns("segments", &self::segments, "The columns to cross-tabulate by.")
          .default_text("three with few groups"),
      settings_table<self>::unbound(reviewer_table().declarations()),
      simulation::embedding_model_setting(&self::embedding_model,
                                          "The model that compares answers with anchors."),
      number("similarity_temperature", &self::similarity_temperature, 0, 100,
             "Below 1, it sharpens the distributions that come from anchors."),
      flag("themes", &self::themes, "Whether themes are found in the answers to open questions."),
      integer("max_themes", &self::themes_max, 1, 50, "The most themes for a question."),
      integer("theme_sample", &self::theme_sample, 1, people_max,
              "How many respondents' answers are marked with themes."),
      text("analyst", &self::analyst, "The model that names and marks themes.")
          .role("analyst", 2048)
          .default_text("model"),
      check_size("baseline", &self::baseline,
                 "How many answer with no persona, to compare with real answers."),
      check_size("back_test", &self::back_test,
                 "How many reviewers are tested on a review that they really wrote.")};
  return table;
}

void refuse_any(const settings_reader& values, const std::vector<std::string>& names,
                std::string_view problem) {
  for (const auto& name : names) {
    if (values.has(name)) {
      values.refuse(name, problem);
    }
  }
}

void read_review_history(const settings_reader& values, std::string_view language,
                         survey_settings& settings) {
  history_settings history{.methods = {people::method::scp}, .users = settings.size.value_or(people_max)};
  reviewer_table().read(values, history);
  if (!values.has("min_other_reviews") && !history.borrows_negatives()) {
    history.min_other_reviews = 0;
  }
  history.complete(values, language);
  settings.resolved = reviewer_table().write(history, std::move(settings.resolved));
  settings.review_history = std::move(history);
}

/// Respondents come from `[data] people`, from `[data] reviews`, or from quotas alone.
void read_source(const settings_reader& values, const simulation::study_setup& setup,
                 survey_settings& settings) {
  settings.quotas = parse_quotas(values, settings.size);
  const bool has_people = setup.files.contains("people");
  if (setup.files.contains("reviews")) {
    if (has_people) {
      throw setting_error{"data.people",
                          "A panel comes from people or from reviews. Remove one under [data]."};
    }
    refuse_any(values, {"quotas"}, "needs attributes, which reviews lack. Remove it, or use [data] people.");
    read_review_history(values, setup.language, settings);
  } else {
    auto only_for_reviews = reviewer_table().names();
    only_for_reviews.emplace_back("back_test");
    refuse_any(values, only_for_reviews, "is only for consumers from [data] reviews. Remove it.");
    settings.back_test = 0;
  }
  if (!has_people) {
    refuse_any(values, {"weights"},
               "names a column of [data] people, which is missing. Add that, or remove this.");
  }
  if (!has_people && !settings.review_history && settings.quotas.empty()) {
    throw setting_error{
        "data", R"(The panel has nobody in it. Under [data], add people = "FILE" or reviews = "FILE"; )"
                "or under [panel.quotas], shares such as gender = { female = 0.5, male = 0.5 }."};
  }
}

}  // namespace

setting_declarations survey_settings::declarations() {
  return survey_table().declarations();
}

survey_settings survey_settings::parse(const json& values, const simulation::study_setup& setup) {
  const auto& table = survey_table();
  auto settings = table.parse(
      values, "panel",
      {.embedding_model = simulation::default_embedding_model(setup.language), .resolved = values});
  const settings_reader reader{values, "panel"};
  read_source(reader, setup, settings);
  settings.questions = parse_questions(reader, setup.language);
  if (settings.themes && std::ranges::none_of(settings.questions, &question::is_open)) {
    reader.refuse("themes",
                  "needs answers in words. Add a question of the type text or review, or remove it.");
  }
  if (!setup.files.contains("human_answers")) {
    settings.baseline = 0;
  }
  if (!settings.needs().embedding_model.empty()) {
    settings.resolved.update(table.only({"embedding_model", "similarity_temperature"}).write(settings));
  }
  if (settings.themes) {
    settings.resolved.update(table.only({"max_themes", "theme_sample"}).write(settings));
  }
  return settings;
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
