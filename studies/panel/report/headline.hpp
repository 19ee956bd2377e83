#pragma once

#include "studies/panel/report/tally.hpp"

namespace understudy::report::panel {

/// Whether a difference between concepts on this question is one of shares.
inline bool compares_shares(const question& asked) {
  return asked.has_options() && !(asked.across_concepts && asked.type == "rank");
}

/// A sentence or two: which concept leads on the first question that can tell, and how near the panel came to
/// real answers.
std::string headline_of(const json& summary);

}  // namespace understudy::report::panel
