#include "studies/character/study.hpp"

#include "core/language.hpp"
#include "core/text.hpp"
#include "datasets/documents.hpp"
#include "simulation/evolution/breeder.hpp"
#include "studies/character/drift.hpp"
#include "studies/character/production.hpp"
#include "studies/character/report/report.hpp"
#include "studies/character/resources.hpp"

namespace understudy::character {
namespace {

class character_study final : public simulation::study {
public:
  explicit character_study(simulation::study_setup given)
      : chosen_{study_settings::parse(given)}, given_{std::move(given)} {}

  json resolved_settings() const override { return chosen_; }

  simulation::model_needs needs() const override { return chosen_.needs(); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema found;
    found.units = count_units(chosen_, import_character(files, chosen_, given_, store, found));
    for (const auto place : chosen_.checked()) {
      for (const auto method : chosen_.arms) {
        found.conditions.push_back({{"method", arm_names[method]}, {"rule", chosen_.rules[place].id}});
      }
    }
    found.metrics = found.bootstrapped = found.pooled = {"na", "ta", "usage"};
    found.paired_by = "question";
    found.control = {{"method", arm_names[chosen_.has(arm::rules) ? arm::rules : chosen_.arms.front()]}};
    found.tallies = {"on_target", "breaks", "uses"};
    found.samples = {{"title", "question"}, {"text", "text"}};
    found.files = {std::string{questions_file}};
    if (chosen_.drift_turns > 0) {
      found.files.emplace_back(drift_file);
    }
    if (chosen_.has(arm::evolved)) {
      evolution::describe_lineage(found, "fitness", {"rule"});
    }
    if (std::ranges::any_of(chosen_.rules, [](const rule& each) { return !each.judge.empty(); })) {
      found.caveat = "The scores of rules that have a judge are model-labelled.";
    }
    return found;
  }

  task<> run(simulation::context& ctx) const override {
    auto who = load_portrait([&](auto name) { return ctx.input(name); });
    who.embedding_model = chosen_.embedding_model;
    who.recalls = chosen_.recalls;
    who.prompt = given_.prompts.sources().at("reply");
    who.model_settings["language"] = given_.language;
    const auto plays = co_await simulation::prompt_builder::prepare(
        ctx, std::make_shared<simulation::prompt_builder>(std::move(who)));
    co_await produce(ctx, {shared(&chosen_), shared(&given_), plays});
  }

private:
  study_settings chosen_;
  simulation::study_setup given_;
};

/// Each rule that has a check has the wording that the report names as `exported`.
json character_file_of(const simulation::stored_run& run, const std::string& person) {
  if (!person.empty()) {
    throw input_error{"A run of the character study has one character. Leave out --as."};
  }
  const auto& own = run.experiment.at("character");
  auto who = load_portrait(run.input);
  who.speak_as(run.experiment);
  who.embedding_model = text_at(own, "embedding_model");
  who.recalls = simulation::recall::parse({own, "character"});
  who.prompt = run.experiment.at("prompts").at("reply");
  const auto tested = run.summary().at("rules");
  for (const auto& each : own.at("rules")) {
    const auto found =
        std::ranges::find(tested, each.at("id"), [](const json& one) { return one.at("of").at("rule"); });
    who.rules.push_back(found == tested.end() ? each.at("text") : found->at("exported"));
  }
  return who;
}

simulation::prompt_variables templates() {
  using simulation::shape_of;
  const auto about = shape_of({"name", "description"});
  auto all = evolution::breeder_templates();
  all.erase("demonstrations");
  all.merge(simulation::reply_template());
  all["judge"] = shape_of({"rule", "check", "question", "reply"});
  all["mutant"] = shape_of({"rule", "mutant"}, about);
  all["questions"] = shape_of({"rule", "count", "has_kept"}, about);
  all["questions"]["kept"].push_back(shape_of({"text"}));
  all["partner"] = about;
  all["partner"]["turns"].push_back(shape_of({"is_own", "text"}));
  return all;
}

/// That of the rules, which the operators rewrite. A rule may well quote a word of another language.
std::string language_in(const json& own) {
  std::string texts;
  for (const auto& each : member(own, "rules")) {
    texts += text_at(each, "text");
  }
  texts = texts.empty() ? text_at(own, "name") + text_at(own, "description") : texts;
  return has_kana(texts) && ascii_byte_surplus(texts) < 0 ? "ja" : "";
}

}  // namespace

simulation::study_definition define() {
  return {.name = "character",
          .revision = 2,
          .default_max_tokens = simulation::default_reply_tokens,
          .optional_data = {"dialogues", "documents", "questions", "card"},
          .folder_data = {"documents"},
          .layouts = {&datasets::dialogue_layout(), &datasets::document_layout(), &question_layout()},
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
