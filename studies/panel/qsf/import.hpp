#pragma once

#include "simulation/study.hpp"

namespace understudy::panel::qsf {

/// A panel experiment that asks the questions of a Qualtrics survey file, and is valid as it is. Throws
/// `input_error` if the file is none, or has no question that can be carried over.
simulation::imported_experiment import_survey(const datasets::data_file& file);

}  // namespace understudy::panel::qsf
