#pragma once

#include <filesystem>
#include <string>

namespace understudy::config {

struct imported_prices {
  std::string toml;
  std::size_t models = 0;
  /// Entries that are no chat or embedding model, or whose price we cannot bound. A price of 0 counts as
  /// unknown.
  std::size_t skipped = 0;
};

/// Whether the model's name shows that it searches the web in every call, for a fee that no token price
/// bounds.
bool searches_the_web(std::string_view model);

/// Reads LiteLLM's model_prices_and_context_window.json. Where it has several prices for one of our classes,
/// the highest is used. Throws `input_error`.
imported_prices import_litellm_prices(const std::filesystem::path& file, std::string_view today);

}  // namespace understudy::config
