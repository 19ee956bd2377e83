#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_fwd.hpp"

namespace understudy {

/// The container for an object's members. `nlohmann::ordered_map` deep-copies every value each time that it
/// grows; this one moves them.
template <class Key, class Value, class Less, class Allocator>
struct member_list : nlohmann::ordered_map<Key, Value, Less, Allocator> {
  using base = nlohmann::ordered_map<Key, Value, Less, Allocator>;
  using base::base;

  template <class Name>
  std::pair<typename base::iterator, bool> emplace(Name&& name, Value&& value) {
    for (auto member = this->begin(); member != this->end(); ++member) {
      if (member->first == name) {
        return {member, false};
      }
    }
    // The name may be part of a value that is about to move.
    Key key{std::forward<Name>(name)};
    if (this->size() == this->capacity()) {
      typename base::Container larger;
      larger.reserve(std::max<std::size_t>(4, 2 * this->size()));
      for (auto& member : *this) {
        larger.emplace_back(member.first, std::move(member.second));
      }
      this->swap(larger);
    }
    this->emplace_back(std::move(key), std::move(value));
    return {std::prev(this->end()), true};
  }

  template <class Name>
  Value& operator[](Name&& name) {
    return emplace(std::forward<Name>(name), Value{}).first->second;
  }
};

/// Deeper documents are refused, because copying and printing them recurse.
inline constexpr int json_depth_max = 128;

/// The document in `text`, or nothing if it is malformed or too deep.
std::optional<json> parse_json(std::string_view text);
/// Parses JSON that Understudy wrote. It has no depth limit, since a record may wrap an external document
/// that is already at the limit. Throws if `text` is malformed.
json parse_own_json(std::string_view text);

/// One line of JSON, or indented JSON if `indent` is given. Invalid UTF-8 becomes U+FFFD. Stored answers are
/// found by hashes of this text, so its bytes must never change.
std::string to_text(const json& value, int indent = -1);

/// A string without quotes, and anything else as JSON.
std::string to_display_string(const json& value);

// Accessors for external documents, where any member may be absent or of another type.

/// The member `name`, or null.
const json& member(const json& object, std::string_view name);
/// The names of an object's members, in order.
std::vector<std::string> names_in(const json& object);
/// An object's members as a list of `name` and `value`, for a template.
json named_values(const json& object);
/// The first element, or null.
const json& first_of(const json& array);
/// The member `name` if it is a string, or "".
std::string text_at(const json& object, std::string_view name);
/// The member `name` if it is a whole number, zero or more.
std::optional<std::int64_t> count_at(const json& object, std::string_view name);

}  // namespace understudy

/// Defines `to_json` and `from_json` for a struct, with the member names as field names. nlohmann's macro
/// does not support ordered JSON.
#define UNDERSTUDY_JSON_MEMBERS(type, ...)                                                          \
  inline void to_json(json& nlohmann_json_j, const type& nlohmann_json_t) {                         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                        \
  }                                                                                                 \
  inline void from_json(const json& nlohmann_json_j, std::type_identity_t<type>& nlohmann_json_t) { \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))                      \
  }
