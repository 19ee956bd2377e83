#include "metrics/rouge.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "metrics/word_symbols.hpp"

namespace understudy::metrics {
namespace {

/// Hyyrö's bit-parallel algorithm. It takes 64 columns at a time, so that memory stays linear.
std::size_t common_subsequence_length(std::span<const std::uint32_t> rows,
                                      std::span<const std::uint32_t> columns, std::size_t symbols) {
  std::vector<std::uint64_t> match_masks(symbols);
  std::vector<std::uint8_t> carries(rows.size());
  std::size_t length = 0;
  while (!columns.empty()) {
    const auto block = columns.first(std::min<std::size_t>(64, columns.size()));
    columns = columns.subspan(block.size());
    for (std::size_t i = 0; i < block.size(); ++i) {
      match_masks[block[i]] |= std::uint64_t{1} << i;
    }
    auto unmatched = ~std::uint64_t{0};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto matches = unmatched & match_masks[rows[i]];
      const auto partial = unmatched + matches;
      const auto sum = partial + carries[i];
      carries[i] = partial < unmatched || sum < partial ? 1 : 0;
      unmatched = sum | (unmatched & ~matches);
    }
    length += std::popcount(~unmatched);
    for (const auto symbol : block) {
      match_masks[symbol] = 0;
    }
  }
  return length;
}

/// The clipped overlap: each symbol counts the lesser of its counts in the two texts.
std::size_t overlap(const symbol_texts& texts) {
  std::vector<std::int32_t> unmatched(texts.symbols);
  for (const auto symbol : texts.reference) {
    ++unmatched[symbol];
  }
  std::size_t common = 0;
  for (const auto symbol : texts.text) {
    common += unmatched[symbol]-- > 0 ? 1 : 0;
  }
  return common;
}

double f_measure(std::size_t common, const symbol_texts& texts) {
  if (common == 0) {
    return 0;
  }
  const auto precision = static_cast<double>(common) / static_cast<double>(texts.text.size());
  const auto recall = static_cast<double>(common) / static_cast<double>(texts.reference.size());
  return 2 * precision * recall / (precision + recall);
}

}  // namespace

double rouge_1(std::string_view text, std::string_view reference) {
  const auto words = word_symbols(text, reference);
  return f_measure(overlap(words), words);
}

double rouge_2(std::string_view text, std::string_view reference) {
  const auto bigrams = bigram_symbols(word_symbols(text, reference));
  return f_measure(overlap(bigrams), bigrams);
}

double rouge_l(std::string_view text, std::string_view reference) {
  const auto words = word_symbols(text, reference);
  return f_measure(common_subsequence_length(words.text, words.reference, words.symbols), words);
}

}  // namespace understudy::metrics
