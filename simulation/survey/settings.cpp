#include "simulation/survey/settings.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "simulation/survey/question_settings.hpp"
#include "simulation/survey/questionnaire.hpp"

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
            .members = question_settings()},
           {.name = "wording",
            .schema = type("string"),
            .help = "Which text is asked, of a question that has several.",
            .default_text = "the first",
            .sweeps = true},
           {.name = "elicit",
            .schema = one_of(elicitation_names.all()),
            .help = "How the model gives its answers to scales and choices.",
            .default_text = "answer; words with anchors",
            .sweeps = true}}),
      integer("concepts_per_person", &self::concepts_per_person, 1, 100,
              "How many concepts each respondent is asked about.")
          .default_text("all"),
      flag("reverse_scales", &self::reverse_scales,
           "Whether half of the respondents see each labelled scale from its top."),
      text("weights", &self::weights, "The column of [data] people that holds survey weights."),
      columns("show", &self::shown, "Columns of people or concepts that a model may be told."),
      columns("hide", &self::hidden, "Columns of people or concepts that no model is told."),
      columns("persona", &self::persona, "The only columns of the people that a model is told.")
          .default_text("all that are not withheld")
          .sweeps(),
      text("instructions", &self::instructions, "What the model is told before who it is to be.")
          .kind(setting_kind::text_or_file)
          .sweeps(),
      number("margin", &self::margin, 0.001, 0.3, "The margin of error to plan real fieldwork for."),
      columns("segments", &self::segments, "The columns and questions to cross-tabulate by.")
          .default_text("the quotas, or three with few groups"),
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

const settings_table<survey_settings>& people_table() {
  static const settings_table<survey_settings> table{
      survey_table().only(
          {"size", "quotas", "weights", "show", "hide", "persona", "instructions", "segments"}),
      settings_table<survey_settings>::unbound(reviewer_table().declarations())};
  return table;
}

settings_table<survey_settings> theme_table() {
  return survey_table().only({"themes", "max_themes", "theme_sample", "analyst"});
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
                          "People come from a table or from reviews. Remove one under [data]."};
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
  if (settings.review_history) {
    refuse_any(values, {"persona", "instructions"}, "is not for consumers from [data] reviews. Remove it.");
  }
  if (setup.files.contains("simulated_answers")) {
    refuse_any(values, {"themes", "concepts_per_person"},
               "needs a model's own interviews, and data.simulated_answers stands in for those. Remove it.");
    settings.back_test = 0;
  } else if (!has_people && !settings.review_history && settings.quotas.empty() &&
             !setup.files.contains("human_choices")) {
    throw setting_error{
        "data",
        fmt::format(R"(The {0} has nobody in it. Under [data], add people = "FILE" or reviews = "FILE"; )"
                    "or under [{0}.quotas], shares such as gender = {{ female = 0.5, male = 0.5 }}.",
                    settings.table)};
  }
  settings.persona_columns = settings.persona.value_or(std::vector<std::string>{});
  for (const auto& columns : member(setup.swept, "persona")) {
    std::ranges::transform(columns, std::back_inserter(settings.persona_columns), to_display_string);
  }
}

/// Moves the `segments` that name a question to `answer_segments`.
void find_answer_segments(survey_settings& settings) {
  if (!settings.segments) {
    return;
  }
  std::erase_if(*settings.segments, [&](const std::string& name) {
    const auto* question = find_question(settings.questions, name);
    const bool is_answer = question != nullptr && !question->is_per_concept() &&
                           (question->is(question_type::choice) || question->is_scale());
    if (is_answer) {
      settings.answer_segments.push_back(name);
    }
    return is_answer;
  });
}

/// The fewest tokens that an answer may need within a page's reply.
std::size_t reply_tokens_of(const question& question) {
  constexpr std::size_t field = 8;
  constexpr std::size_t words = 60;
  if (question.elicit == elicitation::probabilities) {
    return field + 8 * (question.has_points() ? question.points() : question.options.size());
  }
  if (question.is(question_type::sum) || question.is(question_type::rank)) {
    return field + question.options.size() * (question.is(question_type::sum) ? 6 : 3);
  }
  return field + (question.is_open() ? words : 0);
}

void check_page_sizes(const survey_settings& settings, std::size_t max_tokens) {
  for (const auto ask : {timing::before, timing::each, timing::after}) {
    for (const auto& members : pages_of(settings.questions, ask)) {
      std::size_t tokens = 0;
      for (const auto* question : members) {
        tokens += reply_tokens_of(*question);
      }
      if (members.size() > 1 && tokens > max_tokens) {
        throw setting_error{
            members.front()->key + ".id",
            fmt::format("The page that starts with {} has {} questions, whose answers do not fit in "
                        "max_tokens = {}. Split the page, or set max_tokens = {}.",
                        members.front()->id, members.size(), max_tokens, 2 * tokens)};
      }
    }
  }
}

}  // namespace

setting_declarations survey_settings::declarations() {
  return survey_table().declarations();
}

survey_settings survey_settings::parse(const json& values, const simulation::study_setup& setup,
                                       bool has_concepts) {
  const auto& table = survey_table();
  auto settings = table.parse(
      values, "panel",
      {.embedding_model = simulation::default_embedding_model(setup.language), .resolved = values});
  const settings_reader reader{values, "panel"};
  read_source(reader, setup, settings);
  settings.questions = parse_questions(reader, setup.language, has_concepts);
  settings.is_opinion_survey = !has_concepts && !settings.questions.empty();
  find_answer_segments(settings);
  if (const auto cap = setup.caps.find(""); cap != setup.caps.end()) {
    check_page_sizes(settings, cap->second);
  }
  if (settings.themes && std::ranges::none_of(settings.questions, &question::is_open)) {
    reader.refuse("themes",
                  "needs answers in words. Add a question of the type text or review, or remove it.");
  }
  if (!setup.files.contains("human_answers") || setup.files.contains("simulated_answers")) {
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

setting_declarations survey_settings::people_declarations() {
  return people_table().declarations();
}

setting_declarations survey_settings::theme_declarations() {
  return theme_table().declarations();
}

survey_settings survey_settings::parse_people(std::string table, const simulation::study_setup& setup) {
  const settings_reader reader{setup.settings, table};
  survey_settings settings{
      .table = std::move(table), .baseline = 0, .back_test = 0, .resolved = setup.settings};
  people_table().read(reader, settings);
  theme_table().read(reader, settings);
  read_source(reader, setup, settings);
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
