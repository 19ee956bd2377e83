#include "core/language.hpp"

#include <unicode/locid.h>

#include "core/text.hpp"

namespace understudy {

std::string language_name(std::string_view language) {
  const std::string code{language};
  icu::UnicodeString display;
  std::string name;
  icu::Locale{code.c_str()}.getDisplayName(icu::Locale::getEnglish(), display).toUTF8String(name);
  return code.empty() || code.substr(0, code.find_first_of("-_")).size() > 3 || name.empty() ? code : name;
}

std::string language_code(std::string_view language) {
  const auto primary = ascii_lower(language.substr(0, language.find_first_of("-_")));
  for (const auto* code = icu::Locale::getISOLanguages(); primary.size() > 3 && *code != nullptr; ++code) {
    if (std::string_view{*code}.size() == 2 && ascii_lower(language_name(*code)) == primary) {
      return *code;
    }
  }
  return primary.empty() ? "en" : primary;
}

bool has_kana(std::string_view text) {
  // U+3041 to U+30BF
  for (auto at = text.find('\xE3'); at != std::string_view::npos; at = text.find('\xE3', at + 1)) {
    if (const auto next = text.substr(at + 1, 1); next == "\x81" || next == "\x82") {
      return true;
    }
  }
  return false;
}

}  // namespace understudy
