#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/json_fwd.hpp"
#include "core/money.hpp"

namespace understudy::config {

/// The price of one token of each class.
struct token_rates {
  money input;
  money cached_input;
  money cache_write;
  money output;

  bool operator==(const token_rates&) const = default;
};

/// When a provider stops serving a model.
struct retirement {
  /// YYYY-MM-DD: the first day without it.
  std::string date;
  /// "provider/model", or "".
  std::string successor;

  /// Reads a model's price table. Returns nullopt if it has no date. Throws `setting_error`.
  static std::optional<retirement> parse(const std::string& key, const json& values);
};

/// One `[prices."provider/model"]` table.
struct price {
  struct tier {
    std::int64_t above_tokens = 0;
    token_rates rates;
  };

  token_rates standard;
  /// Applies to the whole of a call whose input is longer than its threshold.
  std::optional<tier> long_context;
  /// The share of these prices that a batch costs.
  double batch_factor = 0.5;
  /// The same for a call in the flex tier, and in the priority tier.
  double flex_factor = 0.5;
  double priority_factor = 2;
  /// The price of a fine-tuned version of the model, as a multiple of these prices.
  double tuned_factor = 2;

  /// The price that replaces this one from the day `later_from`, or null.
  std::shared_ptr<const price> later;
  std::string later_from;

  /// Throws `setting_error`.
  static price parse(const std::string& key, const json& values);
  /// The table that `parse` reads, without `later`.
  json to_table() const;

  /// The price in force on that day (YYYY-MM-DD).
  const price& on(std::string_view date) const { return later && later_from <= date ? *later : *this; }
  price times(double factor) const;

  bool is_free() const { return standard == token_rates{} && !long_context && (!later || later->is_free()); }
};

}  // namespace understudy::config
