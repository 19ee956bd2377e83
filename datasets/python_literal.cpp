#include "datasets/python_literal.hpp"

#include <fmt/core.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/text.hpp"

namespace understudy::datasets {
namespace {

/// Takes an escape such as `\x41` off the front of `rest`, if it is there.
std::optional<std::uint32_t> take_hex_escape(std::string_view& rest, std::string_view prefix,
                                             std::size_t digits) {
  if (!rest.starts_with(prefix) || rest.size() < prefix.size() + digits) {
    return std::nullopt;
  }
  std::uint32_t value = 0;
  const auto* const start = rest.data() + prefix.size();
  if (std::from_chars(start, start + digits, value, 16).ptr != start + digits) {
    return std::nullopt;
  }
  rest.remove_prefix(prefix.size() + digits);
  return value;
}

/// Python 2 escapes the bytes of UTF-8 with `\x`, and Python 3 the characters of Latin-1.
void append_escaped_bytes(std::string_view bytes, std::string& json) {
  const bool is_utf8 = valid_utf8(bytes) == bytes;
  for (const unsigned char byte : bytes) {
    json +=
        is_utf8 && byte >= 0x80 ? std::string(1, static_cast<char>(byte)) : fmt::format("\\u{:04x}", byte);
  }
}

void convert_escape(std::string_view& rest, std::string& json) {
  std::string bytes;
  while (const auto byte = take_hex_escape(rest, "\\x", 2)) {
    bytes += static_cast<char>(*byte);
  }
  if (!bytes.empty()) {
    append_escaped_bytes(bytes, json);
  } else if (const auto code = take_hex_escape(rest, "\\U", 8)) {
    icu::UnicodeString{static_cast<UChar32>(*code)}.toUTF8String(json);
  } else {
    const auto escape = rest.substr(0, 2);
    json += escape == "\\'" ? "'" : escape;
    rest.remove_prefix(escape.size());
  }
}

void convert_string(std::string_view& rest, std::string& json) {
  const char quote = rest.front();
  rest.remove_prefix(1);
  json += '"';
  while (!rest.empty()) {
    const char c = rest.front();
    if (c == '\\') {
      convert_escape(rest, json);
      continue;
    }
    rest.remove_prefix(1);
    if (c == quote) {
      json += '"';
      return;
    }
    if (c == '"') {
      json += '\\';
    }
    json += c;
  }
}

}  // namespace

std::string python_to_json(std::string_view literal) {
  using spelling = std::pair<std::string_view, std::string_view>;
  static constexpr std::array words{spelling{"None", "null"}, spelling{"nan", "null"},
                                    spelling{"True", "true"}, spelling{"False", "false"}};
  std::string json;
  while (!literal.empty()) {
    const auto word =
        std::ranges::find_if(words, [&](auto& entry) { return literal.starts_with(entry.first); });
    if (word != words.end()) {
      json += word->second;
      literal.remove_prefix(word->first.size());
    } else if (literal.starts_with("u'") || literal.starts_with("u\"")) {
      literal.remove_prefix(1);
    } else if (literal.front() == '\'' || literal.front() == '"') {
      convert_string(literal, json);
    } else {
      json += literal.front();
      literal.remove_prefix(1);
    }
  }
  return json;
}

}  // namespace understudy::datasets
