#include "studies/recommend/settings.hpp"

#include "datasets/candidates.hpp"
#include "simulation/settings_table.hpp"

namespace understudy::recommend {

study_settings study_settings::parse(const json& values, std::string_view language) {
  const settings_reader table{
      values,
      "recommend",
      {"methods", "control", "targets", "pool", "history", "candidates", "neighbours", "repeats", "shortlist",
       "rounds", "show_profiles", "time_cut", "profile_entries", "embedding_model"}};
  study_settings chosen;
  chosen.methods = simulation::values_named(table, "methods", method_names).value_or(chosen.methods);
  const auto usual_control = chosen.uses(method::llmrank) ? method::llmrank : chosen.methods.front();
  chosen.control =
      method_names.find(table.choice("control", method_names.all()).value_or("")).value_or(usual_control);
  if (!chosen.uses(chosen.control)) {
    table.refuse("control", "must be one of the methods. Add it to them.");
  }
  chosen.targets = table.integer("targets", 1, 100'000'000);
  chosen.pool = table.integer("pool", 0, 100'000'000).value_or(chosen.pool);
  chosen.history = table.integer("history", 1, 1000).value_or(chosen.history);
  chosen.candidates = table.integer("candidates", 2, datasets::candidates_max).value_or(chosen.candidates);
  chosen.neighbours = table.integer("neighbours", 1, 50).value_or(chosen.neighbours);
  chosen.repeats = static_cast<int>(table.integer("repeats", 1, 99).value_or(chosen.repeats));
  chosen.shortlist =
      table.integer("shortlist", 1, 200).value_or(std::max(chosen.shortlist, 2 * chosen.neighbours));
  chosen.rounds = static_cast<int>(table.integer("rounds", 1, 50).value_or(chosen.rounds));
  chosen.show_profiles = table.flag("show_profiles").value_or(false);
  chosen.time_cut = table.flag("time_cut").value_or(chosen.time_cut);
  chosen.profile_entries = table.integer("profile_entries", 1, 100).value_or(chosen.profile_entries);
  const auto embedding_model =
      table.text("embedding_model").value_or(simulation::usual_embedding_model(language));
  chosen.embedding_model = chosen.uses(searches_profiles) ? embedding_model : "";

  if (chosen.shortlist < chosen.neighbours &&
      (chosen.uses(method::llm_select) || chosen.uses(method::feedback))) {
    table.refuse("shortlist", fmt::format("must be at least neighbours, which is {}.", chosen.neighbours));
  }
  if (chosen.pool == 0 && chosen.uses(shows_neighbours)) {
    table.refuse("pool", "must be at least 1 for a method that shows neighbours.");
  }
  return chosen;
}

void to_json(json& out, const study_settings& chosen) {
  out["methods"] = simulation::names_of(chosen.methods, method_names);
  if (chosen.targets) {
    out["targets"] = *chosen.targets;
  }
  out.update({{"control", method_names[chosen.control]},
              {"pool", chosen.pool},
              {"history", chosen.history},
              {"candidates", chosen.candidates},
              {"neighbours", chosen.neighbours},
              {"repeats", chosen.repeats},
              {"shortlist", chosen.shortlist},
              {"rounds", chosen.rounds},
              {"show_profiles", chosen.show_profiles},
              {"time_cut", chosen.time_cut},
              {"profile_entries", chosen.profile_entries}});
  if (!chosen.embedding_model.empty()) {
    out["embedding_model"] = chosen.embedding_model;
  }
}

}  // namespace understudy::recommend
