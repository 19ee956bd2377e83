#include "studies/character/study.hpp"

#include "core/language.hpp"
#include "core/text.hpp"
#include "datasets/documents.hpp"
#include "studies/character/drift.hpp"
#include "studies/character/production.hpp"
#include "studies/evolution/breeder.hpp"

namespace understudy::character {
namespace {

class character_study final : public studies::study {
public:
  explicit character_study(studies::setup given)
      : chosen_{study_settings::parse(given)}, given_{std::move(given)} {}

  json resolved_settings() const override { return chosen_; }

  studies::model_needs needs() const override { return chosen_.needs(); }

  studies::design import(const studies::data_files& files, const studies::input_sink& store) const override {
    studies::design found;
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

  task<> run(studies::context& ctx) const override {
    auto who = load_portrait([&](auto name) { return ctx.input(name); });
    who.embedding_model = chosen_.embedding_model;
    who.recalls = chosen_.recalls;
    who.prompt = given_.prompts.sources().at("reply");
    who.voice["language"] = given_.language;
    const auto plays = co_await player::prepare(ctx, std::make_shared<player>(std::move(who)));
    co_await produce(ctx, {shared(&chosen_), shared(&given_), plays});
  }

private:
  study_settings chosen_;
  studies::setup given_;
};

/// Each rule that has a check has the wording that the report names as `exported`.
json portray(const studies::stored_run& run, const std::string& person) {
  if (!person.empty()) {
    throw input_error{"A run of the character study has one character. Leave out --as."};
  }
  const auto& own = run.experiment.at("character");
  auto who = load_portrait(run.input);
  who.speak_as(run.experiment);
  who.embedding_model = text_at(own, "embedding_model");
  who.recalls = studies::recall::parse({own, "character"});
  who.prompt = run.experiment.at("prompts").at("reply");
  const auto tested = run.summary().at("rules");
  for (const auto& each : own.at("rules")) {
    const auto found =
        std::ranges::find(tested, each.at("id"), [](const json& one) { return one.at("of").at("rule"); });
    who.rules.push_back(found == tested.end() ? each.at("text") : found->at("exported"));
  }
  return who;
}

studies::prompt_variables templates() {
  using studies::shape_of;
  const auto about = shape_of({"name", "description"});
  auto all = evolution::breeder_templates();
  all.erase("demonstrations");
  all.merge(reply_template());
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
  return has_kana(texts) && lead_of_ascii(texts) < 0 ? "ja" : "";
}

}  // namespace

studies::definition define() {
  return {.name = "character",
          .revision = 2,
          .default_max_tokens = 400,
          .optional_data = {"dialogues", "documents", "questions", "card"},
          .folder_data = {"documents"},
          .layouts = {&datasets::dialogue_layout(), &datasets::document_layout(), &question_layout()},
          .roles = {{"teacher", "teacher", 2048}, {"judge", "judge", 1024}, {"partner", "partner", 400}},
          .prompts = templates(),
          .sweepable = {"retrieve", "retrieve_documents", "memory_tokens", "usage_floor", "teacher"},
          .make = studies::make<character_study>,
          .language_in = language_in,
          .portray = portray};
}

}  // namespace understudy::character
