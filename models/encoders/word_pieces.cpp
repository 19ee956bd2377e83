#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "models/encoders/subwords.hpp"

namespace understudy::encoders {
namespace {

constexpr std::int32_t word_characters_max = 100;

template <class Visitor>
void for_each_code(const icu::UnicodeString& text, Visitor visit) {
  for (std::int32_t i = 0; i < text.length(); i = text.moveIndex32(i, 1)) {
    visit(text.char32At(i));
  }
}

bool is_ideograph(UChar32 code) {
  constexpr std::array<std::pair<UChar32, UChar32>, 6> blocks{{{0x3400, 0x4DBF},
                                                               {0x4E00, 0x9FFF},
                                                               {0xF900, 0xFAFF},
                                                               {0x20000, 0x2A6DF},
                                                               {0x2A700, 0x2CEAF},
                                                               {0x2F800, 0x2FA1F}}};
  return std::ranges::any_of(blocks,
                             [&](const auto& block) { return code >= block.first && code <= block.second; });
}

/// For BERT, ASCII's symbols count too.
bool is_punctuation(UChar32 code) {
  return code < 0x7F ? code > ' ' && u_isalnum(code) == 0 : u_ispunct(code) != 0;
}

icu::UnicodeString in_form(const icu::Normalizer2* (*form)(UErrorCode&), const icu::UnicodeString& text) {
  auto status = U_ZERO_ERROR;
  const auto* normalizer = form(status);
  ensure(U_SUCCESS(status) != 0, "ICU has its normalisation tables");
  return normalizer->normalize(text, status);
}

icu::UnicodeString without_accents(const icu::UnicodeString& text) {
  icu::UnicodeString plain;
  for_each_code(in_form(icu::Normalizer2::getNFDInstance, text), [&](UChar32 code) {
    if (u_charType(code) != U_NON_SPACING_MARK) {
      plain.append(code);
    }
  });
  return plain;
}

class word_pieces {
public:
  word_pieces(models::token_ids ids, const word_piece_rules& rules) : ids_{std::move(ids)}, rules_{rules} {}

  void operator()(std::string_view text, std::size_t ids_max, std::vector<std::uint32_t>& ids) const {
    icu::UnicodeString word;
    const auto end_word = [&] {
      if (ids.size() < ids_max) {
        split_word(word, ids);
      }
      word.remove();
    };
    for_each_code(normalise(text), [&](UChar32 code) {
      if (code == ' ') {
        end_word();
      } else if (is_punctuation(code)) {
        end_word();
        word.append(code);
        end_word();
      } else {
        word.append(code);
      }
    });
    end_word();
  }

private:
  icu::UnicodeString normalise(std::string_view text) const {
    const auto dropped = U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK | (rules_.as_python ? U_GC_CN_MASK : 0);
    icu::UnicodeString clean;
    for_each_code(icu::UnicodeString::fromUTF8(text), [&](UChar32 code) {
      const auto category = U_GET_GC_MASK(code);
      if (code == '\t' || code == '\n' || code == '\r' || (category & U_GC_Z_MASK) != 0) {
        clean.append(' ');
      } else if (rules_.isolate_ideographs && is_ideograph(code) && (category & dropped) == 0) {
        clean.append(' ').append(code).append(' ');
      } else if (code != 0xFFFD && (category & dropped) == 0) {
        // Lower-cased one character at a time, as in Transformers, so a final sigma gets no special form.
        clean.append(rules_.lower_case ? icu::UnicodeString{code}.toLower(icu::Locale::getRoot()) : code);
      }
    });
    if (rules_.strip_accents) {
      return without_accents(clean);
    }
    return rules_.as_python ? in_form(icu::Normalizer2::getNFCInstance, clean) : clean;
  }

  /// Greedy longest match. If no piece matches at some point, the whole word is unknown.
  void split_word(const icu::UnicodeString& word, std::vector<std::uint32_t>& ids) const {
    if (word.countChar32() > word_characters_max) {
      ids.push_back(rules_.unknown);
      return;
    }
    std::string bytes;
    word.toUTF8String(bytes);
    const auto before = ids.size();
    for (std::size_t start = 0; start < bytes.size();) {
      const std::string prefix = start == 0 ? "" : "##";
      auto piece = prefix + bytes.substr(start);
      while (piece.size() > prefix.size() && !ids_.contains(piece)) {
        piece.pop_back();
      }
      if (piece.size() == prefix.size()) {
        ids.resize(before);
        ids.push_back(rules_.unknown);
        return;
      }
      ids.push_back(static_cast<std::uint32_t>(ids_.at(piece)));
      start += piece.size() - prefix.size();
    }
  }

  models::token_ids ids_;
  word_piece_rules rules_;
};

}  // namespace

subword_splitter word_piece_splitter(models::token_ids ids, const word_piece_rules& rules) {
  return word_pieces{std::move(ids), rules};
}

}  // namespace understudy::encoders
