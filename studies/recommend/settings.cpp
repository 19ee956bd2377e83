#include "studies/recommend/settings.hpp"

#include "datasets/candidates.hpp"

namespace understudy::recommend {
namespace {

const settings_table<study_settings>& study_table() {
  using namespace setting;
  using self = study_settings;
  static const settings_table<self> table{
      choices("methods", &self::methods, method_names, "The ranking methods to compare."),
      integer("targets", &self::targets, 1, 100'000'000, "How many users get recommendations.")
          .default_text("200"),
      choice("control", &self::control, method_names, "The method that the others are tested against.")
          .default_text("llmrank, or the first"),
      integer("pool", &self::pool, 0, 100'000'000, "How many users can serve as neighbours."),
      integer("history", &self::history, 1, 1000, "How many of a user's items the model sees.").sweeps(),
      integer("candidates", &self::candidates, 2, datasets::candidates_max, "How many items are ranked."),
      integer("neighbours", &self::neighbours, 1, 50, "How many similar users a prompt shows.").sweeps(),
      integer("repeats", &self::repeats, 1, 99,
              "How often each ranking is made, each time with another shuffle."),
      integer("shortlist", &self::shortlist, 1, 200,
              "How many of the nearest users the model picks neighbours from.")
          .default_text("10, or twice neighbours")
          .sweeps(),
      integer("rounds", &self::rounds, 1, 50, "The most picks of neighbours that feedback tries.").sweeps(),
      flag("show_profiles", &self::show_profiles, "Whether a prompt shows the neighbours' profiles too.")
          .sweeps(),
      flag("time_cut", &self::time_cut, "Whether only events before the held-out one are used."),
      integer("profile_entries", &self::profile_entries, 1, 100,
              "The most entries in each list of a profile.")
          .sweeps(),
      simulation::embedding_model_setting(&self::embedding_model, "The model that embeds profiles.")};
  return table;
}

}  // namespace

setting_declarations study_settings::declarations() {
  return study_table().declarations();
}

study_settings study_settings::parse(const json& values, std::string_view language) {
  auto settings = study_table().parse(values, "recommend",
                                      {.embedding_model = simulation::default_embedding_model(language)});
  const settings_reader reader{values, "recommend"};
  if (!reader.has("control") && !settings.uses(settings.control)) {
    settings.control = settings.methods.front();
  }
  if (!reader.has("shortlist")) {
    settings.shortlist = std::max(settings.shortlist, 2 * settings.neighbours);
  }
  if (!settings.uses(searches_profiles)) {
    settings.embedding_model.clear();
  }

  if (!settings.uses(settings.control)) {
    reader.refuse("control", "must be one of the methods. Add it to them.");
  }
  if (settings.shortlist < settings.neighbours &&
      (settings.uses(method::llm_select) || settings.uses(method::feedback))) {
    reader.refuse("shortlist", fmt::format("must be at least neighbours, which is {}.", settings.neighbours));
  }
  if (settings.pool == 0 && settings.uses(shows_neighbours)) {
    reader.refuse("pool", "must be at least 1 for a method that shows neighbours.");
  }
  return settings;
}

void to_json(json& out, const study_settings& settings) {
  out = study_table().write(settings);
}

}  // namespace understudy::recommend
