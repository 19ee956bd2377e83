#include "studies/persona/settings.hpp"

#include "core/text.hpp"
#include "simulation/settings_table.hpp"

namespace understudy::persona {
namespace {

template <class Enum, std::size_t Count>
std::set<Enum> read_set(const settings_reader& table, std::string_view name,
                        const enum_names<Enum, Count>& names) {
  const auto listed = simulation::values_named(table, name, names).value_or(std::vector<Enum>{});
  return {listed.begin(), listed.end()};
}

/// A lone number counts as a list of one.
std::vector<double> numbers_at(const settings_reader& table, std::string_view name,
                               std::vector<double> usual) {
  const auto& given = table.raw(name);
  if (!std::ranges::all_of(given, &json::is_number) || given.is_object() || given == json::array()) {
    table.refuse(name, fmt::format("must be a list of numbers, such as {}.", to_text(usual)));
  }
  return given.is_null() ? std::move(usual) : std::vector<double>{given.begin(), given.end()};
}

void read_speakers(const settings_reader& table, study_settings& chosen) {
  if (const auto& given = table.raw("speakers"); given.is_array() || given.is_string()) {
    for (const auto& id : given) {
      if (std::ranges::count(chosen.speaker_ids, to_display_string(id)) == 0) {
        chosen.speaker_ids.push_back(to_display_string(id));
      }
    }
  }
  if (chosen.speaker_ids.empty()) {
    chosen.speaker_count = table.integer("speakers", 1, 1000).value_or(chosen.speaker_count);
  }
  chosen.dialogues_min = table.integer("min_dialogues", 1, 1'000'000).value_or(chosen.dialogues_min);
  chosen.dialogues_max = table.integer("max_dialogues", 3, 1'000'000);
  chosen.replies_max = table.integer("max_replies", 1, 1'000'000);
  const auto scale = numbers_at(table, "trait_scale", {1, 7});
  if (scale.size() != 2 || scale[0] >= scale[1]) {
    table.refuse("trait_scale", "must be the lowest and the highest score, such as [1, 5].");
  }
  chosen.trait_scale = {scale[0], scale[1]};
}

/// Whichever of `arms` and `steps` is left out follows from the other.
void read_plan(const settings_reader& table, const simulation::study_setup& given, study_settings& chosen) {
  const settings_reader models{table.raw("models"), table.key("models"), {"plain", "thinking"}};
  for (const auto& name : models.names()) {
    chosen.models[*arm_names.find(name)] = models.text(name).value();
  }
  chosen.arms = read_set(table, "arms", arm_names);
  chosen.steps = read_set(table, "steps", step_names);
  const auto lacks_model = [&](arm method) { return is_tuned(method) && !chosen.models.contains(method); };
  if (chosen.steps.empty()) {
    chosen.steps = {step::annotate, step::export_files, step::replies, step::questionnaire,
                    step::rating_sheets};
    if (std::ranges::any_of(chosen.arms, lacks_model)) {
      chosen.steps.insert(step::tune);
    }
  }
  if (given.files.contains("ratings")) {
    chosen.steps.insert(step::rating_sheets);
  }
  if (chosen.arms.empty()) {
    chosen.arms = {arm::base, arm::plain, arm::thinking};
    if (!chosen.has(step::tune)) {
      std::erase_if(chosen.arms, lacks_model);
      chosen.arms.insert(arm::prompted);
    }
  }
  const auto untuned = std::ranges::find_if(chosen.arms, lacks_model);
  if (untuned != chosen.arms.end() && chosen.evaluates() && !chosen.has(step::tune)) {
    table.refuse("arms", fmt::format("has {0}, which needs a tuned model. Add \"tune\" to steps, or under "
                                     "[persona.models] add {0} = \"provider/model\".",
                                     arm_names[*untuned]));
  }
}

void read_trainer(const settings_reader& table, study_settings& chosen) {
  const auto rates = numbers_at(table, "learning_rates", {5e-5, 1e-4, 2e-4});
  if (std::ranges::any_of(rates, [](double rate) { return rate <= 0 || rate >= 1; })) {
    table.refuse("learning_rates", "must each be above 0 and below 1, such as 1e-4.");
  }
  chosen.epochs = table.integer("epochs", 1, 100).value_or(chosen.epochs);
  chosen.trainer = {{"learning_rates", rates},
                    {"lora_rank", table.integer("lora_rank", 1, 1024).value_or(64)},
                    {"lora_alpha", table.integer("lora_alpha", 1, 4096).value_or(64)},
                    {"validation_replies", table.integer("validation_replies", 1, 100'000).value_or(100)}};
}

}  // namespace

study_settings study_settings::parse(const simulation::study_setup& given) {
  auto known = simulation::scoring_settings::setting_names();
  known.insert(known.end(),
               {"speakers", "min_dialogues", "max_dialogues", "max_replies", "trait_scale", "arms", "steps",
                "models", "annotator", "judge", "examples", "questionnaire", "tipi", "epochs",
                "learning_rates", "lora_rank", "lora_alpha", "validation_replies"});
  auto values = given.settings;
  if (!values.contains("metrics")) {
    values["metrics"] = {"bertscore", "rouge-1", "rouge-2", "rouge-l"};
  }
  // The paper's corpus is Japanese, so without a language no English-only model will do.
  if (given.language.empty() && !values.contains("bertscore_model")) {
    values["bertscore_model"] = "google-bert/bert-base-multilingual-cased";
  }
  if (given.language.empty() && !values.contains("embedding_model")) {
    values["embedding_model"] = simulation::usual_embedding_model("ja");
  }
  const settings_reader table{values, "persona", known};
  if (!given.swept.empty()) {
    throw setting_error{"sweep",
                        "the persona study cannot be swept. Run it once for each: annotations are reused."};
  }
  study_settings chosen;
  chosen.questionnaire = ascii_lower(table.text("questionnaire").value_or(chosen.questionnaire));
  if (chosen.questionnaire != "ipip-50" && chosen.questionnaire != "tipi") {
    table.refuse("questionnaire", R"(must be "ipip-50", "tipi", or a file such as "scale.csv".)");
  }
  if (table.text("tipi")) {
    table.refuse("tipi", R"(must be a file, such as "tipi-j.csv".)");
  }
  read_speakers(table, chosen);
  read_plan(table, given, chosen);
  read_trainer(table, chosen);
  chosen.annotator = table.text("annotator").value_or("");
  chosen.judge = table.text("judge").value_or("");
  chosen.examples = table.integer("examples", 0, 100).value_or(chosen.examples);
  chosen.scoring = simulation::scoring_settings::parse(table, given.language);
  return chosen;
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

simulation::model_needs study_settings::needs() const {
  auto needed = has(step::replies) ? scoring.models : simulation::model_needs{};
  if (annotates_all() || annotates_examples()) {
    needed.roles["annotator"] = annotator;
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

void to_json(json& out, const study_settings& chosen) {
  out = {{"speakers", chosen.speaker_ids.empty() ? json(chosen.speaker_count) : json(chosen.speaker_ids)},
         {"min_dialogues", chosen.dialogues_min},
         {"trait_scale", chosen.trait_scale},
         {"examples", chosen.examples},
         {"questionnaire", chosen.questionnaire},
         {"epochs", chosen.epochs}};
  out.update(chosen.trainer);
  for (const auto& [name, limit] :
       {std::pair{"max_dialogues", chosen.dialogues_max}, {"max_replies", chosen.replies_max}}) {
    if (limit) {
      out[name] = *limit;
    }
  }
  simulation::write_texts(out, {{"annotator", chosen.annotator}, {"judge", chosen.judge}});
  out["arms"] = simulation::names_of(chosen.arms, arm_names);
  out["steps"] = simulation::names_of(chosen.steps, step_names);
  for (const auto& [method, pattern] : chosen.models) {
    out["models"][arm_names[method]] = pattern;
  }
  chosen.scoring.write(out);
}

}  // namespace understudy::persona
