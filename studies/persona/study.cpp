#include "studies/persona/study.hpp"

#include "core/text.hpp"
#include "datasets/corpus.hpp"
#include "studies/persona/blind_test.hpp"
#include "studies/persona/character_file.hpp"
#include "studies/persona/imported_thoughts.hpp"
#include "studies/persona/pipeline.hpp"
#include "studies/persona/questionnaire.hpp"
#include "studies/persona/report/report.hpp"
#include "studies/persona/resources.hpp"
#include "studies/persona/select_speakers.hpp"

namespace understudy::persona {
namespace {

/// IPIP-50 starts with two items for each trait.
constexpr std::size_t interview_items = 10;

class persona_study final : public simulation::study {
public:
  explicit persona_study(simulation::study_setup setup)
      : settings_{study_settings::parse(setup)}, setup_{std::move(setup)} {
    choices_of({}, setup_.prompts);
  }

  json resolved_settings() const override { return settings_; }

  simulation::model_needs needs() const override { return settings_.needs(); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema schema;
    const auto [speakers, japanese] = import_speakers(files, store, schema);
    store("speakers", speakers);
    schema.data["japanese"] = japanese;
    import_scales(files, japanese, store, schema);
    if (files.contains("ratings")) {
      store("ratings", read_ratings(files.at("ratings"), setup_.columns));
    }

    const auto steps = pipeline_for(speakers);
    schema.units = steps.count_units();
    schema.files = steps.files();
    for (const auto method : settings_.arms) {
      schema.conditions.push_back({{"method", arm_names[method]}});
    }
    schema.metrics = settings_.has(step::replies) ? settings_.scoring.metrics : std::vector<std::string>{};
    schema.pairs = speakers.size();
    schema.paired_by = "speaker";
    schema.item_fields = {"dialogue", "line"};
    schema.scored_units = "/reply/";
    schema.control =
        settings_.arms.contains(arm::plain) ? json{{"method", "plain"}} : schema.conditions.front();
    schema.tallies = {"thinks"};
    schema.samples = {{"title", "speaker"}, {"reference", "reference"}, {"text", "text"}};
    if (settings_.has(step::questionnaire)) {
      schema.caveat =
          "Scores from different Big Five scales are not interchangeable. Unless the speakers took this one, "
          "compare the arms with each other and with the two constant guesses, and not the errors with 0.";
    }
    if (settings_.evaluates() &&
        !(settings_.arms.contains(arm::plain) && settings_.arms.contains(arm::thinking))) {
      schema.notes.emplace_back(
          "Whether training with thoughts helps is not tested: that takes the arms plain and thinking.");
    }
    return schema;
  }

  task<> run(simulation::context& ctx) const override {
    const auto steps = pipeline_for(ctx.input("speakers"));
    co_await steps.run(ctx);
  }

private:
  pipeline pipeline_for(const std::vector<speaker>& speakers) const {
    return {shared(&settings_), shared(&setup_), speakers};
  }

  speaker_selection import_speakers(const simulation::data_files& files, const simulation::input_sink& store,
                                    report::result_schema& schema) const {
    if (!files.contains("thoughts")) {
      return select_speakers(files, settings_, setup_, store, schema);
    }
    if (!settings_.annotates()) {
      throw setting_error{
          "data.thoughts",
          "data.thoughts is of no use to these steps and arms. Remove it, or add \"export\" or "
          "\"tune\" to persona.steps."};
    }
    std::map<std::string, dialogue> dialogues;
    const auto keep_and_store = [&](std::string_view name, const json& lines) {
      dialogues.emplace(name, lines.get<dialogue>());
      store(name, lines);
    };
    auto selection = select_speakers(files, settings_, setup_, keep_and_store, schema);
    const auto& file = files.at("thoughts");
    const auto count = import_thoughts(file, selection.speakers, dialogues, store);
    schema.notes.push_back(
        fmt::format("Taking the thoughts for {} from {}.", counted(count, "line"), file.name));
    return selection;
  }

  void import_scales(const simulation::data_files& files, bool japanese, const simulation::input_sink& store,
                     report::result_schema& schema) const {
    const auto file_or = [&](const char* name, datasets::questionnaire shipped) {
      return files.contains(name) ? read_questionnaire(files.at(name), setup_.columns) : std::move(shipped);
    };
    store("questionnaire", file_or("questionnaire", shipped_scale(settings_.questionnaire, japanese)));
    schema.data["questionnaire"] =
        files.contains("questionnaire") ? files.at("questionnaire").name : settings_.questionnaire;

    auto ten_items = shipped_scale(japanese ? "ipip-50" : "tipi", japanese);
    ten_items.items.resize(interview_items);
    store("tipi", file_or("tipi", std::move(ten_items)));
    if (japanese && !files.contains("tipi") && settings_.has(step::rating_sheets)) {
      schema.notes.emplace_back(
          "The rating sheet uses ten items of IPIP-50. For TIPI-J, name its file as persona.tipi.");
    }
  }

  study_settings settings_;
  simulation::study_setup setup_;
};

simulation::prompt_variables templates() {
  using simulation::shape_of;
  const auto person =
      shape_of({"gender", "openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism"});
  simulation::prompt_variables all{
      {"chat", json::object()}, {"opener", json::object()}, {"choices", json::object()}};
  all["annotate"] = shape_of({"only_last", "own_numbers"}, person);
  all["annotate"]["lines"].push_back(shape_of({"number", "is_own", "text"}));
  all["rate"] = person;
  all["rate"]["lines"].push_back(shape_of({"number", "is_own", "text", "thought"}));
  all["rewrite"] = shape_of({"unrelated", "out_of_character", "repeats", "foresees"});
  all["prompted"] = person;
  all["prompted"]["examples"].push_back({{"lines", json::array({shape_of({"is_own", "text"})})}});
  all["item"] = shape_of({"item", "scale_first", "letters", "wants_reason"});
  all["item"]["choices"].push_back(shape_of({"symbol", "text"}));
  all["judge"]["answers"].push_back(shape_of({"item", "text"}));
  all["judge"]["people"].push_back(shape_of({"letter"}, person));
  return all;
}

}  // namespace

simulation::study_definition define() {
  return {.name = "persona",
          .revision = 3,
          .default_max_tokens = 400,
          .required_data = {"corpus"},
          .optional_data = {"traits", "questionnaire", "tipi", "ratings", "thoughts"},
          .folder_data = {"corpus", "ratings"},
          .layouts = {&datasets::utterance_layout(), &datasets::trait_layout(),
                      &datasets::questionnaire_layout(), &rating_layout()},
          .settings = study_settings::declarations(),
          .prompts = templates(),
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<persona_study>,
          .character_file_of = character_file_of,
          .report = define_report()};
}

}  // namespace understudy::persona
