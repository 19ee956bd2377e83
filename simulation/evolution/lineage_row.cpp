#include "simulation/evolution/lineage_row.hpp"

#include "report/estimates.hpp"

namespace understudy::evolution {

void to_json(json& out, const lineage_row& row) {
  out = {{"generation", row.generation},
         {"id", row.id},
         {"parents", row.parents},
         {"operator", row.made_by},
         {"fate", status_names[row.status]},
         {"best", row.is_best},
         {"prompt", row.prompt},
         {"lines", row.lines},
         {"scores", {{"train", row.training_scores}, {"validation", row.validation_scores}}},
         {"problem", report::or_null(row.problem)},
         {"rejected", row.rejected}};
}

void from_json(const json& in, lineage_row& row) {
  row = {.generation = in.at("generation"),
         .id = in.at("id"),
         .parents = in.at("parents"),
         .made_by = in.at("operator"),
         .status = status_names.find(text_at(in, "fate")).value(),
         .is_best = in.at("best"),
         .prompt = in.at("prompt"),
         .lines = in.at("lines"),
         .training_scores = in.at("scores").at("train"),
         .validation_scores = in.at("scores").at("validation"),
         .problem = report::unless_null<std::string>(in.at("problem"))};
}

}  // namespace understudy::evolution
