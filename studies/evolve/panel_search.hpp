#pragma once

#include <optional>
#include <string>

#include "simulation/survey/settings.hpp"
#include "studies/evolve/settings.hpp"

// What the variants that are scored by a panel's answers have in common.
namespace understudy::evolve {

/// The defaults of their search.
inline study_settings panel_search_defaults() {
  return {.minibatch = 12, .max_prompt_tokens = 200};
}

/// Adapts some rows of the evolve study's table to a search in which the teacher rewrites a short text.
settings_table<study_settings> panel_search_table(settings_table<study_settings> rows);

/// The setting `metric`, which selects the variant, and the table `[panel]`, which may also have `more`.
template <class Settings>
settings_table<Settings> panel_rows(const char* metric, const char* help,
                                    const settings_table<Settings>& more) {
  using rows = settings_table<Settings>;
  const auto panel = rows::unbound(survey::survey_settings::declarations());
  return {rows::unbound({{"metric", setting::one_of({metric}), help},
                         {.name = "panel",
                          .schema = setting::type("object"),
                          .help = "The panel, as in the panel study.",
                          .top_level = true,
                          .members = rows{panel, more}.declarations()}}),
          rows{panel}.only({"embedding_model"})};
}

/// Reads `[panel]` from the `[evolve]` table. Throws `setting_error`.
survey::survey_settings parse_panel(const settings_reader& table, const simulation::study_setup& setup,
                                    bool has_concepts);

/// How many people a `study_settings::split` entry asks for, if it is set.
std::optional<std::size_t> part_size(std::optional<double> share_or_count, std::size_t people);

/// Describes a run that tests the methods "first" and "winner" on the same new users, by the schema's first
/// metric.
void describe_held_out_test(report::result_schema& schema, bool are_weighted);

}  // namespace understudy::evolve
