#include "config/catalogue.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <functional>

#include "config/document.hpp"
#include "config/price_import.hpp"
#include "config/resources.hpp"
#include "core/calendar.hpp"
#include "core/text.hpp"

namespace understudy::config {
namespace {

bool matches(const std::string& pattern, const std::string& model) {
  return fnmatch(pattern.c_str(), model.c_str(), 0) == 0;
}

/// Azure's data zones cost up to 20% more than its global ones, and no reply says which was used. OpenAI's
/// regional addresses cost 10% more.
double regional_factor(const provider& served_by) {
  if (served_by.is_azure()) {
    return 1.2;
  }
  const auto is_regional = [](const std::string& host) { return matches("*[eu][us].api.openai.com", host); };
  return std::ranges::any_of(served_by.hosts(), is_regional) ? 1.1 : 1;
}

document shipped_file(const std::string& name) {
  return document::parse(resources().at(name), "config/" + name);
}

}  // namespace

bool model_entry::uses_responses_api() const {
  return provider.api == wire_api::responses || (rules.responses && provider.api != wire_api::anthropic);
}

bool model_entry::is_retired(std::chrono::system_clock::time_point today) const {
  return retirement && retirement->date <= utc_date(today) && provider.has_shipped_address;
}

std::string model_entry::retirement_notice(std::chrono::system_clock::time_point today) const {
  if (!retirement || retirement->date > utc_date(today + std::chrono::days{92})) {
    return "";
  }
  return fmt::format(
      "{} {} on {}. {}", name.text(), retirement->date <= utc_date(today) ? "was retired" : "will be retired",
      retirement->date,
      retirement->successor.empty() ? "`understudy prices list` shows other models."
                                    : fmt::format("Its successor is {}.", retirement->successor));
}

catalogue::catalogue(const home& folders) : config_file_{folders.config_file()} {
  const auto shipped_prices = shipped_file("prices.toml");
  add(shipped_file("providers.toml"), origin::shipped);
  add(shipped_file("models.toml"), origin::shipped);
  add(shipped_prices, origin::shipped);
  if (exists(folders.imported_prices())) {
    // After an upgrade, the shipped prices may be the newer ones.
    const auto imported = document::read(folders.imported_prices());
    const bool is_older = text_at(imported.values(), "prices_as_of") < prices_date_;
    add(imported, origin::imported);
    if (is_older) {
      add(shipped_prices, origin::shipped);
    }
  }
  if (exists(config_file_)) {
    add(document::read(config_file_), origin::user);
  }
}

void catalogue::add_price(const std::string& name, const std::string& key, const json& values, origin from) {
  auto added = price::parse(key, values);
  if (from == origin::imported && searches_the_web(name)) {
    return;
  }
  // An announced price rise is kept, since LiteLLM's file may lack it.
  if (const auto known = prices_.find(name); from == origin::imported && known != prices_.end()) {
    const auto& rise = known->second.later;
    if (const auto& last = (added.later ? *added.later : added).standard;
        rise && (last.input < rise->standard.input || last.output < rise->standard.output)) {
      added.later = rise;
      added.later_from = known->second.later_from;
    }
  }
  prices_[name] = std::move(added);
  if (from == origin::user) {
    priced_by_user_.insert(name);
  }
  if (const auto takes_pictures = settings_reader{values, key}.flag("pictures")) {
    takes_pictures_[name] = *takes_pictures;
  }
  if (const auto announced = retirement::parse(key, values)) {
    retirements_[name] = *announced;
  } else if (values.contains("retires")) {
    retirements_.erase(name);
  }
}

void catalogue::add(const document& layer, origin from) try {
  const settings_reader top{
      layer.values(), "", {"providers", "prices", "prices_as_of", "models", "budget", "cluster", "metrics"}};
  prices_date_ = top.text("prices_as_of").value_or(prices_date_);

  const settings_reader provider_tables{top.raw("providers"), "providers"};
  for (const auto& name : provider_tables.names()) {
    auto& values = provider_values_[name];
    const auto earlier_urls = providers_[name].base_urls;
    for (const auto& setting :
         settings_reader{provider_tables.raw(name), provider_tables.key(name)}.names()) {
      values[setting] = provider_tables.raw(name).at(setting);
    }
    if (from == origin::user) {
      configured_.insert(name);
    }
    providers_[name] = provider::parse(name, values, config_file_.parent_path());
    providers_[name].has_shipped_address =
        from == origin::shipped || providers_[name].base_urls == earlier_urls;
    providers_[name].read_at = read_at_;
  }

  const settings_reader price_tables{top.raw("prices"), "prices"};
  for (const auto& [name, values] : top.raw("prices").items()) {
    if (!model_name::parse(name)) {
      price_tables.refuse(name, "names no provider. Write [prices.\"provider/model\"], with the quotes.");
    }
    add_price(name, price_tables.key(name), values, from);
  }

  const settings_reader rule_tables{top.raw("models"), "models"};
  auto patterns = rule_tables.names();
  std::ranges::sort(patterns, {}, [](const auto& pattern) { return std::pair{pattern.size(), pattern}; });
  for (const auto& pattern : patterns) {
    model_rules{}.apply(rule_tables.key(pattern), rule_tables.raw(pattern));
    rules_.emplace_back(pattern, rule_tables.raw(pattern));
  }

  const settings_reader budget{top.raw("budget"), "budget", {"usd_per_day"}};
  if (const auto usd = budget.number("usd_per_day", 0, money::usd_max)) {
    daily_budget_ = money::from_usd(*usd);
  }

  if (const settings_reader section{top.raw("cluster"), "cluster", {"listen", "certificates"}};
      !section.names().empty()) {
    cluster_ = cluster::at(
        section.text("listen").value_or(""),
        config_file_.parent_path() / section.text("certificates").value_or("cluster/coordinator"));
    if (!cluster_) {
      section.refuse("listen",
                     R"(must be the address and port that workers may reach, such as "0.0.0.0:7642".)");
    }
  }

  if (const settings_reader section{top.raw("metrics"), "metrics", {"listen"}}; !section.names().empty()) {
    metrics_address_ = address::parse(section.text("listen").value_or(""));
    if (!metrics_address_) {
      section.refuse("listen", R"(must be an IP address and a port, such as "127.0.0.1:9642".)");
    }
  }
} catch (const setting_error& error) {
  throw layer.locate(error);
}

std::string catalogue::alias_of(const std::string& model) const {
  std::string alias;
  for (const auto& [pattern, values] : rules_) {
    if (matches(pattern, model) && values.contains("same_as")) {
      alias = text_at(values, "same_as");
    }
  }
  return alias;
}

model_rules catalogue::rules_for(const model_name& name, const provider& served_by,
                                 const std::string& alias) const {
  std::vector<std::string> names{name.text()};
  for (const auto& host : served_by.hosts()) {
    names.push_back(fmt::format("{}/{}", host, name.model));
  }
  if (!alias.empty()) {
    names.push_back(alias);
  }
  model_rules rules;
  for (const auto& listed_name : {alias, name.text()}) {
    if (takes_pictures_.contains(listed_name)) {
      rules.pictures = takes_pictures_.at(listed_name);
    }
  }
  for (const auto& [pattern, values] : rules_) {
    if (std::ranges::any_of(names, std::bind_front(matches, pattern))) {
      rules.apply(pattern, values);
    }
  }
  return rules;
}

const provider& catalogue::provider_named(const std::string& name, const std::string& setting) const {
  const auto known = providers_.find(name);
  if (known == providers_.end()) {
    throw setting_error{
        setting, fmt::format("{} names the unknown provider \"{}\". {} Or add [providers.{}] to {}.", setting,
                             name, suggest(name, settings_reader{provider_values_, ""}.names()), name,
                             config_file_.string())};
  }
  return known->second;
}

void catalogue::require_pictures(const model_entry& model, std::string_view media_type) const {
  constexpr std::string_view remedy =
      R"(Choose a model that does, or go without them: under [panel], add hide = ["image"].)";
  const auto name = model.name.text();
  const auto& rules = model.rules;
  if (model.name.is_local() || rules.pictures == false) {
    throw setting_error{"model", fmt::format("The data has pictures, and {} takes none. {}", name, remedy)};
  }
  if (!rules.pictures) {
    throw setting_error{
        "model", fmt::format("The data has pictures, and {0} is not known to take them. {1} If it does take "
                             "them, add to {2}:\n\n  [models.\"{0}\"]\n  pictures = true",
                             name, remedy, config_file_.string())};
  }
  if (const auto format = split(media_type, '/').back();
      std::ranges::count(rules.picture_formats, format) == 0) {
    throw setting_error{"model", fmt::format("The data has a {} picture, and {} takes only {}. Convert it.",
                                             format, name, join(rules.picture_formats, ", "))};
  }
}

void catalogue::set_price(model_entry& entry, const std::string& listed_name) const {
  const auto usual_factor = priced_by_user_.contains(listed_name) ? 1 : regional_factor(entry.provider);
  entry.price = prices_.at(listed_name).times(entry.rules.price_factor.value_or(usual_factor));
  entry.has_regional_price = !entry.rules.price_factor && usual_factor > 1;
}

model_entry catalogue::find(const model_name& name, const std::string& setting) const {
  const auto alias = alias_of(name.text());
  // OpenAI calls a tuned model ft:BASE:OWNER:SUFFIX:ID.
  if (const auto parts = split(name.model, ':');
      parts.size() > 2 && parts[0] == "ft" && !prices_.contains(name.text()) && alias.empty()) {
    auto tuned = find({name.provider, std::string{parts[1]}}, setting);
    tuned.name = name;
    tuned.price = tuned.price.times(tuned.price.tuned_factor);
    return tuned;
  }
  const auto& served_by = provider_named(name.provider, setting);
  model_entry entry{name, served_by, rules_for(name, served_by, alias)};
  // An extra field may be text that is billed as input.
  entry.rules.overhead_tokens += std::ssize(served_by.extra_body);
  if (retirements_.contains(name.text())) {
    entry.retirement = retirements_.at(name.text());
  }
  if (const auto listed_name = prices_.contains(name.text()) ? name.text() : alias;
      prices_.contains(listed_name)) {
    set_price(entry, listed_name);
  } else if (!served_by.free || (name.is_ollama_cloud() && !name.is_local())) {
    throw setting_error{
        setting,
        fmt::format(
            "{0} has no price, so no budget could be kept. It may have been retired. Check its name, use "
            "`understudy prices import`, or add to {1}:\n\n"
            "  [prices.\"{0}\"]   # US dollars per million tokens; 0 if it is free\n"
            "  input = ...\n  output = ...",
            name.text(), config_file_.string())};
  }
  return entry;
}

}  // namespace understudy::config
