#include "studies/persona/settings.hpp"

#include "core/text.hpp"

namespace understudy::persona {
namespace {

using persona_table = settings_table<study_settings>;

/// A lone number counts as a list of one.
std::vector<double> read_numbers(const settings_reader& values, const setting_declaration& row,
                                 const json& example) {
  const auto& list = values.raw(row.name);
  if (!std::ranges::all_of(list, &json::is_number) || list.is_object() || list.empty()) {
    values.refuse(row.name, fmt::format("must be a list of numbers, such as {}.", to_text(example)));
  }
  return {list.begin(), list.end()};
}

std::pair<double, double> read_trait_scale(const settings_reader& values, const setting_declaration& row) {
  const auto scale = read_numbers(values, row, study_settings{}.trait_scale);
  if (scale.size() != 2 || scale[0] >= scale[1]) {
    values.refuse(row.name, "must be the lowest and the highest score, such as [1, 5].");
  }
  return {scale[0], scale[1]};
}

json read_learning_rates(const settings_reader& values, const setting_declaration& row) {
  auto rates = read_numbers(values, row, study_settings{}.trainer.at(row.name));
  if (std::ranges::any_of(rates, [](double rate) { return rate <= 0 || rate >= 1; })) {
    values.refuse(row.name, "must each be above 0 and below 1, such as 1e-4.");
  }
  return rates;
}

std::string read_questionnaire_name(const settings_reader& values, const setting_declaration& row) {
  auto name = ascii_lower(setting::read_text(values, row));
  if (name != "ipip-50" && name != "tipi") {
    values.refuse(row.name, R"(must be "ipip-50", "tipi", or a file such as "scale.csv".)");
  }
  return name;
}

void read_speakers(const settings_reader& values, const setting_declaration& row, study_settings& settings) {
  if (const auto& ids = values.raw(row.name); ids.is_array() || ids.is_string()) {
    for (const auto& id : ids) {
      if (std::ranges::count(settings.speaker_ids, to_display_string(id)) == 0) {
        settings.speaker_ids.push_back(to_display_string(id));
      }
    }
  }
  if (settings.speaker_ids.empty()) {
    settings.speaker_count = setting::read_integer(values, row);
  }
}

json write_speakers(const study_settings& settings) {
  return settings.speaker_ids.empty() ? json(settings.speaker_count) : json(settings.speaker_ids);
}

void read_models(const settings_reader& values, const setting_declaration& row, study_settings& settings) {
  const settings_reader models{values.raw(row.name), values.key(row.name), names_of(row.members)};
  for (const auto& name : models.names()) {
    settings.models[arm_names.find(name).value()] = models.text(name).value();
  }
}

json write_models(const study_settings& settings) {
  json models;
  for (const auto& [method, pattern] : settings.models) {
    models[arm_names[method]] = pattern;
  }
  return models;
}

/// A setting that is stored under its name in `study_settings::trainer`.
persona_table trainer_setting(const setting_declaration& declaration,
                              const std::function<json(const settings_reader&, const setting_declaration&)>&
                                  read = setting::read_integer) {
  return {declaration,
          [read](const auto& values, const auto& row, study_settings& settings) {
            settings.trainer[row.name] = read(values, row);
          },
          [name = declaration.name](const study_settings& settings) { return settings.trainer.at(name); }};
}

const persona_table& study_table() {
  using namespace setting;
  using self = study_settings;
  static const persona_table table{
      persona_table({"speakers", range({"integer", "array", "string"}, 1, 1000),
                     "How many speakers to draw, or their ids."},
                    read_speakers, write_speakers),
      integer("min_dialogues", &self::dialogues_min, 1, 1'000'000,
              "How many dialogues a speaker needs to be drawn."),
      custom({"trait_scale", type("array"), "The lowest and the highest score in [data] traits."},
             &self::trait_scale, read_trait_scale),
      integer("examples", &self::examples, 0, 100, "How many dialogues the arm prompted is shown."),
      custom({"questionnaire", type("string"), R"(The Big Five scale: "ipip-50", "tipi" or a file.)",
              setting_kind::file},
             &self::questionnaire, read_questionnaire_name),
      persona_table::unbound(
          {{"tipi", type("string"), "A file with the ten items for the rating sheet.", setting_kind::file}}),
      integer("epochs", &self::epochs, 1, 100, "How many passes tuning makes over the data."),
      trainer_setting({"learning_rates", type({"array", "number"}), "The learning rates that tuning tries."},
                      read_learning_rates),
      trainer_setting({"lora_rank", range("integer", 1, 1024), "The rank of the LoRA adapter."}),
      trainer_setting({"lora_alpha", range("integer", 1, 4096), "The scale of the LoRA adapter."}),
      trainer_setting({"validation_replies", range("integer", 1, 100'000),
                       "How many replies choose among the tuned models."}),
      integer("max_dialogues", &self::dialogues_max, 3, 1'000'000, "The most dialogues of each speaker.")
          .default_text("all"),
      integer("max_replies", &self::replies_max, 1, 1'000'000, "The most test replies of each speaker.")
          .default_text("all"),
      text("annotator", &self::annotator, "The model that writes the speakers' thoughts.")
          .role("annotator", 4096)
          .default_text("model"),
      text("judge", &self::judge, "A model that also fills in the rating sheets.").role("judge", 1024),
      text("thought_judge", &self::thought_judge, "A model that rates the annotator's thoughts.")
          .role("thought_judge", 2048),
      choice("poor_thoughts", &self::poor_thoughts, poor_thought_action_names,
             "What becomes of a thought that thought_judge finds fault with."),
      choices("arms", &self::arms, arm_names, "The ways of playing a speaker to compare.")
          .default_text("by steps and models"),
      choices("steps", &self::steps, step_names, "The parts of the study to carry out.")
          .default_text("all, but tune only if needed"),
      persona_table(
          {.name = "models",
           .schema = type("object"),
           .help = "Models that were tuned elsewhere.",
           .members = {{"plain", type("string"), "The model for the arm plain.", setting_kind::model},
                       {"thinking", type("string"), "The model for the arm thinking.", setting_kind::model}}},
          read_models, write_models),
      simulation::scoring_settings::table().within(&self::scoring)};
  return table;
}

/// Whichever of `arms` and `steps` is left out follows from the other.
void complete_plan(const settings_reader& table, const simulation::study_setup& setup,
                   study_settings& settings) {
  const auto lacks_model = [&](arm method) { return is_tuned(method) && !settings.models.contains(method); };
  if (settings.steps.empty()) {
    settings.steps = {step::annotate, step::export_files, step::replies, step::questionnaire,
                      step::rating_sheets};
    if (std::ranges::any_of(settings.arms, lacks_model)) {
      settings.steps.insert(step::tune);
    }
    if (!setup.swept.empty()) {
      settings.steps.erase(step::export_files);
    }
  }
  if (setup.files.contains("ratings")) {
    settings.steps.insert(step::rating_sheets);
  }
  if (settings.arms.empty()) {
    settings.arms = {arm::base, arm::plain, arm::thinking};
    if (!settings.has(step::tune)) {
      std::erase_if(settings.arms, lacks_model);
      settings.arms.insert(arm::prompted);
    }
  }
  const auto untuned = std::ranges::find_if(settings.arms, lacks_model);
  if (untuned != settings.arms.end() && settings.evaluates() && !settings.has(step::tune)) {
    table.refuse("arms", fmt::format("has {0}, which needs a tuned model. Add \"tune\" to steps, or under "
                                     "[persona.models] add {0} = \"provider/model\".",
                                     arm_names[*untuned]));
  }
}

void check_sweep(const settings_reader& table, const simulation::study_setup& setup,
                 const study_settings& settings) {
  if (!setup.swept.empty() && settings.has(step::export_files)) {
    table.refuse("steps",
                 "has \"export\", but a sweep writes no training files. Remove it, and get them from a run "
                 "without [sweep], which reuses the thoughts.");
  }
  for (const auto& [method, pattern] : settings.models) {
    if (member(setup.swept, "model").size() > 1 && !contains(pattern, "{model}")) {
      table.refuse("models", fmt::format("names the same {0} model for every swept one. Put {{model}} in its "
                                         "name, as in {0} = \"gpus/{{model}}-{{speaker}}-{0}\".",
                                         arm_names[method]));
    }
  }
}

std::string fill_in(std::string pattern, std::string_view field, std::string_view value) {
  for (auto at = pattern.find(field); at != std::string::npos; at = pattern.find(field, at + value.size())) {
    pattern.replace(at, field.size(), value);
  }
  return pattern;
}

}  // namespace

setting_declarations study_settings::declarations() {
  return study_table().declarations();
}

study_settings study_settings::parse(const simulation::study_setup& setup) {
  study_settings defaults;
  // The paper's corpus is Japanese, so without a language no English-only model will do.
  if (setup.language.empty()) {
    defaults.scoring.models.bertscore_model = "google-bert/bert-base-multilingual-cased";
    defaults.scoring.models.embedding_model = simulation::default_embedding_model("ja");
  }
  auto settings = study_table().parse(setup.settings, "persona", std::move(defaults));
  const settings_reader values{setup.settings, "persona"};
  // The client has moved a file's name to [data].
  if (values.text("tipi")) {
    values.refuse("tipi", R"(must be a file, such as "tipi-j.csv".)");
  }
  complete_plan(values, setup, settings);
  check_sweep(values, setup, settings);
  if (settings.thought_judge.empty() && settings.poor_thoughts != study_settings{}.poor_thoughts) {
    values.refuse("poor_thoughts", "needs a judge. Add thought_judge = \"provider/model\".");
  }
  settings.scoring.complete(setup.language);
  return settings;
}

std::vector<arm> study_settings::exported() const {
  std::vector<arm> tuned;
  std::ranges::copy_if(arms, std::back_inserter(tuned), is_tuned);
  if (!has(step::export_files)) {
    return {};
  }
  return tuned.empty() ? std::vector{arm::plain, arm::thinking} : tuned;
}

bool study_settings::annotates_all() const {
  return has(step::annotate) || tunes(arm::thinking) || std::ranges::count(exported(), arm::thinking) > 0;
}

std::optional<runtime_model> study_settings::named_model(arm method, const std::string& speaker_id,
                                                         std::string_view base) const {
  if (!models.contains(method)) {
    return std::nullopt;
  }
  const auto base_name = base.substr(base.rfind('/') + 1);
  return runtime_model{fill_in(fill_in(models.at(method), "{model}", base_name), "{speaker}", speaker_id)};
}

simulation::model_needs study_settings::needs() const {
  auto needed = has(step::replies) ? scoring.models : simulation::model_needs{};
  if (annotates()) {
    needed.roles["annotator"] = annotator;
  }
  if (annotates() && !thought_judge.empty()) {
    needed.roles["thought_judge"] = thought_judge;
  }
  if (has(step::rating_sheets) && !judge.empty()) {
    needed.roles["judge"] = judge;
  }
  needed.tunes = tunes(arm::plain) || tunes(arm::thinking);
  for (const auto& [method, pattern] : models) {
    if (arms.contains(method) && evaluates()) {
      needed.runtime_models[fmt::format("persona.models.{}", arm_names[method])] = pattern;
    }
  }
  return needed;
}

void to_json(json& out, const study_settings& settings) {
  out = study_table().write(settings);
}

}  // namespace understudy::persona
