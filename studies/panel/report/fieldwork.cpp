#include "studies/panel/report/fieldwork.hpp"

namespace understudy::panel {

void fieldwork_counter::count_response(const respondent_rows& person) {
  if (person.is_screened_out || has_qualified(person)) {
    screened_.add(person.cell, person.weight);
  }
}

void fieldwork_counter::add(const respondent_rows& person) {
  const auto weight = person.weight * screened_.factor(person.cell);
  if (person.is_screened_out) {
    passes_.add(0, weight);
  }
  if (!has_qualified(person)) {
    return;
  }
  passes_.add(1, weight);
  ++qualified_;
  for (std::size_t segment = 0; segment < person.groups.size(); ++segment) {
    if (const auto group = person.groups[segment]) {
      auto& [count, total] = groups_[{segment, *group}];
      ++count;
      total += weight;
    }
  }
}

fieldwork_summary fieldwork_counter::summarise(double level) const {
  fieldwork_summary summary{panel_.everybody.size, passes_.count() - qualified_, qualified_};
  if (screeners_ > 0) {
    summary.incidence = report::share_estimate::of(passes_.mean(), passes_.effective_count(), level);
  }
  summary.groups.reserve(groups_.size());
  for (const auto& [key, size] : groups_) {
    const auto& segment = panel_.segments[key.first];
    summary.groups.push_back({{segment.column, segment.groups.at(key.second)},
                              size.first,
                              size.second / (passes_.mean() * passes_.total_weight())});
  }
  return summary;
}

}  // namespace understudy::panel
