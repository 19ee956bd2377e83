#pragma once

#include "report/study_report.hpp"

namespace understudy::character {

/// Adds the members of `character_results`. Its finding gives the paper's claims, and then goes rule by rule.
/// An export gets the card and the marking sheet.
report::study_report define_report();

}  // namespace understudy::character
