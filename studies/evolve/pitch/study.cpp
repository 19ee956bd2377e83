#include "studies/evolve/pitch/study.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "datasets/columns.hpp"
#include "datasets/survey.hpp"
#include "simulation/evolution/report/verdict.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/question_checks.hpp"
#include "simulation/survey/sampling.hpp"
#include "studies/evolve/algorithms.hpp"
#include "studies/evolve/pitch/pitch_fitness.hpp"
#include "studies/evolve/pitch/settings.hpp"
#include "studies/evolve/resources.hpp"

namespace understudy::evolve::pitch {
namespace {

/// One unit asks the whole validation set at once.
constexpr std::size_t validation_size_max = 5000;
constexpr std::size_t default_validation_size_max = 200;
constexpr int redraws = 2;
constexpr std::string_view pitches_file = "pitches.jsonl";

/// A row of the results or of the comparison file: one test consumer's answer about one pitch.
struct confirmation_row {
  std::string user;
  /// "first" or "winner".
  std::string method;
  survey::response response;
  double weight = 1;
  double score = 0;
};

void to_json(json& out, const confirmation_row& row) {
  out = {{"user", row.user}, {"method", row.method}};
  to_json(out, row.response);
  out["weight"] = row.weight;
  out["scores"]["panel"] = row.score;
}

class pitch_study final : public simulation::study {
public:
  explicit pitch_study(simulation::study_setup setup)
      : settings_{study_settings::parse(setup)}, setup_{std::move(setup)} {}

  json resolved_settings() const override { return settings_.resolved; }

  simulation::model_needs needs() const override {
    auto models = settings_.panel.needs();
    models.roles = {{"teacher", settings_.search.teacher}, {"judge", settings_.search.judge}};
    return models;
  }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema schema;
    survey::column_filter columns{settings_.panel};
    survey::check_questions(settings_.panel, {}, schema);
    store("product", read_product(files, columns, store));
    const auto people = survey::draw_sample(files, settings_.panel, setup_, {}, columns, store, schema);
    const auto [validation_size, test_size] = split_sizes(people.size);
    schema.notes.push_back(fmt::format("Selection asks {}, and {} others confirm the winner.",
                                       counted(validation_size, "consumer"), test_size));
    schema.units =
        static_cast<std::int64_t>(settings_.search.generations + 1 + 2 * test_size +
                                  (settings_.panel.prepares_histories() ? validation_size + test_size : 0));
    schema.pairs = test_size;
    schema.metrics = {"panel"};
    if (settings_.panel.questions.front().has_options()) {
      schema.binary = schema.bootstrapped = schema.metrics;
    }
    schema.samples = {{"title", "user"},
                      {"text", settings_.panel.questions.front().is_open() ? "text" : "answer"}};
    schema.caveat =
        "This is unvalidated: a language model played the consumers, and a pitch may win by pleasing the "
        "model. Intervals leave out its bias. A model also judged the claims, so read the winner before you "
        "use it.";
    describe_held_out_test(schema, people.are_weighted);
    evolution::describe_pitch_lineage(schema);
    schema.lineage["tested_on"] = "new consumer";
    return schema;
  }

  task<> run(simulation::context& ctx) const override {
    const auto state =
        co_await survey::survey_state::prepare(ctx, shared_from_this(), settings_.panel, setup_);
    const auto sizes = split_sizes(state->respondents.size());
    const auto goal = std::make_shared<const pitch_goal>(
        pitch_goal{ctx.input("product"), settings_.facts, settings_.search.description,
                   settings_.panel.questions.front(), sizes.first});
    co_await state->prepare_histories(ctx, sizes.first + sizes.second);

    const auto plan = std::make_shared<evolution::evolution_plan>(evolve::plan_for(settings_.search, setup_));
    plan->redraws = redraws;
    plan->make_environment = [state, goal](simulation::context&) {
      return std::make_unique<pitch_fitness>(*state, *goal);
    };
    const auto last = co_await evolution::evolve(ctx, plan);

    // These units share the generations' draw label, so if the first pitch won, each consumer is asked only
    // once.
    co_await ctx.map(
        {sizes.second, [state, goal, winner = last ? std::optional{last->best.prompt} : std::nullopt,
                        label = plan->name](std::size_t member) {
           const auto index = goal->validation_size + member;
           std::vector<simulation::unit> units;
           for (const auto* method : {"first", "winner"}) {
             units.push_back(
                 {fmt::format("{}/{}", method, state->respondents[index]),
                  {{"method", method}},
                  [=](auto& unit_ctx) { return confirm(unit_ctx, *state, *goal, index, method, winner); },
                  label});
           }
           return units;
         }});
  }

private:
  static task<> confirm(simulation::context& ctx, const survey::survey_state& state, const pitch_goal& goal,
                        std::size_t index, std::string method, std::optional<std::string> winner) {
    if (!winner) {
      throw simulation::unit_failure{"There is no pitch to confirm, because a generation failed."};
    }
    auto interview =
        co_await show_pitch(ctx, state, goal, index, method == "winner" ? *winner : goal.product.text);
    const auto response = co_await interview.ask(ctx, goal.question);
    ctx.emit_to(method == "winner" ? "" : evolve::comparison_file,
                confirmation_row{state.respondents[index], method, response, weight_of(ctx, state, index),
                                 goal.score_in(response)});
  }

  survey::stimulus read_product(const simulation::data_files& files, survey::column_filter& columns,
                                const simulation::input_sink& store) const {
    survey::stimulus product;
    if (files.contains("concepts")) {
      const auto concepts = survey::read_concepts(files, setup_.columns, columns, store);
      const auto named = std::ranges::find(concepts, settings_.concept_id, &survey::stimulus::id);
      if (named == concepts.end() && (concepts.size() > 1 || !settings_.concept_id.empty())) {
        throw setting_error{
            "evolve.concept",
            fmt::format("evolve.concept must say which row of {} to evolve, as in concept = {}.",
                        files.at("concepts").name, to_text(concepts.front().id))};
      }
      product = named == concepts.end() ? concepts.front() : *named;
    }
    product.text = settings_.search.start.empty() ? product.text : settings_.search.start;
    return product;
  }

  /// The sizes of the validation set, which selects pitches, and of the test set, which confirms the winner.
  std::pair<std::size_t, std::size_t> split_sizes(std::size_t people) const {
    const auto tested = part_size(settings_.search.split.at(2), people);
    const auto validation_size =
        part_size(settings_.search.split.at(1), people)
            .value_or(std::min(people - std::min(people, tested.value_or(people / 2)),
                               default_validation_size_max));
    const auto test_size = tested.value_or(people - std::min(people, validation_size));
    if (validation_size == 0 || test_size == 0 || validation_size + test_size > people ||
        validation_size > validation_size_max) {
      throw setting_error{
          "evolve.validation",
          fmt::format("The panel has {}, which cannot give {} to selection and {} to the "
                      "test. Each needs at least one, and selection takes at most {}. Change "
                      "the panel's size, or validation and test under [evolve].",
                      counted(people, "consumer"), validation_size, test_size, validation_size_max)};
    }
    return {validation_size, test_size};
  }

  study_settings settings_;
  simulation::study_setup setup_;
};

/// If a new pitch won, says that its gain is simulated, and exports both pitches as a panel's concepts.
std::shared_ptr<const report::summary_part> ask_for_confirmation(const report::summary_sources& sources,
                                                                 report::run_summary& summary) {
  const auto product = sources.input("product");
  const auto first = text_at(product, "text");
  const auto winner = evolution::prompt_to_export(summary).value_or(first);
  if (winner == first) {
    return nullptr;
  }
  summary.finding += " Any gain is among simulated consumers, and is unconfirmed by real ones.";
  summary.run.caveat = fmt::format(
      "{} To confirm the gain, put both pitches to real people. Then run a panel with the export's {} as its "
      "concepts, and their answers as human_answers.",
      summary.run.caveat.value_or(""), pitches_file);
  if (sources.files) {
    for (const auto& [id, text] : {std::pair{"first", first}, {"winner", winner}}) {
      json row{{"id", id}, {"text", text}};
      for (const auto& [name, value] : member(product, "details").items()) {
        row.emplace(name, json(value));
      }
      sources.files(pitches_file, to_text(row) + '\n');
    }
  }
  return nullptr;
}

simulation::prompt_variables templates() {
  auto all = survey::interview_templates();
  all.merge(evolution::pitch_templates());
  return all;
}

}  // namespace

simulation::study_definition define() {
  return {.name = "evolve",
          .revision = 2,
          .default_max_tokens = 400,
          .optional_data = {"people", "reviews", "items", "concepts"},
          .layouts = {&datasets::person_layout(), &datasets::concept_layout(), &datasets::review_layout(),
                      &datasets::item_layout()},
          .settings = study_settings::declarations(),
          .prompts = templates(),
          .own_templates = files_under(resources(), "pitch/prompts/"),
          .make = simulation::make<pitch_study>,
          .report = {.summarise = ask_for_confirmation,
                     .glossary = {{"panel", "The simulated consumers' mean answer to the question."}}},
          .selected_by = {{"metric", "panel"}}};
}

}  // namespace understudy::evolve::pitch
