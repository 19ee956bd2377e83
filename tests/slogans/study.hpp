#pragma once

#include "simulation/study.hpp"

namespace understudy::slogans {

/// The smallest whole study, with a setting, a data file, a template and a report of its own: the model
/// writes a slogan for each product. Only the tests' daemon has it. Copy this folder to start a new study.
simulation::study_definition define();

}  // namespace understudy::slogans
