#pragma once

#include "api/studies.hpp"
#include "simulation/study.hpp"

namespace understudy::daemon {

/// Generated from the `understudy_study` lines of CMakeLists.txt.
const std::vector<simulation::study_definition>& registered_studies();

/// The registered studies, as `GET /v1/studies` describes them.
const api::study_list& study_descriptions();

/// The study of that name, in the variant that its table of `settings` chooses. Null if there is no such
/// study.
const simulation::study_definition* find_study(std::string_view name, const json& settings = nullptr);
/// The same, but it throws `input_error` if there is none.
const simulation::study_definition& definition_of(std::string_view name, const json& settings = nullptr);

}  // namespace understudy::daemon
