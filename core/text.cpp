#include "core/text.hpp"

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <utility>

namespace understudy {
namespace {

constexpr std::string_view replacement_character = "\uFFFD";

/// Calls `visit(code point, its bytes)` for each character. The code point is negative for invalid bytes.
template <class Visitor>
void for_each_character(std::string_view text, Visitor visit) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t next = 0; next < text.size();) {
    const auto start = next;
    UChar32 code = 0;
    U8_NEXT(bytes, next, text.size(), code);
    visit(code, text.substr(start, next - start));
  }
}

/// Levenshtein distance, except that the same letters in another order count as one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  if (std::ranges::is_permutation(from, to)) {
    return from == to ? 0 : 1;
  }
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    auto diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const auto replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n\f\v";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string trimmed(std::string text) {
  if (const auto kept = trim(text); kept.size() < text.size()) {
    text.assign(kept);
  }
  return text;
}

std::string ascii_lower(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') {
      c = static_cast<char>(c - 'A' + 'a');
    }
  }
  return lower;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string> split_trimmed(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : split(text, separator)) {
    parts.emplace_back(trim(part));
  }
  std::erase(parts, "");
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string valid_utf8(std::string_view bytes) {
  if (!has_byte(bytes, [](unsigned char byte) { return byte >= 0x80; })) {
    return std::string{bytes};
  }
  std::string valid;
  valid.reserve(bytes.size());
  for_each_character(bytes, [&](UChar32 code, std::string_view character) {
    valid += code < 0 ? replacement_character : character;
  });
  return valid;
}

std::string abbreviate(std::string_view text, std::size_t bytes_max) {
  if (text.size() <= bytes_max) {
    return std::string{text};
  }
  while (bytes_max > 0 && U8_IS_TRAIL(text[bytes_max])) {
    --bytes_max;
  }
  return std::string{text.substr(0, bytes_max)} + "…";
}

std::string printable(std::string_view text) {
  std::string safe;
  for_each_character(text, [&](UChar32 code, std::string_view character) {
    if (code < 0) {
      safe += replacement_character;
    } else if (code != '\n' && code != '\t' &&
               (u_charType(code) == U_CONTROL_CHAR || u_hasBinaryProperty(code, UCHAR_BIDI_CONTROL) != 0)) {
      safe += fmt::format("\\u{:04x}", code);
    } else {
      safe += character;
    }
  });
  return safe;
}

std::int64_t ascii_byte_surplus(std::string_view text) {
  return 2 * std::ranges::count_if(text, [](unsigned char byte) { return byte < 0x80; }) - std::ssize(text);
}

std::size_t approximate_tokens(std::string_view text) {
  std::size_t ascii = 0;
  std::size_t words = 0;
  std::size_t others = 0;
  for (unsigned char before = ' '; const unsigned char byte : text) {
    ascii += byte < 0x80 ? 1 : 0;
    others += byte >= 0xC0 ? 1 : 0;
    words += before <= ' ' && byte > ' ' && byte < 0x80 ? 1 : 0;
    before = byte;
  }
  return std::max((ascii + 3) / 4, words) + others;
}

std::vector<std::string_view> sentences_of(std::string_view text) {
  static constexpr std::array<std::string_view, 7> ends{"\n", ". ", "? ", "! ", "。", "？", "！"};
  std::vector<std::string_view> sentences;
  for (std::size_t length = 1; !text.empty(); ++length) {
    const auto prefix = text.substr(0, length);
    // The "1. " of a numbered list does not end a sentence.
    const bool is_number = prefix.ends_with(". ") && prefix.find_first_not_of("0123456789") == length - 2;
    if (length >= text.size() ||
        (!is_number && std::ranges::any_of(ends, [&](auto end) { return prefix.ends_with(end); }))) {
      sentences.push_back(text.substr(0, text.find_first_not_of(" \n", length)));
      text.remove_prefix(sentences.back().size());
      length = 0;
    }
  }
  return sentences;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string suggest(std::string_view name, std::span<const std::string> choices) {
  if (choices.empty()) {
    return "Remove it.";
  }
  const auto distance = [&](const std::string& choice) {
    return edit_distance(ascii_lower(name), ascii_lower(choice));
  };
  const auto& closest = *std::ranges::min_element(choices, {}, distance);
  if (distance(closest) <= std::max<std::size_t>(2, closest.size() / 3)) {
    return fmt::format("Did you mean \"{}\"?", closest);
  }
  return fmt::format("The choices are: {}.", join(choices, ", "));
}

}  // namespace understudy
