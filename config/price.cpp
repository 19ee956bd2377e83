#include "config/price.hpp"

#include <cmath>

#include "core/calendar.hpp"
#include "core/json.hpp"
#include "core/settings.hpp"

namespace understudy::config {
namespace {

std::vector<std::string> rates_and(std::initializer_list<std::string> others) {
  std::vector<std::string> names{"input", "cached_input", "cache_write", "output"};
  names.insert(names.end(), others);
  return names;
}

token_rates read_rates(const settings_reader& table) {
  const auto per_token = [&](std::string_view name, std::optional<money> fallback) {
    if (const auto usd_per_million = table.number(name, 0, 100'000)) {
      return money::from_usd(*usd_per_million / 1e6);
    }
    if (!fallback) {
      table.refuse(name, "is missing. Give it in US dollars per million tokens, or 0 if it is free.");
    }
    return *fallback;
  };
  const auto input = per_token("input", std::nullopt);
  return {input, per_token("cached_input", input), per_token("cache_write", input),
          per_token("output", std::nullopt)};
}

price read_price(const settings_reader& table) {
  price parsed;
  parsed.standard = read_rates(table);
  parsed.batch_factor = table.number("batch_factor", 0, 1).value_or(parsed.batch_factor);
  parsed.tuned_factor = table.number("tuned_factor", 0, 1000).value_or(parsed.tuned_factor);
  parsed.flex_factor = table.number("flex_factor", 0, 1).value_or(parsed.batch_factor);
  parsed.priority_factor = table.number("priority_factor", 1, 100).value_or(parsed.priority_factor);
  if (!table.raw("long_context").is_null()) {
    const settings_reader tier{table.raw("long_context"), table.key("long_context"),
                               rates_and({"above_tokens"})};
    const auto threshold = tier.integer("above_tokens", 1, 100'000'000);
    if (!threshold) {
      tier.refuse("above_tokens", "is missing. Give the input length at which these prices start.");
    }
    parsed.long_context = {*threshold, read_rates(tier)};
  }
  return parsed;
}

std::string read_date(const settings_reader& table, std::string_view name) {
  auto date = table.text(name).value_or("");
  if (const auto day = parse_utc_time(date + "T00:00:00"); !day || utc_date(*day) != date) {
    table.refuse(name, fmt::format("must be a date, as in {} = 2027-01-01.", name));
  }
  return date;
}

json table_of(const token_rates& rates) {
  const auto usd = [](money each) { return (each * 1'000'000).usd(); };
  return {{"input", usd(rates.input)},
          {"cached_input", usd(rates.cached_input)},
          {"cache_write", usd(rates.cache_write)},
          {"output", usd(rates.output)}};
}

}  // namespace

std::optional<retirement> retirement::parse(const std::string& key, const json& values) {
  const settings_reader table{values, key};
  if (table.raw("retires").is_null() || table.raw("retires") == false) {
    return std::nullopt;
  }
  return retirement{read_date(table, "retires"), table.text("successor").value_or("")};
}

price price::times(double factor) const {
  const auto scale = [&](token_rates& rates) {
    for (auto* rate : {&rates.input, &rates.cached_input, &rates.cache_write, &rates.output}) {
      rate->picousd = std::llround(static_cast<double>(rate->picousd) * factor);
    }
  };
  auto scaled = *this;
  scale(scaled.standard);
  if (scaled.long_context) {
    scale(scaled.long_context->rates);
  }
  if (later) {
    scaled.later = std::make_shared<price>(later->times(factor));
  }
  return scaled;
}

price price::parse(const std::string& key, const json& values) {
  const settings_reader table{values, key,
                              rates_and({"batch_factor", "flex_factor", "priority_factor", "tuned_factor",
                                         "long_context", "later", "retires", "successor", "pictures"})};
  auto parsed = read_price(table);
  if (!table.raw("later").is_null()) {
    const settings_reader later{table.raw("later"), table.key("later"),
                                rates_and({"batch_factor", "flex_factor", "priority_factor", "tuned_factor",
                                           "long_context", "from"})};
    parsed.later_from = read_date(later, "from");
    parsed.later = std::make_shared<price>(read_price(later));
  }
  return parsed;
}

json price::to_table() const {
  auto table = table_of(standard);
  table.update(
      {{"batch_factor", batch_factor}, {"flex_factor", flex_factor}, {"priority_factor", priority_factor}});
  if (long_context) {
    table["long_context"] = table_of(long_context->rates);
    table["long_context"]["above_tokens"] = long_context->above_tokens;
  }
  return table;
}

}  // namespace understudy::config
