#include "models/encoders/unicode.hpp"

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

namespace understudy::encoders {
namespace {

std::size_t leading_space_bytes(std::string_view text) {
  std::size_t end = 0;
  UChar32 code = 0;
  if (!text.empty()) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    U8_NEXT(bytes, end, text.size(), code);
  }
  return u_isUWhiteSpace(code) != 0 || (code >= 0x1C && code <= 0x1F) ? end : 0;
}

}  // namespace

std::string_view strip_start(std::string_view text) {
  while (const auto bytes = leading_space_bytes(text)) {
    text.remove_prefix(bytes);
  }
  return text;
}

std::string_view strip_end(std::string_view text) {
  while (!text.empty()) {
    auto last = text.size() - 1;
    while (last > 0 && U8_IS_TRAIL(text[last])) {
      --last;
    }
    if (leading_space_bytes(text.substr(last)) == 0) {
      break;
    }
    text = text.substr(0, last);
  }
  return text;
}

std::string_view strip(std::string_view text) {
  return strip_end(strip_start(text));
}

std::string lower(std::string_view text) {
  std::string lowered;
  icu::UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()).toUTF8String(lowered);
  return lowered;
}

}  // namespace understudy::encoders
