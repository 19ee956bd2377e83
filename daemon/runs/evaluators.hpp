#pragma once

#include "actors/evaluation.hpp"
#include "core/progress.hpp"
#include "simulation/scoring.hpp"

namespace understudy::daemon {

using evaluator_set = std::map<std::string, actors::shared_evaluator, std::less<>>;

enum class model_access {
  fetch,        ///< Download what is missing, and load it.
  load_cached,  ///< Use no network. A missing model is an `input_error`.
  name_only,    ///< Load nothing. A model can then only find its stored results.
};

/// The ROUGE metrics, and the in-process models that are needed, named as in `actors::run_plan`. A model is
/// loaded once, however many use it, and freed with its last user. Throws `input_error`.
evaluator_set evaluators_for(const simulation::model_needs& needs, std::string_view language,
                             model_access access, const progress_sink& report);

/// For a worker: fetches and loads the model that another machine's evaluator has. Throws `input_error`.
actors::shared_evaluator evaluator_from(const json& recipe);

}  // namespace understudy::daemon
