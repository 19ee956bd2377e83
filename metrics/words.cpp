#include "metrics/words.hpp"

#include <unicode/brkiter.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utf8.h>

#include <cstdint>
#include <memory>

#include "core/error.hpp"

namespace understudy::metrics {
namespace {

bool is_written_without_spaces(UChar32 code) {
  constexpr UChar32 thai_start = 0x0E00;
  if (code < thai_start) {
    return false;
  }
  auto status = U_ZERO_ERROR;
  const auto script = uscript_getScript(code, &status);
  return script == USCRIPT_HAN || script == USCRIPT_HIRAGANA || script == USCRIPT_KATAKANA ||
         script == USCRIPT_TIBETAN || u_getIntPropertyValue(code, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT;
}

bool is_white_space(UChar32 code) {
  return code < 0x80 ? code == ' ' || (code >= '\t' && code <= '\r') : u_isUWhiteSpace(code) != 0;
}

/// Cached for each thread, because creating one costs far more than splitting a text.
icu::BreakIterator& thread_word_breaker() {
  thread_local const auto breaker = [] {
    auto status = U_ZERO_ERROR;
    std::unique_ptr<icu::BreakIterator> iterator{
        icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status)};
    ensure(U_SUCCESS(status) != 0, "ICU has rules for word breaks");
    return iterator;
  }();
  return *breaker;
}

}  // namespace

std::size_t count_words(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t count = 0;
  for (std::size_t next = 0; next < text.size();) {
    const auto start = next;
    auto end = next;
    bool needs_dictionary = false;
    for (UChar32 code = 0; next < text.size(); end = next) {
      U8_NEXT(bytes, next, text.size(), code);
      if (is_white_space(code)) {
        break;
      }
      needs_dictionary |= is_written_without_spaces(code);
    }
    if (end > start) {
      count += needs_dictionary ? unicode_words(text.substr(start, end - start)).size() : 1;
    }
  }
  return count;
}

std::vector<std::string> unicode_words(std::string_view text) {
  const auto unicode = icu::UnicodeString::fromUTF8(text);
  auto& breaker = thread_word_breaker();
  breaker.setText(unicode);
  std::vector<std::string> words;
  auto start = breaker.first();
  for (auto end = breaker.next(); end != icu::BreakIterator::DONE; start = end, end = breaker.next()) {
    if (breaker.getRuleStatus() >= UBRK_WORD_NONE_LIMIT) {
      unicode.tempSubStringBetween(start, end).toUTF8String(words.emplace_back());
    }
  }
  return words;
}

}  // namespace understudy::metrics
