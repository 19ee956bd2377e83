#include "studies/persona/study.hpp"

#include "datasets/corpus.hpp"
#include "studies/persona/blind_test.hpp"
#include "studies/persona/casting.hpp"
#include "studies/persona/production.hpp"
#include "studies/persona/questionnaire.hpp"
#include "studies/persona/report/report.hpp"
#include "studies/persona/resources.hpp"

namespace understudy::persona {
namespace {

/// IPIP-50 starts with two items for each trait.
constexpr std::size_t interview_items = 10;

class persona_study final : public simulation::study {
public:
  explicit persona_study(simulation::study_setup given)
      : chosen_{study_settings::parse(given)}, given_{std::move(given)} {
    choices_of({}, given_.prompts);
  }

  json resolved_settings() const override { return chosen_; }

  simulation::model_needs needs() const override { return chosen_.needs(); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema found;
    const auto [speakers, japanese] = import_speakers(files, chosen_, given_, store, found);
    store("speakers", speakers);
    found.data["japanese"] = japanese;
    import_scales(files, japanese, store, found);
    if (files.contains("ratings")) {
      store("ratings", read_ratings(files.at("ratings"), given_.columns));
    }

    const auto planned = production_with(speakers);
    found.units = planned.count_units();
    found.files = planned.files();
    for (const auto method : chosen_.arms) {
      found.conditions.push_back({{"method", arm_names[method]}});
    }
    found.metrics = chosen_.has(step::replies) ? chosen_.scoring.metrics : std::vector<std::string>{};
    found.paired_by = "speaker";
    found.item_fields = {"dialogue", "line"};
    found.scored_units = "/reply/";
    found.control = chosen_.arms.contains(arm::plain) ? json{{"method", "plain"}} : found.conditions.front();
    found.tallies = {"thinks"};
    found.samples = {{"title", "speaker"}, {"reference", "reference"}, {"text", "text"}};
    if (chosen_.has(step::questionnaire)) {
      found.caveat =
          "Scores from different Big Five scales are not interchangeable. Unless the speakers took this one, "
          "compare the arms with each other and with the two constant guesses, and not the errors with 0.";
    }
    return found;
  }

  task<> run(simulation::context& ctx) const override {
    const auto planned = production_with(ctx.input("speakers"));
    co_await planned.run(ctx);
  }

private:
  production production_with(const std::vector<speaker>& speakers) const {
    return {shared(&chosen_), shared(&given_), speakers};
  }

  void import_scales(const simulation::data_files& files, bool japanese, const simulation::input_sink& store,
                     report::result_schema& found) const {
    const auto own_or = [&](const char* name, datasets::questionnaire shipped) {
      return files.contains(name) ? read_questionnaire(files.at(name), given_.columns) : std::move(shipped);
    };
    store("questionnaire", own_or("questionnaire", shipped_scale(chosen_.questionnaire, japanese)));
    found.data["questionnaire"] =
        files.contains("questionnaire") ? files.at("questionnaire").name : chosen_.questionnaire;

    auto ten_items = shipped_scale(japanese ? "ipip-50" : "tipi", japanese);
    ten_items.items.resize(interview_items);
    store("tipi", own_or("tipi", std::move(ten_items)));
    if (japanese && !files.contains("tipi") && chosen_.has(step::rating_sheets)) {
      found.notes.emplace_back(
          "The rating sheet uses ten items of IPIP-50. For TIPI-J, name its file as persona.tipi.");
    }
  }

  study_settings chosen_;
  simulation::study_setup given_;
};

simulation::prompt_variables templates() {
  using simulation::shape_of;
  const auto person =
      shape_of({"gender", "openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism"});
  simulation::prompt_variables all{
      {"chat", json::object()}, {"opener", json::object()}, {"choices", json::object()}};
  all["annotate"] = shape_of({"only_last", "own_numbers"}, person);
  all["annotate"]["lines"].push_back(shape_of({"number", "is_own", "text"}));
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
          .revision = 2,
          .default_max_tokens = 400,
          .required_data = {"corpus"},
          .optional_data = {"traits", "questionnaire", "tipi", "ratings"},
          .folder_data = {"corpus", "ratings"},
          .layouts = {&datasets::utterance_layout(), &datasets::trait_layout(),
                      &datasets::questionnaire_layout(), &rating_layout()},
          .settings = study_settings::declarations(),
          .can_sweep = false,
          .prompts = templates(),
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<persona_study>,
          .report = define_report()};
}

}  // namespace understudy::persona
