#include "datasets/encoding.hpp"

#include <re2/re2.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "core/error.hpp"

namespace understudy::datasets {
namespace {

UConverter* open_strict_converter(const std::string& encoding) {
  auto status = U_ZERO_ERROR;
  auto* converter = ucnv_open(encoding.c_str(), &status);
  ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  ensure(U_SUCCESS(status) != 0, "ICU has the converters that we name");
  return converter;
}

/// Nothing if `sample` is not valid in that encoding.
std::optional<std::u16string> read_as(const std::string& encoding, std::string_view sample) {
  std::string text;
  if (!decoder{encoding}.decode(sample, /*is_last=*/false, text)) {
    return std::nullopt;
  }
  const auto wide = icu::UnicodeString::fromUTF8(text);
  return std::u16string(wide.getBuffer(), wide.length());
}

/// A stray byte does not make UTF-8 another encoding, whose text would seldom form valid sequences.
bool is_mostly_utf8(std::string_view sample) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(sample.data());
  std::ptrdiff_t lead = 0;
  for (std::size_t next = 0; next < sample.size();) {
    UChar32 code = 0;
    U8_NEXT(bytes, next, sample.size(), code);
    lead += code >= 0x80 ? 1 : 0;
    lead -= code < 0 ? 1 : 0;
  }
  return lead >= 0;
}

/// Other encodings often pass as Shift_JIS, but give kanji and half-width letters, never much kana.
bool is_japanese(std::u16string_view text) {
  const auto kana = std::ranges::count_if(text, [](char16_t c) { return c >= u'ぁ' && c <= u'ヶ'; });
  const auto beyond_ascii = std::ranges::count_if(text, [](char16_t c) { return c >= 0x80; });
  return kana >= 2 && kana * 10 >= beyond_ascii;
}

/// How many kanji stand beside another. Western text can be valid Shift_JIS by chance, but then its kanji
/// stand alone.
std::size_t kanji_in_words(std::u16string_view text) {
  const auto is_kanji = [&](std::size_t at) {
    return at < text.size() && u_hasBinaryProperty(text[at], UCHAR_IDEOGRAPHIC) != 0;
  };
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    count += is_kanji(at) && (is_kanji(at - 1) || is_kanji(at + 1)) ? 1 : 0;
  }
  return count;
}

/// A table of names, places and jobs may have no kana. Its kanji are the common ones, whose first bytes the
/// Chinese and Korean encodings hardly use.
bool is_common_kanji(std::string_view bytes, std::u16string_view text) {
  const std::size_t beyond_ascii = std::ranges::count_if(text, [](char16_t c) { return c >= 0x80; });
  const std::size_t common =
      std::ranges::count_if(bytes, [](unsigned char c) { return c >= 0x88 && c <= 0x98; });
  const auto to_display_string = kanji_in_words(text);
  return to_display_string >= 4 && 3 * to_display_string >= beyond_ascii && 4 * common >= 3 * beyond_ascii;
}

/// In Western text accented letters are scattered, where another alphabet would give whole words of them.
bool is_western(std::u16string_view text) {
  constexpr int accents_in_a_row_max = 3;
  int run = 0;
  for (const char16_t c : text) {
    run = c >= 0x80 && u_isalpha(c) != 0 ? run + 1 : 0;
    if (run > accents_in_a_row_max || (c >= 0x80 && c < 0xA0)) {
      return false;
    }
  }
  return true;
}

/// Whether ICU's language statistics speak clearly for an encoding other than Windows-1252, as for Polish.
bool favours_another_encoding(std::string_view sample) {
  constexpr std::int32_t clear_lead = 15;
  auto status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector{ucsdet_open(&status)};
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), &status);
  std::int32_t count = 0;
  const auto* matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  std::int32_t western = 0;
  std::int32_t other = 0;
  for (const auto* match : std::span{matches, static_cast<std::size_t>(count)}) {
    const std::string_view name = ucsdet_getName(match, &status);
    auto& best = name == "ISO-8859-1" || name == "windows-1252" ? western : other;
    best = std::max(best, ucsdet_getConfidence(match, &status));
  }
  return other > western + clear_lead;
}

}  // namespace

std::optional<std::string> evident_encoding(std::string_view head) {
  auto status = U_ZERO_ERROR;
  const auto size = head.size();
  if (const char* marked =
          ucnv_detectUnicodeSignature(head.data(), static_cast<std::int32_t>(head.size()), nullptr, &status);
      marked != nullptr && std::string_view{marked}.starts_with("UTF-")) {
    return marked;
  }
  if (size >= 4 && head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0) {
    return "UTF-16LE";
  }
  if (size >= 4 && head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0) {
    return "UTF-16BE";
  }
  return std::nullopt;
}

std::optional<std::string> guess_encoding(std::string_view sample) {
  if (is_mostly_utf8(sample)) {
    return "UTF-8";
  }
  const auto japanese = read_as("Shift_JIS", sample);
  if (japanese && (is_japanese(*japanese) || is_common_kanji(sample, *japanese))) {
    return "Shift_JIS";
  }
  if (japanese && kanji_in_words(*japanese) > 0) {
    return std::nullopt;
  }
  if (const auto text = read_as("Windows-1252", sample);
      text && is_western(*text) && !favours_another_encoding(sample)) {
    return "Windows-1252";
  }
  return std::nullopt;
}

decoder::decoder(std::string encoding)
    : encoding_{std::move(encoding)},
      from_{open_strict_converter(encoding_), ucnv_close},
      to_{open_strict_converter("UTF-8"), ucnv_close} {}

bool decoder::decode(std::string_view bytes, bool is_last, std::string& text) {
  // Any bytes are valid Windows-1252, so UTF-8 joined on to it must be told by its accents and quotes.
  static const RE2 utf8_signs{R"(\xc3[\x80-\xbf]|\xe2\x80)", RE2::Latin1};
  re2::StringPiece sign;
  const bool is_mixed =
      encoding_ == "Windows-1252" && utf8_signs.Match(bytes, 0, bytes.size(), RE2::UNANCHORED, &sign, 1);
  if (is_mixed) {
    bytes = bytes.substr(0, sign.data() - bytes.data());
  }
  // With room for the worst case, nothing is left in the pivot between calls.
  const auto start = text.size();
  text.resize(start + 3 * (bytes.size() + U8_MAX_LENGTH));
  std::array<UChar, 1024> pivot{};
  auto* pivot_read = pivot.data();
  auto* pivot_written = pivot.data();
  auto* target = &text[start];
  const auto* source = bytes.data();
  auto status = U_ZERO_ERROR;
  ucnv_convertEx(to_.get(), from_.get(), &target, text.data() + text.size(), &source, source + bytes.size(),
                 pivot.data(), &pivot_read, &pivot_written, pivot.data() + pivot.size(), /*reset=*/0,
                 static_cast<UBool>(is_last), &status);
  text.resize(target - text.data());
  return U_SUCCESS(status) != 0 && !is_mixed;
}

}  // namespace understudy::datasets
