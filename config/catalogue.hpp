#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/cluster.hpp"
#include "config/experiment.hpp"
#include "config/home.hpp"
#include "config/model_rules.hpp"
#include "config/price.hpp"
#include "config/provider.hpp"

namespace understudy::config {

class document;

/// One model's provider, rules, price and retirement date.
struct model_entry {
  model_name name;
  config::provider provider;
  model_rules rules;
  config::price price;

  std::optional<config::retirement> retirement;
  /// The price is above the listed one, for a region that the model may be served from.
  bool has_regional_price = false;

  bool uses_responses_api() const;
  /// Always false at an address other than the vendor's, where the model may still be served.
  bool is_retired(std::chrono::system_clock::time_point today) const;
  /// Names the retirement date and the successor. It is "" until three months before that date.
  std::string retirement_notice(std::chrono::system_clock::time_point today) const;
};

/// The providers, prices and model rules: the shipped ones, then any imported prices, then config.toml.
class catalogue {
public:
  /// Reads the files afresh. Throws an `input_error` that names the file and the line.
  explicit catalogue(const home& folders);

  /// Throws a `setting_error` for `setting` if the provider is unknown, or the model is paid and unpriced.
  model_entry find(const model_name& name, const std::string& setting = "model") const;

  /// Throws a `setting_error` for `setting` if it is unknown.
  const provider& provider_named(const std::string& name, const std::string& setting) const;

  /// Throws a `setting_error` unless the model takes pictures of that media type.
  void require_pictures(const model_entry& model, std::string_view media_type) const;

  const std::map<std::string, provider>& providers() const { return providers_; }
  /// Whether config.toml has a table for the provider.
  bool is_configured(const std::string& provider) const { return configured_.contains(provider); }
  const std::map<std::string, price>& prices() const { return prices_; }
  const std::map<std::string, config::retirement>& retirements() const { return retirements_; }
  /// When the shipped prices were checked, or others imported.
  const std::string& prices_date() const { return prices_date_; }
  std::optional<money> daily_budget() const { return daily_budget_; }
  const std::optional<config::cluster>& cluster() const { return cluster_; }
  const std::optional<address>& metrics_address() const { return metrics_address_; }
  std::chrono::steady_clock::time_point read_at() const { return read_at_; }

private:
  enum class origin { shipped, imported, user };

  void add(const document& layer, origin from);
  void add_price(const std::string& name, const std::string& key, const json& values, origin from);
  void set_price(model_entry& entry, const std::string& listed_name) const;
  model_rules rules_for(const model_name& name, const provider& served_by, const std::string& alias) const;
  std::string alias_of(const std::string& model) const;

  std::chrono::steady_clock::time_point read_at_ = std::chrono::steady_clock::now();
  std::filesystem::path config_file_;
  json provider_values_;
  std::map<std::string, provider> providers_;
  std::set<std::string> configured_;
  std::map<std::string, price> prices_;
  /// The models that config.toml gives a price.
  std::set<std::string> priced_by_user_;
  std::map<std::string, config::retirement> retirements_;
  /// Whether each model takes pictures, if its price table says.
  std::map<std::string, bool> takes_pictures_;
  std::string prices_date_;
  /// Model name patterns and their rules. Later entries override earlier ones.
  std::vector<std::pair<std::string, json>> rules_;
  std::optional<money> daily_budget_;
  std::optional<config::cluster> cluster_;
  std::optional<address> metrics_address_;
};

}  // namespace understudy::config
