#include "simulation/survey/response.hpp"

#include <cmath>

#include "report/estimates.hpp"

namespace understudy::survey {

json response::value_as_json() const {
  const bool is_integer = value && !off_topic.has_value() && *value == std::round(*value);
  return is_integer ? json(std::llround(*value)) : report::or_null(value);
}

void to_json(json& out, const response& row) {
  out["question"] = row.question_id;
  out["answer"] = row.answer;
  out["value"] = row.value_as_json();
  out["text"] = report::or_null(row.text);
  out["distribution"] = row.distribution.empty() ? json() : json(row.distribution);
  out["off_topic"] = report::or_null(row.off_topic);
  out["cut_off"] = row.cut_off;
  if (row.rated_by) {
    out["rated_by"] = *row.rated_by;
  }
  if (row.missing) {
    out["missing"] = *row.missing;
  }
}

void from_json(const json& stored, response& row) {
  using report::unless_null;
  const auto& distribution = stored.at("distribution");
  row = {.question_id = stored.at("question"),
         .answer = stored.at("answer"),
         .value = unless_null<double>(stored.at("value")),
         .text = unless_null<std::string>(stored.at("text")),
         .distribution = {distribution.begin(), distribution.end()},
         .off_topic = unless_null<bool>(stored.at("off_topic")),
         .cut_off = stored.value("cut_off", false),
         .rated_by = unless_null<std::string>(member(stored, "rated_by")),
         .missing = unless_null<std::string>(member(stored, "missing"))};
}

}  // namespace understudy::survey
