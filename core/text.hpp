#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

/// Without leading and trailing ASCII white space.
std::string_view trim(std::string_view text);
std::string trimmed(std::string text);

/// With A to Z in lower case.
std::string ascii_lower(std::string_view text);

bool contains(std::string_view text, std::string_view part);

/// As `std::ranges::any_of`, and several times as fast for a long text that has no such byte: it does not
/// stop early, so the compiler can test many bytes at once.
bool has_byte(std::string_view text, auto is_wanted) {
  unsigned char found = 0;
  for (const unsigned char byte : text) {
    found |= is_wanted(byte) ? 1 : 0;
  }
  return found != 0;
}

/// The parts between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The same, trimmed, and without those that are then empty.
std::vector<std::string> split_trimmed(std::string_view text, char separator);

std::string join(std::span<const std::string> parts, std::string_view separator);

/// With every invalid sequence replaced by U+FFFD.
std::string valid_utf8(std::string_view bytes);

/// At most `bytes_max` bytes of UTF-8 `text`, cut between characters, with "…" added if anything was cut.
std::string abbreviate(std::string_view text, std::size_t bytes_max);

/// Safe for a terminal: control characters other than newline and tab are shown as escapes.
std::string printable(std::string_view text);

/// The number of ASCII bytes minus the number of other bytes.
std::int64_t ascii_byte_surplus(std::string_view text);

/// An estimate of the token count: one for each word or four ASCII bytes, whichever gives
/// more, and one for each other character.
std::size_t approximate_tokens(std::string_view text);

/// The text's lines and sentences, each with the white space that follows it.
std::vector<std::string_view> sentences_of(std::string_view text);

/// "1 row", "2 rows".
std::string counted(std::size_t count, std::string_view noun);

/// A remedy for an unknown name: `Did you mean "x"?` if a choice is close to it, else the choices.
std::string suggest(std::string_view name, std::span<const std::string> choices);

}  // namespace understudy
