#include "studies/character/settings.hpp"

#include "core/text.hpp"

namespace understudy::character {
namespace {

constexpr std::size_t attempts_per_question = 5;

/// `together` and `untuned` follow from other settings, and cannot be listed.
constexpr enum_names<arm, 3> listed_arm_names{{"rag", "rules", "evolved"}};

settings_table<study_settings> rules_setting() {
  const auto text = setting::type("string");
  return settings_table<study_settings>(
      {.name = "rules",
       .schema = setting::type("array"),
       .help = "The rules that the character is to keep.",
       .members = {{"id", text, "The rule's name in the results."},
                   {"text", text, "The rule as the model is told it."},
                   {"good", text, "A regular expression for what a reply should use."},
                   {"bad", text, "A regular expression for what a reply must avoid."},
                   {"judge", text, "What the judge checks, in place of good and bad."},
                   {"when", text, "The situation in which alone the rule holds."},
                   {"unless", text, "The situation in which the rule does not hold."}}},
      [](const auto& values, const auto& row, study_settings& settings) {
        settings.rules = rule::parse_all(values, names_of(row.members));
      },
      [](const study_settings& settings) { return json(settings.rules); });
}

const settings_table<study_settings>& study_table() {
  using namespace setting;
  using self = study_settings;
  static const settings_table<self> table{
      text("name", &self::name, "The character's name.").default_text("the card's"),
      text("description", &self::description, "Who the character is.").kind(setting_kind::text_or_file),
      simulation::embedding_model_setting(&self::embedding_model,
                                          "The model that retrieves texts and compares questions."),
      text("teacher", &self::teacher, "The model that writes questions and wordings.")
          .role("teacher", 2048)
          .default_text("model")
          .sweeps(),
      text("judge", &self::judge, "The model that labels replies and wordings.")
          .role("judge", 1024)
          .default_text("teacher"),
      text("partner", &self::partner, "The model that plays the user in long conversations.")
          .role("partner", 400)
          .default_text("teacher"),
      simulation::retrieval_limits::table().sweeps().within(&self::retrieval),
      choices("arms", &self::arms, listed_arm_names, "The ways of prompting the character to compare."),
      integer("questions", &self::questions, 2, 1000, "How many questions each rule has.").default_text("24"),
      integer("samples", &self::samples, 1, 1000, "How many replies each test question gets."),
      integer("question_attempts", &self::question_attempts, 2, 100'000,
              "The most questions that are tried for a rule.")
          .default_text("five times questions"),
      integer("population", &self::population, 2, 1000, "How many wordings of a rule evolve together."),
      integer("steps", &self::steps, 0, 100'000, "How many mutations each rule gets."),
      integer("redraws", &self::redraws, 0, 100,
              "How often a wording that the judge rejects is written again."),
      number("usage_floor", &self::usage_floor, 0, 1,
             "The least usage that a wording must keep, relative to the arms rag and rules.")
          .sweeps(),
      number("overuse_penalty", &self::overuse_penalty, 0, 1,
             "How much fitness a wording loses for using the expression more than the arm rag does.")
          .default_text("0")
          .sweeps(),
      flag("stop_early", &self::stop_early, "Whether evolution stops once a wording has fitness 1."),
      integer("max_rule_tokens", &self::rule_tokens_max, 4, 100'000, "The longest wording.")
          .default_text("200, or twice the longest rule"),
      integer("drift_turns", &self::drift_turns, 0, 1000,
              "How many turns a long conversation has; 0 for none."),
      integer("drift_conversations", &self::drift_conversations, 1, 1000,
              "How many long conversations each arm has."),
      integer("tune_epochs", &self::tune_epochs, 1, 100,
              "Tunes the model on the dialogues first, in this many passes.")
          .default_text("no tuning"),
      number("tune_learning_rate", &self::tune_learning_rate, 1e-7, 0.1, "The learning rate of that tuning.")
          .default_text("0.0002"),
      rules_setting()};
  return table;
}

void fill_in_defaults(const settings_reader& values, study_settings& settings) {
  for (auto* model : {&settings.judge, &settings.partner}) {
    *model = model->empty() ? settings.teacher : *model;
  }
  if (!values.has("question_attempts")) {
    settings.question_attempts = attempts_per_question * settings.questions_to_write();
  }
  if (!values.has("max_rule_tokens")) {
    for (const auto& each : settings.rules) {
      settings.rule_tokens_max = std::max(settings.rule_tokens_max, 2 * approximate_tokens(each.text));
    }
  }
  std::ranges::sort(settings.arms);
  if (settings.has(arm::evolved) && settings.checked().size() > 1) {
    settings.arms.push_back(arm::together);
  }
  if (settings.tune_epochs && settings.has(arm::rules)) {
    settings.arms.push_back(arm::untuned);
  }
}

}  // namespace

setting_declarations study_settings::declarations() {
  return study_table().declarations();
}

study_settings study_settings::parse(const simulation::study_setup& setup) {
  auto settings = study_table().parse(
      setup.settings, "character", {.embedding_model = simulation::default_embedding_model(setup.language)});
  const settings_reader values{setup.settings, "character"};
  settings.name = std::string{trim(settings.name)};
  settings.description = std::string{trim(settings.description)};
  fill_in_defaults(values, settings);

  if (settings.name.empty() && !setup.files.contains("card")) {
    values.refuse("name", "is missing. Under [character], add name = \"NAME\".");
  }
  if (settings.checked().empty() &&
      (settings.drift_turns > 0 || setup.files.contains("questions") || setup.files.contains("marks"))) {
    values.refuse("rules",
                  "has no rule with a check, so there is nothing to test. Add good and bad, or a judge.");
  }
  if (settings.tune_learning_rate && !settings.tune_epochs) {
    values.refuse("tune_learning_rate", "does nothing without tune_epochs. Add that, or remove this.");
  }
  if (settings.checked().empty() && setup.files.empty()) {
    settings.embedding_model.clear();
  }
  return settings;
}

simulation::model_needs study_settings::needs() const {
  simulation::model_needs models{.embedding_model = embedding_model, .tunes = tune_epochs.has_value()};
  if (!checked().empty()) {
    models.roles = {{"teacher", teacher}, {"judge", judge}};
  }
  if (drift_turns > 0) {
    models.roles["partner"] = partner;
  }
  return models;
}

std::vector<std::size_t> study_settings::checked() const {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    if (rules[index].is_checked()) {
      indices.push_back(index);
    }
  }
  return indices;
}

std::vector<std::string> study_settings::wordings() const {
  std::vector<std::string> texts(rules.size());
  std::ranges::transform(rules, texts.begin(), &rule::text);
  return texts;
}

void to_json(json& out, const study_settings& settings) {
  auto listed = settings;
  std::erase(listed.arms, arm::together);
  std::erase(listed.arms, arm::untuned);
  out = study_table().write(listed);
}

}  // namespace understudy::character
