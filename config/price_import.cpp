#include "config/price_import.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include "config/document.hpp"
#include "config/experiment.hpp"
#include "config/price.hpp"
#include "core/text.hpp"

namespace understudy::config {
namespace {

constexpr std::uintmax_t price_file_bytes_max = 256 << 20;

/// Our name for each class of tokens, and LiteLLM's.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> token_classes{{
    {"input", "input_cost_per_token"},
    {"cached_input", "cache_read_input_token_cost"},
    {"cached_input", "input_cost_per_token_cache_hit"},
    {"cache_write", "cache_creation_input_token_cost"},
    {"output", "output_cost_per_token"},
    {"output", "output_cost_per_reasoning_token"},
}};

double positive_number_at(const nlohmann::json& entry, std::string_view name) {
  const auto value = entry.find(name);
  return value != entry.end() && value->is_number() && *value > 0 ? value->get<double>() : 0;
}

/// Raises each of `rates` to the entry's price whose name has this suffix.
void raise_rates(json& rates, const nlohmann::json& entry, std::string_view suffix = "") {
  for (const auto& [ours, theirs] : token_classes) {
    const auto per_million =
        std::round(positive_number_at(entry, fmt::format("{}{}", theirs, suffix)) * 1e12) / 1e6;
    if (per_million > 0 && !(member(rates, ours) >= per_million)) {
      rates[ours] = per_million;
    }
  }
}

/// A `price` has one long-context tier, so it starts at the lowest threshold and has the highest prices.
void add_long_context(json& price, const nlohmann::json& entry) {
  auto tier = price;
  double threshold = INFINITY;
  constexpr std::string_view tier_name = "input_cost_per_token_above_";
  for (const auto& [name, value] : entry.items()) {
    int thousands = 0;
    if (name.starts_with(tier_name) && name.ends_with("k_tokens")) {
      std::from_chars(name.data() + tier_name.size(), name.data() + name.size(), thousands);
      threshold = std::min(threshold, 1000.0 * thousands);
      raise_rates(tier, entry, fmt::format("_above_{}k_tokens", thousands));
    }
  }
  for (const auto& step : entry.value("tiered_pricing", nlohmann::json{})) {
    const double from = step.at("range").at(0);
    threshold = from > 0 ? std::min(threshold, from) : threshold;
    raise_rates(tier, step);
    if (from == 0) {
      raise_rates(price, step);
    }
  }
  if (std::isfinite(threshold)) {
    tier["above_tokens"] = std::llround(threshold);
    price["long_context"] = std::move(tier);
  }
}

/// The price of the service tier with this suffix relative to the standard one, or 0 if it is not listed.
double factor_of(const nlohmann::json& entry, std::string_view suffix) {
  double factor = 0;
  for (const auto* name : {"input_cost_per_token", "output_cost_per_token"}) {
    if (const auto standard = positive_number_at(entry, name); standard > 0) {
      factor = std::max(factor, positive_number_at(entry, fmt::format("{}{}", name, suffix)) / standard);
    }
  }
  return std::round(factor * 1000) / 1000;
}

void add_factors(json& table, const nlohmann::json& entry) {
  const auto provider = entry.value("litellm_provider", "");
  const double usual = provider == "openai" || provider == "anthropic" ? 0.5 : 1;
  const auto batch = factor_of(entry, "_batches");
  table["batch_factor"] = batch > 0 ? std::min(batch, 1.0) : usual;
  if (const auto flex = std::min(factor_of(entry, "_flex"), 1.0);
      flex > 0 && flex != table.at("batch_factor")) {
    table["flex_factor"] = flex;
  }
  if (const auto priority = factor_of(entry, "_priority");
      priority >= 1 && priority != price{}.priority_factor) {
    table["priority_factor"] = priority;
  }
}

json rates_of(const nlohmann::json& entry) {
  auto table = entry.value("mode", "") == "embedding" ? json{{"output", 0}} : json::object();
  raise_rates(table, entry);
  add_long_context(table, entry);
  add_factors(table, entry);
  return table;
}

/// A `price` has one future change, so it takes the last announced price and the first announced date.
void add_later(json& table, const nlohmann::json& entry) {
  std::map<std::string, nlohmann::json> changes;
  for (const auto& change : entry.value("scheduled_pricing", nlohmann::json{})) {
    changes[change.at("effective_at").get<std::string>().substr(0, 10)] = change;
  }
  if (!changes.empty()) {
    auto changed = entry;
    changed.update(changes.rbegin()->second);
    table["later"] = rates_of(changed);
    add_factors(table["later"], entry);
    table["later"]["from"] = changes.begin()->first;
  }
}

std::string with_provider(const std::string& id, const nlohmann::json& entry) {
  const auto prefix = entry.value("litellm_provider", "") + '/';
  return id.starts_with(prefix) ? id : prefix + id;
}

/// A model that can search but takes no tools searches in every call.
bool has_fee_for_each_call(const std::string& id, const nlohmann::json& entry) {
  const bool must_search =
      entry.contains("search_context_cost_per_query") && !entry.value("supports_function_calling", false);
  return must_search || searches_the_web(with_provider(id, entry)) ||
         positive_number_at(entry, "input_cost_per_request") > 0 ||
         positive_number_at(entry, "input_cost_per_query") > 0;
}

/// The entry as a price table, or null if it is not one that `price::parse` accepts.
json price_of(const std::string& id, const nlohmann::json& entry) try {
  const auto mode = entry.value("mode", "");
  if ((mode != "chat" && mode != "responses" && mode != "embedding") || has_fee_for_each_call(id, entry)) {
    return nullptr;
  }
  auto table = rates_of(entry);
  add_later(table, entry);
  if (const auto vision = entry.find("supports_vision"); vision != entry.end() && vision->is_boolean()) {
    table["pictures"] = vision->get<bool>();
  }
  if (entry.contains("deprecation_date")) {
    table["retires"] = entry.value("deprecation_date", "");
    if (entry.contains("successor_model")) {
      table["successor"] = with_provider(entry.at("successor_model"), entry);
    }
  }
  price::parse("", table);
  retirement::parse("", table);
  return table;
} catch (const setting_error&) {
  return nullptr;
} catch (const json::exception&) {
  return nullptr;
}

std::string inline_table(const json& table) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : table.items()) {
    entries.push_back(fmt::format("{} = {}", name, value.is_object() ? inline_table(value) : to_text(value)));
  }
  return fmt::format("{{ {} }}", join(entries, ", "));
}

}  // namespace

bool searches_the_web(std::string_view model) {
  return std::ranges::any_of(
      std::array{"-search", "/search", "deep-research", "sonar", ":online", "groq/compound"},
      [&](const char* mark) { return contains(model, mark); });
}

imported_prices import_litellm_prices(const std::filesystem::path& file, std::string_view today) {
  // Not our ordered `json`, which is slow with thousands of names.
  nlohmann::json entries;
  try {
    entries = nlohmann::json::parse(read_edited_text(file, price_file_bytes_max));
  } catch (const json::exception& error) {
    throw input_error{
        "{} is not valid JSON. Download LiteLLM's model_prices_and_context_window.json again, as a raw file. "
        "{}",
        file.string(), error.what()};
  }

  std::map<std::string, json> prices;
  imported_prices result;
  for (const auto& [id, entry] : entries.items()) {
    auto table = entries.is_object() ? price_of(id, entry) : json();
    const auto name = table.is_null() ? "" : with_provider(id, entry);
    if (!model_name::parse(name) || printable(name) != name) {
      ++result.skipped;
      continue;
    }
    // An entry that names its provider is the more exact.
    if (name == id || !prices.contains(name)) {
      prices[name] = std::move(table);
    }
  }
  if (prices.empty()) {
    throw input_error{"{} holds no prices. Give LiteLLM's model_prices_and_context_window.json.",
                      file.string()};
  }

  result.models = prices.size();
  result.toml = fmt::format(
      "# Written by `understudy prices import`, from LiteLLM's price file. Prices in config.toml come "
      "first.\n"
      "prices_as_of = {}\n\n[prices]\n",
      today);
  for (const auto& [name, table] : prices) {
    result.toml += fmt::format("{} = {}\n", to_text(name), inline_table(table));
  }
  return result;
}

}  // namespace understudy::config
