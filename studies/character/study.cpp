#include "studies/character/study.hpp"

#include "core/language.hpp"
#include "core/text.hpp"
#include "datasets/documents.hpp"
#include "simulation/evolution/breeder.hpp"
#include "studies/character/exported.hpp"
#include "studies/character/marks.hpp"
#include "studies/character/pipeline.hpp"
#include "studies/character/report/report.hpp"
#include "studies/character/resources.hpp"
#include "studies/character/rows.hpp"

namespace understudy::character {
namespace {

/// A card's texts have it expanded when they are read, but the model and the judge would see a rule's as it
/// is.
void refuse_name_macro(const std::vector<rule>& rules) {
  for (std::size_t index = 0; const auto& each : rules) {
    const auto texts =
        each.text + each.judge.value_or("") + each.when.value_or("") + each.unless.value_or("");
    if (contains(ascii_lower(texts), "{{char}}")) {
      throw setting_error{
          fmt::format("character.rules[{}]", index),
          fmt::format(R"(The rule "{}" has {{{{char}}}}. Write "you", or the character's name.)", each.id)};
    }
    ++index;
  }
}

class character_study final : public simulation::study {
public:
  explicit character_study(simulation::study_setup setup)
      : settings_{study_settings::parse(setup)}, setup_{std::move(setup)} {}

  json resolved_settings() const override { return settings_; }

  simulation::model_needs needs() const override { return settings_.needs(); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    refuse_name_macro(settings_.rules);
    report::result_schema schema;
    const auto supplied = import_character(files, settings_, setup_, store, schema);
    schema.units = count_units(settings_, supplied);
    schema.pairs = fewest_test_questions(settings_, supplied);
    for (const auto index : settings_.checked()) {
      for (const auto method : settings_.arms) {
        schema.conditions.push_back({{"method", arm_names[method]}, {"rule", settings_.rules[index].id}});
      }
    }
    schema.metrics = schema.bootstrapped = schema.pooled = {"na", "ta", "usage"};
    schema.paired_by = "question";
    schema.control = {{"method", arm_names[settings_.has(arm::rules) ? arm::rules : settings_.arms.front()]}};
    schema.tallies = {"on_target", "breaks", "uses"};
    schema.samples = {{"title", "question"}, {"text", "text"}};
    schema.files = {std::string{questions_file}};
    if (settings_.drift_turns > 0) {
      schema.files.emplace_back(drift_file);
    }
    if (std::ranges::any_of(settings_.rules, &rule::is_tested_outside)) {
      schema.files.emplace_back(outside_file);
    }
    if (settings_.has(arm::evolved)) {
      evolution::describe_lineage(schema, "fitness", {"rule"});
    }
    if (std::ranges::any_of(settings_.rules, [](const rule& each) { return each.judge.has_value(); })) {
      schema.caveat = "The scores of rules that have a judge are model-labelled.";
    }
    return schema;
  }

  task<> run(simulation::context& ctx) const override {
    auto character = load_character([&](auto name) { return ctx.input(name); });
    character.embedding_model = settings_.embedding_model;
    character.retrieval = settings_.retrieval;
    character.prompt = setup_.prompts.sources().at("reply");
    character.model_settings["language"] = setup_.language;
    const auto builder = co_await simulation::prompt_builder::prepare(
        ctx, std::make_shared<simulation::prompt_builder>(std::move(character)));
    co_await run_pipeline(ctx, {shared(&settings_), shared(&setup_), builder});
  }

private:
  study_settings settings_;
  simulation::study_setup setup_;
};

simulation::prompt_variables templates() {
  using simulation::shape_of;
  const auto identity = shape_of({"name", "description"});
  auto variables = evolution::breeder_templates();
  variables.erase("demonstrations");
  variables.merge(simulation::reply_template());
  variables.merge(situation_template());
  variables["in_situation"] = shape_of({"situation", "question"});
  variables["judge"] = shape_of({"rule", "check", "question", "reply"});
  variables["mutant"] = shape_of({"rule", "mutant"}, identity);
  variables["questions"] = shape_of({"rule", "count", "has_kept", "within", "outside"}, identity);
  variables["questions"]["kept"].push_back(shape_of({"text"}));
  variables["partner"] = identity;
  variables["partner"]["turns"].push_back(shape_of({"is_own", "text"}));
  return variables;
}

/// Detects Japanese in the rules, which the operators rewrite. A rule may quote a word of another language.
std::string language_in(const json& settings) {
  std::string texts;
  for (const auto& each : member(settings, "rules")) {
    texts += text_at(each, "text");
  }
  texts = texts.empty() ? text_at(settings, "name") + text_at(settings, "description") : texts;
  return has_kana(texts) && ascii_byte_surplus(texts) < 0 ? "ja" : "";
}

}  // namespace

simulation::study_definition define() {
  return {.name = "character",
          .revision = 2,
          .default_max_tokens = simulation::default_reply_tokens,
          .optional_data = {"dialogues", "documents", "questions", "card", "marks"},
          .folder_data = {"dialogues", "documents", "marks"},
          .layouts = {&datasets::dialogue_layout(), &datasets::document_layout(), &question_layout(),
                      &mark_layout()},
          .settings = study_settings::declarations(),
          .prompts = templates(),
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<character_study>,
          .language_in = language_in,
          .character_file_of = character_file_of,
          .exports_character = true,
          .report = define_report()};
}

}  // namespace understudy::character
