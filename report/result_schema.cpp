#include "report/result_schema.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace understudy::report {
namespace {

/// Visits each stored member with its name, in the stored order.
void for_each_stored_member(auto& schema, const auto& visit) {
  visit("conditions", schema.conditions);
  visit("metrics", schema.metrics);
  visit("bootstrapped", schema.bootstrapped);
  visit("binary", schema.binary);
  visit("pooled", schema.pooled);
  visit("paired_by", schema.paired_by);
  visit("item_fields", schema.item_fields);
  visit("scored_units", schema.scored_units);
  visit("weighted_by", schema.weighted_by);
  visit("control", schema.control);
  visit("comparisons", schema.comparisons);
  visit("are_claims", schema.are_claims);
  visit("data_sets", schema.data_sets);
  visit("swept", schema.swept);
  visit("labels", schema.labels);
  visit("lower_is_better", schema.lower_is_better);
  visit("tallies", schema.tallies);
  visit("breakdown", schema.breakdown);
  visit("trec_query", schema.trec_query);
  visit("samples", schema.samples);
  visit("caveat", schema.caveat);
  visit("files", schema.files);
  visit("compared_file", schema.compared_file);
  visit("lineage", schema.lineage);
  visit("notes", schema.notes);
  visit("data", schema.data);
}

json to_stored(const auto& value) {
  return value;
}

/// An absent name is stored as "".
json to_stored(const std::optional<std::string>& name) {
  return name.value_or("");
}

template <class T>
void read_stored(const json& stored, T& value) {
  value = stored.get<T>();
}

void read_stored(const json& stored, std::optional<std::string>& name) {
  const auto& text = stored.get_ref<const std::string&>();
  name = text.empty() ? std::nullopt : std::optional{text};
}

}  // namespace

void to_json(json& out, const result_schema& schema) {
  for_each_stored_member(schema, [&](const char* name, const auto& value) { out[name] = to_stored(value); });
  out["consent_needed"] = schema.consent_needed.has_value();
}

void from_json(const json& in, result_schema& schema) {
  for_each_stored_member(schema, [&](const char* name, auto& value) {
    if (const auto& stored = member(in, name); !stored.is_null()) {
      read_stored(stored, value);
    }
  });
}

std::string person_key(const result_schema& schema, const json& row) {
  const auto person = to_display_string(member(row, schema.paired_by));
  return schema.data_sets.empty() ? person : text_at(row, data_set_field) + '/' + person;
}

void account_for(result_schema& schema, std::string_view noun, std::size_t read,
                 const std::vector<filter_count>& dropped) {
  auto& counts = schema.data[fmt::format("{}s", noun)];
  counts["read"] = read;
  std::vector<std::string> reasons;
  for (const auto& [reason, description, count] : dropped) {
    counts["dropped"][reason] = count;
    if (count > 0) {
      reasons.push_back(fmt::format("{} {}", count, description));
    }
  }
  schema.notes.push_back(fmt::format("Read {}. Left out: {}.", counted(read, noun),
                                     reasons.empty() ? "none" : join(reasons, "; ")));
}

}  // namespace understudy::report
