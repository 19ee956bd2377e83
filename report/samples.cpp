#include "report/samples.hpp"

#include "core/text.hpp"
#include "report/conditions.hpp"
#include "report/format.hpp"

namespace understudy::report {

sample_picker::sample_picker(const json& design)
    : paired_by_{text_at(design, "paired_by")},
      metric_{design.at("metrics").empty() ? "" : to_display_string(design.at("metrics").at(0))},
      conditions_(design.at("conditions")),
      fields_(member(design, "samples")) {}

void sample_picker::offer(const json& row) {
  const auto shown = [&](std::string_view part, std::size_t bytes_max) {
    const auto& value = member(row, text_at(fields_, part));
    return value.is_null() ? "" : abbreviate(to_display_string(value), bytes_max);
  };
  const std::size_t person = std::ranges::find(ids_, member(row, paired_by_)) - ids_.begin();
  const bool is_unscored = member(row, "cut_off") == true && member(member(row, "scores"), metric_).is_null();
  if (fields_.is_null() || person == people_max || is_unscored) {
    return;
  }
  if (person == ids_.size()) {
    ids_.push_back(member(row, paired_by_));
    people_.push_back({{"name", text_at(fields_, "title") + ": " + shown("title", 300)},
                       {"reference", shown("reference", text_bytes_max)},
                       {"texts", json::array()}});
  }
  const auto condition =
      std::ranges::find_if(conditions_, [&](const json& fields) { return has_fields(row, fields); });
  if (condition == conditions_.end()) {
    return;
  }
  auto& texts = people_.at(person).at("texts").get_ref<json::array_t&>();
  if (std::ranges::count(texts, label_of(*condition),
                         [](const json& text) { return text_at(text, "label"); }) > 0) {
    return;
  }
  texts.push_back(
      {{"place", condition - conditions_.begin()},
       {"label", label_of(*condition)},
       {"score", metric_.empty() ? "" : metric_ + ' ' + format_score(member(member(row, "scores"), metric_))},
       {"text", shown("text", text_bytes_max)}});
  std::ranges::sort(texts, {}, [](const json& text) { return text.at("place").get<int>(); });
  texts.resize(std::min(texts.size(), texts_per_person_max));
}

}  // namespace understudy::report
