#pragma once

#include <set>
#include <string>
#include <string_view>

namespace understudy::datasets {

/// Stands for the user in a character's texts, until a prompt is built.
inline constexpr std::string_view user_macro = "{{user}}";

/// Expands the macros of one card, all but `user_macro`. A random macro is drawn from its own text and its
/// place among those of the field, so a card always gives the same character.
class macro_expander {
public:
  explicit macro_expander(std::string name) : name_{std::move(name)} {}

  /// The result is trimmed. Throws `input_error` if the card's texts grow beyond `row_bytes_max`.
  std::string expand(std::string text);

  /// The names of the first few macros that were left as they are written.
  const std::set<std::string>& unknown() const { return unknown_; }

private:
  std::string value_of(const std::string& macro);

  std::string name_;
  std::set<std::string> unknown_;
  std::size_t draws_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace understudy::datasets
