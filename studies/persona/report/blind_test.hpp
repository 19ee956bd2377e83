#pragma once

#include "core/json.hpp"
#include "report/study_report.hpp"

// `cases` are the rows of interviews.jsonl, and `ratings` those of ratings.jsonl.
namespace understudy::report {

/// A page that needs no network. It holds no speaker, arm or right answer, and its cases are in the order of
/// their ids, which tell nothing.
std::string render_rating_sheet(std::vector<json> cases, bool in_japanese);

/// summary.json's `ratings`, or null without cases.
json digest_ratings(const std::vector<json>& cases, const std::vector<json>& ratings, const json& design,
                    const inference& rules);

std::vector<section> rating_sections(const json& digested);

}  // namespace understudy::report
