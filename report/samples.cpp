#include "report/samples.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"

namespace understudy::report {

void sample_picker::offer(const json& row) {
  if (schema_.samples.is_null()) {
    return;
  }
  const auto excerpt = [&](std::string_view part, std::size_t bytes_max) {
    const auto& value = member(row, text_at(schema_.samples, part));
    return value.is_null() ? "" : abbreviate(to_display_string(value), bytes_max);
  };
  const auto metric = schema_.metrics.empty() ? "" : schema_.metrics.front();
  const auto& score = member(member(row, "scores"), metric);
  const std::size_t person = std::ranges::find(ids_, person_key(schema_, row)) - ids_.begin();
  if (person == people_max || (member(row, "cut_off") == true && score.is_null())) {
    return;
  }
  if (person == ids_.size()) {
    ids_.push_back(person_key(schema_, row));
    people_.push_back({text_at(schema_.samples, "title") + ": " + excerpt("title", 300),
                       excerpt("reference", text_bytes_max)});
  }

  const auto& conditions = schema_.conditions;
  const std::size_t condition =
      std::ranges::find_if(conditions, [&](const json& fields) { return has_fields(row, fields); }) -
      conditions.begin();
  auto& texts = people_.at(person).texts;
  if (condition == conditions.size() || std::ranges::count(texts, condition, &sampled_text::condition) > 0) {
    return;
  }
  texts.push_back({condition, label_of(conditions[condition]),
                   metric.empty() ? "" : metric + ' ' + format_score(score),
                   excerpt("text", text_bytes_max)});
  std::ranges::sort(texts, {}, &sampled_text::condition);
  texts.resize(std::min(texts.size(), texts_per_person_max));
}

}  // namespace understudy::report
