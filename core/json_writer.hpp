#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include "core/json.hpp"

namespace understudy {

/// Writes one line of JSON piece by piece, for what every call sends and stores. Elsewhere, build a `json`
/// and use `to_text`: that is several times the work, but cannot be malformed.
class json_writer {
public:
  json_writer();

  /// Within an object, it goes before each value.
  json_writer& name(std::string_view text);

  json_writer& open_object() { return open('{', '}'); }
  json_writer& open_array() { return open('[', ']'); }
  /// Ends the object or array that was opened last.
  json_writer& close();

  /// Anything that a `json` can be made from. Invalid UTF-8 becomes U+FFFD.
  template <class Value>
  json_writer& value(const Value& given) {
    if constexpr (std::same_as<Value, json>) {
      return document(given);
    } else if constexpr (std::convertible_to<Value, std::string_view> && !std::is_null_pointer_v<Value>) {
      return string(given);
    } else {
      return document(json(given));
    }
  }

  json_writer& member(std::string_view called, const auto& given) { return name(called).value(given); }

  /// A value that has been written before, here or by `to_text`.
  json_writer& written(std::string_view line);
  /// The members of such an object, as members of the open one.
  json_writer& members_of(std::string_view object);

  /// Closes all that is open. Nothing may be added afterwards.
  std::string finish();

private:
  json_writer& open(char opening, char closing);
  json_writer& string(std::string_view text);
  json_writer& document(const json& given);

  /// Every value is followed by a comma, which closing takes back.
  std::string text_;
  std::string closers_;
};

}  // namespace understudy
