#include "studies/evolve/panel_search.hpp"

#include <cmath>

#include "studies/evolve/algorithms.hpp"

namespace understudy::evolve {

settings_table<study_settings> panel_search_table(settings_table<study_settings> rows) {
  rows.at("algorithm").schema = setting::one_of({"memetic", "pareto"});
  rows.at("generations").schema["minimum"] = 1;
  rows.at("start").sweeps = false;
  rows.at("crossover").help = "The chance that the teacher also reads a second parent.";
  rows.at("population").default_text.clear();
  rows.at("minibatch").default_text.clear();
  rows.at("max_prompt_tokens").default_text = "200, or twice start";
  rows.at("max_prompt_tokens").sweeps = false;
  return rows;
}

survey::survey_settings parse_panel(const settings_reader& table, const simulation::study_setup& setup,
                                    bool has_concepts) {
  auto values = table.raw("panel");
  if (const auto model = table.text("embedding_model")) {
    values.emplace("embedding_model", *model);
  }
  return survey::survey_settings::parse(values, setup, has_concepts);
}

std::optional<std::size_t> part_size(std::optional<double> share_or_count, std::size_t people) {
  if (!share_or_count) {
    return std::nullopt;
  }
  return std::llround(*share_or_count * (*share_or_count < 1 ? static_cast<double>(people) : 1));
}

void describe_held_out_test(report::result_schema& schema, bool are_weighted) {
  if (are_weighted) {
    schema.weighted_by = "weight";
  }
  schema.conditions = {{{"method", "first"}}, {{"method", "winner"}}};
  schema.control = schema.conditions.front();
  schema.paired_by = "user";
  schema.files = {std::string{comparison_file}};
  schema.compared_file = comparison_file;
  evolution::describe_lineage(schema, schema.metrics.front());
  schema.lineage.update(
      {{"held_out", true}, {"tested", {{"first", schema.control}, {"winner", schema.conditions.back()}}}});
}

}  // namespace understudy::evolve
