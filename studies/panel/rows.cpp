#include "studies/panel/rows.hpp"

#include "report/estimates.hpp"

namespace understudy::panel {
namespace {

std::optional<std::string> concept_in(const json& stored) {
  return report::unless_null<std::string>(member(stored, "concept"));
}

}  // namespace

void to_json(json& out, const answer_row& row) {
  out["user"] = row.user;
  out["concept"] = report::or_null(row.concept_id);
  survey::to_json(out, row);
}

void from_json(const json& stored, answer_row& row) {
  survey::from_json(stored, row);
  member(stored, "user").get_to(row.user);
  row.concept_id = concept_in(stored);
}

void to_json(json& out, const missing_row& row) {
  out = {{"user", row.user},
         {"concept", report::or_null(row.concept_id)},
         {"question", row.question_id},
         {"reason", row.reason}};
}

void from_json(const json& stored, missing_row& row) {
  row = {stored.at("user"), concept_in(stored), stored.at("question"), stored.at("reason")};
}

void to_json(json& out, const back_test_row& row) {
  out = {{"user", row.user},           {"item", row.item},
         {"method", row.method},       {"stars", row.stars},
         {"text", row.text},           {"real_stars", row.real_stars},
         {"real_text", row.real_text}, {"usual_stars", report::or_null(row.usual_stars)}};
}

void from_json(const json& stored, back_test_row& row) {
  row = {.user = stored.at("user"),
         .item = stored.at("item"),
         .method = stored.at("method"),
         .stars = stored.at("stars"),
         .real_stars = stored.at("real_stars"),
         .usual_stars = report::unless_null<double>(stored.at("usual_stars"))};
}

void to_json(json& out, const coded_row& row) {
  out = {{"question", row.question_id},
         {"user", row.user},
         {"concept", report::or_null(row.concept_id)},
         {"text", row.text},
         {"themes", row.themes}};
}

void from_json(const json& stored, coded_row& row) {
  row = {stored.at("question"), stored.at("user"), concept_in(stored), stored.at("text"),
         stored.at("themes")};
}

}  // namespace understudy::panel
