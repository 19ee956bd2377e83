#include <unicode/regex.h>

#include <array>
#include <memory>
#include <queue>
#include <unordered_map>

#include "core/error.hpp"
#include "models/encoders/model_json.hpp"
#include "models/encoders/subwords.hpp"

namespace understudy::encoders {
namespace {

constexpr std::string_view gpt2_word_pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\p{White_Space}\p{L}\p{N}]+)"
    R"(|\p{White_Space}+(?!\P{White_Space})|\p{White_Space}+)";

/// In the vocabulary a visible Latin-1 byte is written as itself, and the others as U+0100 onwards.
std::array<std::string, 256> byte_spellings() {
  std::array<std::string, 256> spellings;
  UChar32 substitute = 0x100;
  for (UChar32 byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
    icu::UnicodeString{visible ? byte : substitute++}.toUTF8String(spellings.at(byte));
  }
  return spellings;
}

class byte_pairs {
public:
  byte_pairs(const models::vocabulary& vocabulary, const std::filesystem::path& file) {
    const auto id_of = [&](const std::string& token) {
      const auto entry = vocabulary.ids.find(token);
      if (entry == vocabulary.ids.end()) {
        refuse_damaged(file, fmt::format("the vocabulary lacks the token \"{}\"", token));
      }
      return static_cast<std::uint32_t>(entry->second);
    };
    std::ranges::transform(byte_spellings(), byte_ids_.begin(), id_of);
    for (std::size_t rank = 0; const auto& line : vocabulary.merges) {
      const auto space = line.find(' ');
      const auto left = line.substr(0, space);
      const auto right = line.substr(space + 1);
      merges_[pair_key(id_of(left), id_of(right))] = {rank++, id_of(left + right)};
    }
    auto status = U_ZERO_ERROR;
    words_.reset(icu::RegexPattern::compile(icu::UnicodeString::fromUTF8(gpt2_word_pattern), 0, status));
    ensure(U_SUCCESS(status) != 0, "the pattern for words compiles");
  }

  void operator()(std::string_view text, std::size_t ids_max, std::vector<std::uint32_t>& ids) const {
    const auto unicode = icu::UnicodeString::fromUTF8(text);
    auto status = U_ZERO_ERROR;
    const std::unique_ptr<icu::RegexMatcher> matcher{words_->matcher(unicode, status)};
    while (ids.size() < ids_max && matcher->find(status) != 0) {
      std::string word;
      matcher->group(status).toUTF8String(word);
      merge_word(word, ids);
    }
  }

private:
  struct merge {
    std::size_t rank = 0;
    std::uint32_t id = 0;
  };
  /// A node of a linked list, by index. A symbol that has been merged away has a `next` of 0.
  struct symbol {
    std::uint32_t id = 0;
    std::size_t previous = 0;
    std::size_t next = 0;
  };

  static std::uint64_t pair_key(std::uint32_t left, std::uint32_t right) {
    return std::uint64_t{left} << 32 | right;
  }

  const merge* merge_at(const std::vector<symbol>& symbols, std::size_t index) const {
    if (index >= symbols.size() || symbols[index].next == 0 || symbols[index].next == symbols.size()) {
      return nullptr;
    }
    const auto entry = merges_.find(pair_key(symbols[index].id, symbols[symbols[index].next].id));
    return entry == merges_.end() ? nullptr : &entry->second;
  }

  /// Applies the merges with a priority queue, since a text without spaces is one very long word.
  void merge_word(std::string_view word, std::vector<std::uint32_t>& ids) const {
    std::vector<symbol> symbols;
    for (const unsigned char byte : word) {
      symbols.push_back({byte_ids_.at(byte), symbols.size() - 1, symbols.size() + 1});
    }
    using candidate = std::pair<std::size_t, std::size_t>;
    std::priority_queue<candidate, std::vector<candidate>, std::greater<>> queue;
    const auto enqueue = [&](std::size_t index) {
      if (const auto* rule = merge_at(symbols, index)) {
        queue.emplace(rule->rank, index);
      }
    };
    for (std::size_t index = 0; index < symbols.size(); ++index) {
      enqueue(index);
    }
    while (!queue.empty()) {
      const auto [rank, index] = queue.top();
      queue.pop();
      if (const auto* rule = merge_at(symbols, index); rule && rule->rank == rank) {
        auto& kept = symbols[index];
        kept.id = rule->id;
        kept.next = std::exchange(symbols[kept.next].next, 0);
        if (kept.next < symbols.size()) {
          symbols[kept.next].previous = index;
        }
        enqueue(kept.previous);
        enqueue(index);
      }
    }
    for (std::size_t index = 0; index < symbols.size(); index = symbols[index].next) {
      ids.push_back(symbols[index].id);
    }
  }

  std::array<std::uint32_t, 256> byte_ids_{};
  std::unordered_map<std::uint64_t, merge> merges_;
  std::shared_ptr<const icu::RegexPattern> words_;
};

}  // namespace

subword_splitter byte_pair_splitter(const models::vocabulary& vocabulary, const std::filesystem::path& file) {
  return byte_pairs{vocabulary, file};
}

}  // namespace understudy::encoders
