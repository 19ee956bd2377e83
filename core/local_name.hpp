#pragma once

#include <string_view>

namespace understudy {

/// Starts the name of a model that runs on this machine.
inline constexpr std::string_view local_prefix = "local/";

constexpr bool is_local_model(std::string_view model) {
  return model.starts_with(local_prefix);
}

constexpr std::string_view without_local_prefix(std::string_view model) {
  return model.substr(is_local_model(model) ? local_prefix.size() : 0);
}

/// Whether "provider/model" is run on the user's own machine, where models and their contexts are mostly
/// small.
inline bool may_be_small(std::string_view model) {
  return is_local_model(model) || model.starts_with("ollama/");
}

}  // namespace understudy
