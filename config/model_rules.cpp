#include "config/model_rules.hpp"

#include "core/json.hpp"
#include "core/names.hpp"

namespace understudy::config {
namespace {

constexpr enum_names<temperature_rule, 4> temperature_names{
    {"accepted", "refused", "only_without_reasoning", "not_with_top_p"}};
constexpr enum_names<system_rule, 3> system_names{{"system", "developer", "user"}};
constexpr enum_names<cache_rule, 4> cache_names{{"none", "key", "breakpoint", "cache_control"}};

template <class Enum, std::size_t Count>
void read_rule(const settings_reader& table, std::string_view name, const enum_names<Enum, Count>& names,
               Enum& rule) {
  if (const auto choice = table.choice(name, names.all())) {
    rule = *names.find(*choice);
  }
}

picture_formula read_picture_formula(const std::string& key, const json& values) {
  constexpr std::int64_t tokens_max = 1'000'000;
  const settings_reader table{
      values, key, {"base", "per_tile", "per_crop", "per_patch", "patch_pixels", "max_patches", "reserve"}};
  const picture_formula formula{table.integer("base", 0, tokens_max).value_or(0),
                                table.integer("per_tile", 0, tokens_max).value_or(0),
                                table.integer("per_crop", 0, tokens_max).value_or(0),
                                table.number("per_patch", 0, 1000).value_or(0),
                                table.integer("patch_pixels", 1, 2000).value_or(32),
                                table.integer("max_patches", 1, INT32_MAX).value_or(INT32_MAX),
                                table.integer("reserve", 0, tokens_max).value_or(0)};
  if (formula.base + formula.per_tile + formula.per_crop == 0 && formula.per_patch == 0) {
    table.refuse("base", "is missing. Give it, or one of per_tile, per_crop and per_patch.");
  }
  return formula;
}

}  // namespace

std::vector<std::string> reasoning_efforts() {
  return {"none", "minimal", "low", "medium", "high", "xhigh", "max"};
}

std::string model_rules::effort_for(const std::string& requested) const {
  if (refuses_reasoning_effort) {
    return "";
  }
  return requested.empty() ? default_effort : requested;
}

bool model_rules::takes_sampling(const std::string& effort) const {
  return temperature == temperature_rule::only_without_reasoning ? effort_for(effort) == "none"
                                                                 : temperature != temperature_rule::refused;
}

void model_rules::apply(const std::string& key, const json& values) {
  const settings_reader table{values,
                              key,
                              {"same_as",
                               "output_cap",
                               "temperature",
                               "reasoning_effort",
                               "system_role",
                               "role_order",
                               "seed",
                               "json_schema",
                               "cache_marks",
                               "service_tier",
                               "router",
                               "overhead_tokens",
                               "default_effort",
                               "uncapped_reasoning_tokens",
                               "stop",
                               "penalties",
                               "responses",
                               "counts_whole_prompt",
                               "price_factor",
                               "pictures",
                               "picture_formats",
                               "picture_tokens"}};
  same_as = table.text("same_as").value_or(same_as);
  output_cap = table.choice("output_cap", {"max_tokens", "max_completion_tokens"}).value_or(output_cap);
  read_rule(table, "temperature", temperature_names, temperature);
  read_rule(table, "system_role", system_names, system_role);
  read_rule(table, "cache_marks", cache_names, cache_marks);
  if (const auto& efforts = table.raw("reasoning_effort"); !efforts.is_null()) {
    refuses_reasoning_effort = efforts == false;
    reasoning_efforts = efforts.is_boolean() ? std::vector<std::string>{} : *table.texts("reasoning_effort");
  }
  if (const auto order = table.choice("role_order", {"alternating", "any"})) {
    alternates_roles = order == "alternating";
  }
  service_tier = table.raw("service_tier") == false ? "" : table.text("service_tier").value_or(service_tier);
  default_effort = table.raw("default_effort") == false
                       ? ""
                       : table.choice("default_effort", config::reasoning_efforts()).value_or(default_effort);
  uncapped_reasoning_tokens =
      table.integer("uncapped_reasoning_tokens", 0, 10'000'000).value_or(uncapped_reasoning_tokens);
  if (const auto factor = table.number("price_factor", 0, 1000)) {
    price_factor = factor;
  }
  if (const auto takes_pictures = table.flag("pictures")) {
    pictures = takes_pictures;
  }
  picture_formats = table.texts("picture_formats").value_or(picture_formats);
  if (const auto& formula = table.raw("picture_tokens"); !formula.is_null()) {
    picture_tokens = read_picture_formula(table.key("picture_tokens"), formula);
  }
  stop = table.flag("stop").value_or(stop);
  penalties = table.flag("penalties").value_or(penalties);
  responses = table.flag("responses").value_or(responses);
  counts_whole_prompt = table.flag("counts_whole_prompt").value_or(counts_whole_prompt);
  seed = table.flag("seed").value_or(seed);
  json_schema = table.flag("json_schema").value_or(json_schema);
  router = table.flag("router").value_or(router);
  overhead_tokens = table.integer("overhead_tokens", 0, 1'000'000).value_or(overhead_tokens);
}

}  // namespace understudy::config
