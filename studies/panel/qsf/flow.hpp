#pragma once

#include "studies/panel/qsf/document.hpp"
#include "studies/panel/qsf/draft.hpp"

namespace understudy::panel::qsf {

/// Follows the survey flow, and drafts each question for those who reach it. Throws `input_error` if the flow
/// is too long.
draft follow_flow(const document& survey);

}  // namespace understudy::panel::qsf
