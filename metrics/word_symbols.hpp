#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace understudy::metrics {

/// Two texts with each word replaced by a number below `symbols`. Equal words have equal numbers.
struct symbol_texts {
  std::vector<std::uint32_t> text;
  std::vector<std::uint32_t> reference;
  std::size_t symbols = 0;
};

/// Splits both texts into the lower-case words that ROUGE compares. Thread-safe.
symbol_texts word_symbols(std::string_view text, std::string_view reference);

symbol_texts bigram_symbols(const symbol_texts& words);

}  // namespace understudy::metrics
