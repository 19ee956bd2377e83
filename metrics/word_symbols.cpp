#include "metrics/word_symbols.hpp"

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/uscript.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "metrics/words.hpp"

namespace understudy::metrics {
namespace {

/// An open-addressing hash table that numbers non-zero keys in order of first appearance.
class symbol_table {
public:
  explicit symbol_table(std::size_t keys_max)
      : keys_(std::bit_ceil(2 * keys_max + 2)), symbols_(keys_.size()) {}

  std::size_t size() const { return size_; }

  std::uint32_t symbol_of(std::uint64_t key) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    auto slot = (key * golden_ratio) >> (64 - std::countr_zero(keys_.size()));
    // One branch for "neither this key nor empty". Two separate branches would be mispredicted.
    while (std::min(keys_[slot], keys_[slot] ^ key) != 0) {
      slot = (slot + 1) & (keys_.size() - 1);
    }
    const std::uint32_t is_new = keys_[slot] == 0 ? 1 : 0;
    keys_[slot] = key;
    symbols_[slot] += is_new * size_;
    size_ += is_new;
    return symbols_[slot];
  }

private:
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint32_t> symbols_;
  std::uint32_t size_ = 0;
};

/// A key for a symbol followed by more data. Its top bit distinguishes it from a word's first bytes.
std::uint64_t continued_key(std::uint32_t symbol, std::uint64_t next) {
  return std::uint64_t{1} << 63 | std::uint64_t{symbol} << 32 | next;
}

/// Words separated by NUL bytes, padded so that eight bytes can be read from any letter.
class spaced_words {
public:
  explicit spaced_words(std::string letters) : letters_{std::move(letters)}, edges_(letters_.size() + 2) {
    std::size_t count = 0;
    bool was_inside = false;
    const auto* bytes = letters_.c_str();
    for (std::uint32_t i = 0; i <= letters_.size(); ++i) {
      const bool inside = bytes[i] != 0;
      edges_[count] = i;
      count += inside == was_inside ? 0 : 1;
      was_inside = inside;
    }
    edges_.resize(count);
    letters_.append(sizeof(std::uint64_t), '\0');
  }

  std::size_t keys_max() const { return edges_.size() / 2 + letters_.size() / tail_bytes; }

  /// A symbol for each word. A long word extends its prefix's symbol a few bytes at a time, so no strings are
  /// compared.
  std::vector<std::uint32_t> symbols(symbol_table& table) const {
    std::vector<std::uint32_t> sequence(edges_.size() / 2);
    for (std::size_t word = 0; word < sequence.size(); ++word) {
      const std::size_t start = edges_[2 * word];
      const std::size_t end = edges_[2 * word + 1];
      auto symbol = table.symbol_of(packed(start, std::min(head_bytes, end - start)));
      for (auto offset = start + head_bytes; offset < end; offset += tail_bytes) {
        symbol = table.symbol_of(continued_key(symbol, packed(offset, std::min(tail_bytes, end - offset))));
      }
      sequence[word] = symbol;
    }
    return sequence;
  }

private:
  static constexpr std::size_t head_bytes = 7;
  static constexpr std::size_t tail_bytes = 4;

  std::uint64_t packed(std::size_t start, std::size_t bytes) const {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t number = 0;
    std::memcpy(&number, letters_.data() + start, sizeof number);
    return number & ((std::uint64_t{1} << 8 * bytes) - 1);
  }

  std::string letters_;
  /// Where each word starts and ends.
  std::vector<std::uint32_t> edges_;
};

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const unsigned char byte : text) {
    bits |= byte;
  }
  return bits < 0x80;
}

/// Compares non-Latin letters with Latin words, because brand names can fill most of a short Japanese text.
/// English may have a few foreign letters, as in an emoticon, but not several hiragana.
bool is_mostly_not_latin(const icu::UnicodeString& text) {
  int latin_words = 0;
  int other_letters = 0;
  int hiragana = 0;
  bool in_latin_word = false;
  for (std::int32_t i = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
    const auto code = text.char32At(i);
    auto status = U_ZERO_ERROR;
    const auto script = code < 0x80 ? USCRIPT_LATIN : uscript_getScript(code, &status);
    const bool is_letter = u_isalpha(code) != 0;
    const bool is_latin = is_letter && script == USCRIPT_LATIN;
    latin_words += is_latin && !in_latin_word ? 1 : 0;
    in_latin_word = is_latin;
    other_letters += is_letter && !is_latin ? 1 : 0;
    hiragana += script == USCRIPT_HIRAGANA ? 1 : 0;
  }
  return other_letters >= std::max(latin_words, 1) || hiragana > 2;
}

spaced_words ascii_words(std::string text) {
  for (auto& c : text) {
    const auto lower = static_cast<char>(c | 0x20);
    const auto digit = c >= '0' && c <= '9' ? c : '\0';
    c = lower >= 'a' && lower <= 'z' ? lower : digit;
  }
  return spaced_words{std::move(text)};
}

spaced_words words_of_any_script(std::string_view text) {
  std::string letters;
  for (const auto& word : unicode_words(text)) {
    letters += word + '\0';
  }
  return spaced_words{std::move(letters)};
}

/// Unicode's lower case, as in Python: "İ" and the kelvin sign become ASCII letters.
std::string unicode_lower(icu::UnicodeString text) {
  std::string lower;
  return text.toLower(icu::Locale::getRoot()).toUTF8String(lower);
}

symbol_texts number_words(const spaced_words& text, const spaced_words& reference) {
  symbol_table table{text.keys_max() + reference.keys_max()};
  return {text.symbols(table), reference.symbols(table), table.size()};
}

}  // namespace

symbol_texts word_symbols(std::string_view text, std::string_view reference) {
  if (is_ascii(text) && is_ascii(reference)) {
    return number_words(ascii_words(std::string{text}), ascii_words(std::string{reference}));
  }
  const auto unicode_text = icu::UnicodeString::fromUTF8(text);
  const auto unicode_reference = icu::UnicodeString::fromUTF8(reference);
  if (is_mostly_not_latin(unicode_reference)) {
    return number_words(words_of_any_script(unicode_lower(unicode_text)),
                        words_of_any_script(unicode_lower(unicode_reference)));
  }
  return number_words(ascii_words(unicode_lower(unicode_text)),
                      ascii_words(unicode_lower(unicode_reference)));
}

symbol_texts bigram_symbols(const symbol_texts& words) {
  symbol_table table{words.text.size() + words.reference.size()};
  const auto pair_up = [&](const std::vector<std::uint32_t>& sequence) {
    std::vector<std::uint32_t> pairs(sequence.empty() ? 0 : sequence.size() - 1);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      pairs[i] = table.symbol_of(continued_key(sequence[i], sequence[i + 1]));
    }
    return pairs;
  };
  return {pair_up(words.text), pair_up(words.reference), table.size()};
}

}  // namespace understudy::metrics
