#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_fwd.hpp"

namespace understudy {

/// The library's own copies every value, to any depth, each time that it grows. This moves them.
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
    Key own{std::forward<Name>(name)};
    if (this->size() == this->capacity()) {
      typename base::Container larger;
      larger.reserve(std::max<std::size_t>(4, 2 * this->size()));
      for (auto& member : *this) {
        larger.emplace_back(member.first, std::move(member.second));
      }
      this->swap(larger);
    }
    this->emplace_back(std::move(own), std::move(value));
    return {std::prev(this->end()), true};
  }

  template <class Name>
  Value& operator[](Name&& name) {
    return emplace(std::forward<Name>(name), Value{}).first->second;
  }
};

}  // namespace understudy

/// The library's own (as of 3.11) moves all of a document to a stack on the heap first, so as not to recurse.
/// That was half of the work on the small documents that every call makes.
template <>
inline void understudy::json::json_value::destroy(value_t type) {
  if (type == value_t::string) {
    delete string;
  } else if (type == value_t::object) {
    delete object;
  } else if (type == value_t::array) {
    delete array;
  } else if (type == value_t::binary) {
    delete binary;
  }
}

namespace understudy {

/// Deeper documents are refused, because copying, printing and destroying them recurse.
inline constexpr int json_depth_max = 128;

/// The document in `text`, or nothing if it is malformed or too deep.
std::optional<json> parse_json(std::string_view text);
/// For what we wrote ourselves, which nests deeper where it wraps a document from outside. Throws if it is
/// malformed.
json parse_own_json(std::string_view text);

/// One line of JSON, or indented JSON if `indent` is given. Invalid UTF-8 becomes U+FFFD.
std::string to_text(const json& value, int indent = -1);

/// A string as it is, and anything else as JSON.
std::string to_display_string(const json& value);

// For documents from outside, where any member may be absent or of another type.

/// The member `name`, or null.
const json& member(const json& object, std::string_view name);
/// Of an object's members, in their order.
std::vector<std::string> names_in(const json& object);
/// Its members as a list of `name` and `value`, for a template.
json named_values(const json& object);
/// The first element, or null.
const json& first_of(const json& array);
/// The member `name` if it is a string, or "".
std::string text_at(const json& object, std::string_view name);
/// The member `name` if it is a whole number, zero or more.
std::optional<std::int64_t> count_at(const json& object, std::string_view name);

}  // namespace understudy

/// Gives a struct `to_json` and `from_json` by the members named. The library's own macro is not for ordered
/// JSON.
#define UNDERSTUDY_JSON_MEMBERS(type, ...)                                                          \
  inline void to_json(json& nlohmann_json_j, const type& nlohmann_json_t) {                         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                        \
  }                                                                                                 \
  inline void from_json(const json& nlohmann_json_j, std::type_identity_t<type>& nlohmann_json_t) { \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))                      \
  }
