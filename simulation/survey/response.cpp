#include "simulation/survey/response.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "report/estimates.hpp"

namespace understudy::survey {

json response::value_as_json() const {
  const bool is_integer = value && !off_topic.has_value() && *value == std::round(*value);
  return is_integer ? json(std::llround(*value)) : report::or_null(value);
}

std::string text_as_asked(const question& question, const response& row) {
  const auto text = row.asked_as.value_or(question.text);
  return question.grid ? fmt::format("{} {}", text, question.grid->row) : text;
}

std::string answer_as_text(const question& question, const response& row) {
  if (question.is(question_type::review)) {
    return fmt::format("{}/5. {}", to_text(row.value_as_json()), row.text.value());
  }
  if (row.text) {
    return *row.text;
  }
  if (question.is_scale() && row.value) {
    const auto index = static_cast<std::size_t>(std::lround(*row.value) - question.lowest());
    return trimmed(fmt::format("{} ({}..{}) {}", to_text(row.value_as_json()), question.lowest(),
                               question.highest(),
                               question.options.empty() ? "" : question.options.at(index)));
  }
  std::vector<std::string> parts;
  for (const auto& [option, entry] : row.answer.items()) {
    parts.push_back(row.answer.is_object() ? fmt::format("{}: {}", option, to_text(entry))
                                           : to_display_string(entry));
  }
  return parts.empty() ? "none" : join(parts, question.is(question_type::rank) ? " > " : ", ");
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
  if (!row.shown.is_null()) {
    out["shown"] = row.shown;
  }
  if (row.position) {
    out["position"] = *row.position;
  }
  if (row.asked_as) {
    out["asked_as"] = *row.asked_as;
  }
  if (row.screened_out) {
    out["screened_out"] = true;
  }
  if (row.placeholder_kind != placeholder::no) {
    out["placeholder"] = row.placeholder_kind;
  }
}

void from_json(const json& stored, response& row) {
  using report::unless_null;
  const auto& distribution = member(stored, "distribution");
  row = {
      .question_id = member(stored, "question"),
      .answer = member(stored, "answer"),
      .value = unless_null<double>(member(stored, "value")),
      .text = unless_null<std::string>(member(stored, "text")),
      .distribution = {distribution.begin(), distribution.end()},
      .off_topic = unless_null<bool>(member(stored, "off_topic")),
      .cut_off = unless_null<bool>(member(stored, "cut_off")).value_or(false),
      .rated_by = unless_null<std::string>(member(stored, "rated_by")),
      .missing = unless_null<std::string>(member(stored, "missing")),
      .shown = member(stored, "shown"),
      .position = unless_null<std::size_t>(member(stored, "position")),
      .asked_as = unless_null<std::string>(member(stored, "asked_as")),
      .screened_out = unless_null<bool>(member(stored, "screened_out")).value_or(false),
      .placeholder_kind = unless_null<placeholder>(member(stored, "placeholder")).value_or(placeholder::no)};
}

}  // namespace understudy::survey
