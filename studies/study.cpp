#include "studies/study.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "studies/character/study.hpp"
#include "studies/evolve/study.hpp"
#include "studies/panel/study.hpp"
#include "studies/persona/study.hpp"
#include "studies/pitch/study.hpp"
#include "studies/recommend/study.hpp"
#include "studies/reviews/study.hpp"

namespace understudy::studies {
namespace {

const std::vector<definition>& all_studies() {
  static const std::vector<definition> registered{
      reviews::define(),   recommend::define(), evolve::define(),
      character::define(), persona::define(),   panel::define(),
  };
  return registered;
}

}  // namespace

std::vector<std::string> study_names() {
  std::vector<std::string> names;
  std::ranges::transform(all_studies(), std::back_inserter(names), &definition::name);
  return names;
}

const definition& definition_of(std::string_view name, const json& settings) {
  if (static const auto variant = pitch::define();
      name == variant.name && text_at(settings, "metric") == "panel") {
    return variant;
  }
  const auto found = std::ranges::find(all_studies(), name, &definition::name);
  if (found == all_studies().end()) {
    throw input_error{
        "This release has no study \"{}\". Use the release that started the run, or remove the run.", name};
  }
  return *found;
}

}  // namespace understudy::studies
