#include "studies/reviews/study.hpp"

#include <fmt/core.h>

#include "core/language.hpp"
#include "core/text.hpp"
#include "datasets/columns.hpp"
#include "simulation/ask.hpp"
#include "simulation/people/inputs.hpp"
#include "simulation/people/method.hpp"
#include "studies/reviews/assessment.hpp"
#include "studies/reviews/report.hpp"
#include "studies/reviews/settings.hpp"

namespace understudy::reviews {
namespace {

json condition_of(people::method kind) {
  return {{"method", people::method_names[kind]}};
}

/// The paper's: a conversation does better than one message, with or without rejected reviews.
std::vector<report::condition_pair> claims() {
  using enum people::method;
  std::vector<report::condition_pair> pairs;
  for (const auto kind : {scp, ccp_b, ccp_r, ccp_g}) {
    pairs.push_back({condition_of(kind), condition_of(baseline)});
  }
  return pairs;
}

/// Whether any scoring model is the English default. For a study with no `language`.
bool uses_english_models(const simulation::model_needs& needs) {
  return (needs.bertscore && needs.bertscore_model.empty()) ||
         (needs.sentiment && needs.sentiment_model.empty()) ||
         needs.embedding_model == simulation::default_embedding_model("");
}

class review_study final : public simulation::study {
public:
  explicit review_study(simulation::study_setup setup)
      : settings_{study_settings::parse(setup)}, setup_{std::move(setup)} {}

  json resolved_settings() const override { return study_settings::table().write(settings_); }

  simulation::model_needs needs() const override { return settings_.needs(); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    if (settings_.sentiment && settings_.prompting.scoring.models.sentiment_model.empty() &&
        language_code(setup_.language) != "en") {
      throw setting_error{"reviews.tasks",
                          fmt::format("The usual sentiment model reads only English. Under [reviews], name "
                                      "one that reads {} as sentiment_model.",
                                      language_name(setup_.language))};
    }
    const auto items = files.contains("items") ? std::optional{files.at("items")} : std::nullopt;
    auto rules = settings_.prompting.rules(setup_.seed);
    rules.needs_others_of_held_out = settings_.reads_peer_reviews();
    for (const std::size_t other : member(setup_.swept, "history")) {
      rules.history = std::max(rules.history, other);
    }
    const auto people = select_cohort(files.at("reviews"), items, setup_.columns, rules);
    store_cohort(people, store, settings_.prompting.max_other_reviews);
    store_peer_reviews(people, settings_, store);
    return schema_for(people);
  }

  task<> run(simulation::context& ctx) const override {
    auto users = ctx.input("consumers").get<std::vector<std::string>>();
    simulation::unit_group everybody{users.size()};
    everybody.units_of = [self = shared(this), users = std::move(users)](std::size_t i) {
      return self->units_of(users[i]);
    };
    co_await ctx.map(std::move(everybody));
  }

private:
  std::vector<simulation::unit> units_of(const std::string& user) const {
    std::vector<simulation::unit> units;
    units.reserve(settings_.prompting.methods.size());
    for (const auto kind : settings_.prompting.methods) {
      units.push_back(
          {fmt::format("{}/{}", user, people::method_names[kind]), condition_of(kind),
           [self = shared(this), user, kind](auto& ctx) { return self->simulate(ctx, user, kind); }});
    }
    return units;
  }

  task<> simulate(simulation::context& ctx, std::string user, people::method kind) const {
    const auto who = people::load_consumer(ctx, user, settings_.prompting.history);
    auto request = co_await replay_history(ctx, settings_.prompting, setup_.prompts, who, kind);
    auto written = co_await simulation::ask(ctx, std::move(request), {"review"}, {.is_persons_words = true});
    ctx.emit(co_await assess(ctx, settings_, who, kind, std::move(written)));
  }

  report::result_schema schema_for(const people::cohort& people) const {
    report::result_schema schema;
    schema.units = std::ssize(people.consumers) * std::ssize(settings_.prompting.methods);
    std::ranges::transform(settings_.prompting.methods, std::back_inserter(schema.conditions), condition_of);
    schema.pairs = people.consumers.size();
    schema.paired_by = "user";
    schema.samples = {{"title", "user"}, {"reference", "reference"}, {"text", "text"}};
    schema.caveat =
        "The texts scored here were simulated by a language model. They are nobody's real opinion.";
    schema.control =
        condition_of(settings_.prompting.uses(people::method::scp) ? people::method::scp
                                                                   : settings_.prompting.methods.front());
    schema.comparisons = claims();
    describe_assessment(settings_, schema);

    account_for(schema, people);
    if (people.consumers.size() < settings_.prompting.users) {
      schema.notes.push_back(fmt::format("Using {}: that is all who are eligible, of {} asked for.",
                                         counted(people.consumers.size(), "user"),
                                         settings_.prompting.users));
    }
    std::int64_t ascii_surplus = 0;
    for (const auto& who : people.consumers) {
      ascii_surplus += ascii_byte_surplus(who.held_out.text);
    }
    if (ascii_surplus < 0 && setup_.language.empty()) {
      if (uses_english_models(settings_.needs())) {
        throw setting_error{"language",
                            "The reviews are not in English, but without a language the scoring models are. "
                            "Above the first [table], add one, as in language = \"ja\"."};
      }
      schema.notes.emplace_back(
          "The reviews are not in English. To tell the model what to write in, set language, as in language "
          "= \"ja\".");
    }
    return schema;
  }

  study_settings settings_;
  simulation::study_setup setup_;
};

}  // namespace

simulation::study_definition define() {
  return {.name = "reviews",
          .revision = 3,
          .default_max_tokens = 512,
          .required_data = {"reviews"},
          .optional_data = {"items"},
          .layouts = {&datasets::review_layout(), &datasets::item_layout()},
          .settings = study_settings::table().declarations(),
          .takes_data_sets = true,
          .prompts = people::templates(),
          .make = simulation::make<review_study>,
          .report = define_report()};
}

}  // namespace understudy::reviews
