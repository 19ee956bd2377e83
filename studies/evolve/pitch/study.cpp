#include "studies/evolve/pitch/study.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "datasets/columns.hpp"
#include "datasets/survey.hpp"
#include "simulation/survey/materials.hpp"
#include "simulation/survey/question_checks.hpp"
#include "simulation/survey/recruiting.hpp"
#include "studies/evolve/algorithms.hpp"
#include "studies/evolve/pitch/pitch_fitness.hpp"
#include "studies/evolve/pitch/settings.hpp"
#include "studies/evolve/resources.hpp"

namespace understudy::evolve::pitch {
namespace {

/// All of them are asked at once, by one unit.
constexpr std::size_t selectors_max = 5000;
constexpr std::size_t usual_selectors_max = 200;
constexpr int redraws = 2;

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
  explicit pitch_study(simulation::study_setup given)
      : chosen_{study_settings::parse(given)}, given_{std::move(given)} {}

  json resolved_settings() const override { return chosen_.resolved; }

  simulation::model_needs needs() const override {
    auto models = chosen_.panel.needs();
    models.roles = {{"teacher", chosen_.search.teacher}, {"judge", chosen_.search.judge}};
    return models;
  }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    report::result_schema found;
    survey::disclosure columns{chosen_.panel};
    survey::check_questions(chosen_.panel.questions, {}, found);
    store("product", read_product(files, columns));
    const auto people = survey::recruit(files, chosen_.panel, given_, columns, store, found);
    const auto [selectors, testers] = divide(people.size);
    found.notes.push_back(fmt::format("Selection asks {}, and {} others confirm the winner.",
                                      counted(selectors, "consumer"), testers));
    if (people.are_weighted) {
      found.weighted_by = "weight";
    }
    found.units = static_cast<std::int64_t>(chosen_.search.generations + 1 + 2 * testers +
                                            (chosen_.panel.prepares_histories() ? selectors + testers : 0));
    found.conditions = {{{"method", "first"}}, {{"method", "winner"}}};
    found.control = found.conditions.front();
    found.metrics = {"panel"};
    if (chosen_.panel.questions.front().has_options()) {
      found.binary = found.bootstrapped = found.metrics;
    }
    found.paired_by = "user";
    found.samples = {{"title", "user"},
                     {"text", chosen_.panel.questions.front().is_open() ? "text" : "answer"}};
    found.caveat =
        "This is unvalidated: a language model played the consumers, and a pitch may win by pleasing the "
        "model. Intervals leave out its bias. A model also judged the claims, so read the winner before you "
        "use it.";
    found.files = {std::string{evolve::comparison_file}};
    found.compared_file = evolve::comparison_file;
    evolution::describe_lineage(found, "panel");
    found.lineage.update(
        {{"held_out", true},
         {"evolves", "pitch"},
         {"on_rejection",
          "They claimed more than the facts: see generations.jsonl, and add any that are true."},
         {"tested_on", "new consumer"},
         {"tested", {{"first", found.control}, {"winner", found.conditions.back()}}}});
    return found;
  }

  task<> run(simulation::context& ctx) const override {
    const auto host = co_await survey::moderator::prepare(ctx, shared_from_this(), chosen_.panel, given_);
    const auto sizes = divide(host->people.size());
    const auto brief = std::make_shared<const pitch_brief>(
        pitch_brief{ctx.input("product"), chosen_.facts, chosen_.search.description,
                    chosen_.panel.questions.front(), sizes.first});
    co_await host->prepare_histories(ctx, sizes.first + sizes.second);

    const auto plan = std::make_shared<evolution::evolution_plan>(evolve::plan_for(chosen_.search, given_));
    plan->redraws = redraws;
    plan->make_environment = [host, brief](simulation::context&) {
      return std::make_unique<pitch_fitness>(*host, *brief);
    };
    const auto last = co_await evolution::evolve(ctx, plan);

    // They draw as the generations do, so a first pitch that won is asked about once.
    co_await ctx.map(
        {sizes.second, [host, brief, winner = last ? std::optional{last->best.prompt} : std::nullopt,
                        label = plan->name](std::size_t member) {
           const auto place = brief->selectors + member;
           std::vector<simulation::unit> units;
           for (const auto* method : {"first", "winner"}) {
             units.push_back({fmt::format("{}/{}", method, host->people[place]),
                              {{"method", method}},
                              [=](auto& own) { return confirm(own, *host, *brief, place, method, winner); },
                              label});
           }
           return units;
         }});
  }

private:
  static task<> confirm(simulation::context& ctx, const survey::moderator& host, const pitch_brief& brief,
                        std::size_t place, std::string method, std::optional<std::string> winner) {
    if (!winner) {
      throw simulation::unit_failure{"There is no pitch to confirm, because a generation failed."};
    }
    auto talk =
        co_await show_pitch(ctx, host, brief, place, method == "winner" ? *winner : brief.product.text);
    const auto response = co_await talk.ask(ctx, brief.asked);
    ctx.emit_to(method == "winner" ? "" : evolve::comparison_file,
                confirmation_row{host.people[place], method, response, weight_of(ctx, host, place),
                                 brief.score_in(response)});
  }

  survey::stimulus read_product(const simulation::data_files& files, survey::disclosure& columns) const {
    survey::stimulus product;
    if (files.contains("concepts")) {
      auto concepts = survey::read_concepts(files.at("concepts"), given_.columns);
      columns.screen_concepts(concepts, files.at("concepts").name);
      const auto named = std::ranges::find(concepts, chosen_.concept_id, &survey::stimulus::id);
      if (named == concepts.end() && (concepts.size() > 1 || !chosen_.concept_id.empty())) {
        throw setting_error{
            "evolve.concept",
            fmt::format("evolve.concept must say which row of {} to evolve, as in concept = {}.",
                        files.at("concepts").name, to_text(concepts.front().id))};
      }
      product = named == concepts.end() ? concepts.front() : *named;
    }
    product.text = chosen_.search.start.empty() ? product.text : chosen_.search.start;
    return product;
  }

  /// How many do the choosing, and how many confirm.
  std::pair<std::size_t, std::size_t> divide(std::size_t people) const {
    const auto count_of = [&](std::optional<double> size) -> std::optional<std::size_t> {
      return size ? std::optional{std::llround(*size < 1 ? *size * static_cast<double>(people) : *size)}
                  : std::nullopt;
    };
    const auto tested = count_of(chosen_.search.split.at(2));
    const auto selectors =
        count_of(chosen_.search.split.at(1))
            .value_or(std::min(people - std::min(people, tested.value_or(people / 2)), usual_selectors_max));
    const auto testers = tested.value_or(people - std::min(people, selectors));
    if (selectors == 0 || testers == 0 || selectors + testers > people || selectors > selectors_max) {
      throw setting_error{"evolve.validation",
                          fmt::format("The panel has {}, which cannot give {} to selection and {} to the "
                                      "test. Each needs at least one, and selection takes at most {}. Change "
                                      "the panel's size, or validation and test under [evolve].",
                                      counted(people, "consumer"), selectors, testers, selectors_max)};
    }
    return {selectors, testers};
  }

  study_settings chosen_;
  simulation::study_setup given_;
};

simulation::prompt_variables templates() {
  using simulation::shape_of;
  auto briefing = shape_of({"description", "question"});
  briefing["facts"].push_back(shape_of({"text"}));
  briefing["details"].push_back(shape_of({"name", "value"}));
  auto all = survey::interview_templates();
  all["objection"] = json::object();
  all["claims"] = shape_of({"pitch"}, briefing);
  all["rewrite"] = shape_of({"max_words", "prompt", "other_prompt"}, briefing);
  all["rewrite"]["examples"].push_back(shape_of({"person", "answer", "score", "objection"}));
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
          .report = {.glossary = {{"panel", "The simulated consumers' mean answer to the question."}}},
          .selected_by = {{"metric", "panel"}}};
}

}  // namespace understudy::evolve::pitch
