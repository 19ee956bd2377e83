#include "datasets/encoding.hpp"

#include <re2/re2.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/utf8.h>

#include <array>
#include <cstdint>
#include <utility>

#include "core/error.hpp"

namespace understudy::datasets {
namespace {

UConverter* open_strict_converter(const std::string& encoding) {
  auto status = U_ZERO_ERROR;
  auto* converter = ucnv_open(encoding.c_str(), &status);
  ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  ensure(U_SUCCESS(status) != 0, "ICU has a converter for each supported encoding");
  return converter;
}

/// The cells that hold bytes beyond ASCII. The others say nothing about the encoding, yet would outweigh
/// these in the detector's statistics.
std::string non_ascii_cells(std::string_view bytes) {
  static const RE2 pattern{R"(([^\r\n\t,;"]*[\x80-\xff][^\r\n\t,;"]*))", RE2::Latin1};
  std::string cells;
  re2::StringPiece rest{bytes};
  for (std::string cell; RE2::FindAndConsume(&rest, pattern, &cell);) {
    cells.append(cell) += '\n';
  }
  return cells;
}

/// The place of the first bytes that Western text never has, or `npos`. ICU's converter takes any bytes for
/// Windows-1252, so without this check it would garble what another encoding has left among English words.
std::size_t find_non_western(std::string_view bytes) {
  static const RE2 pattern{
      R"([\x81\x8d\x8f\x90\x9d])"                                                 // undefined in Windows-1252
      R"(|[\xa1-\xff]{4})"                                                        // a word in another script
      R"(|[\x82\x83\x86-\x8e\x98\x9a-\x9f][\x80-\xff])"                           // Shift_JIS
      R"(|\xc3[\x80-\xbf]|\xe2\x80|[\xe0-\xf0][\x80-\x9f\xa1-\xbf][\x80-\xbf])",  // UTF-8
      RE2::Latin1};
  // Two stray bytes at the end of a Western sentence are what is left of a pasted space, and no Japanese
  // word.
  static const RE2 stray{R"([a-z]{2}[.?!][\x82-\x9f][\x80-\xff][\t\n\r ",;])", RE2::Latin1};
  re2::StringPiece match;
  for (std::size_t at = 0; pattern.Match(bytes, at, bytes.size(), RE2::UNANCHORED, &match, 1); at += 2) {
    at = match.data() - bytes.data();
    if (at < 3 || !RE2::FullMatch(bytes.substr(at - 3, 6), stray)) {
      return at;
    }
  }
  return std::string_view::npos;
}

}  // namespace

std::optional<std::string> detect_encoding(std::string_view bytes) {
  // Out of 100. ICU gives 10 to an encoding that the bytes merely allow.
  constexpr std::int32_t no_evidence = 10;
  constexpr std::int32_t confident = 30;
  const auto sample =
      bytes.find('\0') == std::string_view::npos ? non_ascii_cells(bytes) : std::string{bytes};
  auto status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector{ucsdet_open(&status)};
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), &status);
  const auto* match = ucsdet_detect(detector.getAlias(), &status);
  const auto confidence = match == nullptr ? 0 : ucsdet_getConfidence(match, &status);
  const std::string name = confidence > no_evidence ? ucsdet_getName(match, &status) : "windows-1252";
  if (name == "ISO-8859-1" || name == "windows-1252") {
    return find_non_western(bytes) == std::string_view::npos ? std::optional{"Windows-1252"} : std::nullopt;
  }
  return confidence >= confident && (name.starts_with("UTF-") || name == "Shift_JIS") ? std::optional{name}
                                                                                      : std::nullopt;
}

decoder::decoder(std::string encoding)
    : encoding_{std::move(encoding)},
      from_{open_strict_converter(encoding_), ucnv_close},
      to_{open_strict_converter("UTF-8"), ucnv_close} {}

bool decoder::decode(std::string_view bytes, bool is_last, std::string& text) {
  const auto foreign = encoding_ == "Windows-1252" ? find_non_western(bytes) : std::string_view::npos;
  bytes = bytes.substr(0, foreign);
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
  return U_SUCCESS(status) != 0 && foreign == std::string_view::npos;
}

}  // namespace understudy::datasets
