#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

/// The names of an enumeration's values, in the order of their declaration.
template <class Enum, std::size_t Count>
struct enum_names {
  std::array<std::string_view, Count> names;

  constexpr std::string_view operator[](Enum value) const {
    return names.at(static_cast<std::size_t>(value));
  }

  constexpr std::optional<Enum> find(std::string_view name) const {
    const auto match = std::ranges::find(names, name);
    return match == names.end() ? std::nullopt : std::optional{static_cast<Enum>(match - names.begin())};
  }

  std::vector<std::string> all() const { return {names.begin(), names.end()}; }
};

}  // namespace understudy
