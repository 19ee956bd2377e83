#include "report/result_schema.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace understudy::report {

void to_json(json& out, const result_schema& found) {
  out["conditions"] = found.conditions;
  out["metrics"] = found.metrics;
  out["bootstrapped"] = found.bootstrapped;
  out["binary"] = found.binary;
  out["pooled"] = found.pooled;
  out["paired_by"] = found.paired_by;
  out["item_fields"] = found.item_fields;
  out["scored_units"] = found.scored_units;
  out["weighted_by"] = found.weighted_by;
  out["control"] = found.control;
  out["swept"] = found.swept;
  out["labels"] = found.labels;
  out["lower_is_better"] = found.lower_is_better;
  out["tallies"] = found.tallies;
  out["breakdown"] = found.breakdown;
  out["trec_query"] = found.trec_query;
  out["samples"] = found.samples;
  out["caveat"] = found.caveat;
  out["files"] = found.files;
  out["compared_file"] = found.compared_file;
  out["lineage"] = found.lineage;
  out["notes"] = found.notes;
  out["data"] = found.data;
  out["consent_needed"] = found.consent_needed.has_value();
}

void account_for(result_schema& found, std::string_view noun, std::size_t read,
                 const std::vector<filter_count>& dropped) {
  auto& counts = found.data[fmt::format("{}s", noun)];
  counts["read"] = read;
  std::vector<std::string> reasons;
  for (const auto& [reason, description, count] : dropped) {
    counts["dropped"][reason] = count;
    if (count > 0) {
      reasons.push_back(fmt::format("{} {}", count, description));
    }
  }
  found.notes.push_back(fmt::format("Read {}. Left out: {}.", counted(read, noun),
                                    reasons.empty() ? "none" : join(reasons, "; ")));
}

}  // namespace understudy::report
