#include <sentencepiece_processor.h>
#include <unicode/brkiter.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "core/error.hpp"
#include "core/files.hpp"
#include "models/encoders/model_json.hpp"
#include "models/encoders/subwords.hpp"

namespace understudy::encoders {
namespace {

/// XLM-R puts four tokens of its own in place of SentencePiece's three, and one more at the end.
constexpr std::uint32_t xlmr_unknown = 3;
constexpr std::string_view word_start = "\u2581";

/// SentencePiece's usual normalisation drops this character, and composes nothing across it.
constexpr char composition_barrier = '\x01';

/// Rewrites the text so that SentencePiece normalises it as Transformers' Rust tokeniser would the original.
std::string match_rust_normalisation(std::string_view text) {
  constexpr std::size_t composed_bytes_max = 5;
  constexpr char16_t next_line = 0x85;
  thread_local const auto clusters = [] {
    auto status = U_ZERO_ERROR;
    std::unique_ptr<icu::BreakIterator> iterator{
        icu::BreakIterator::createCharacterInstance(icu::Locale::getRoot(), status)};
    ensure(U_SUCCESS(status) != 0, "ICU has rules for character breaks");
    return iterator;
  }();
  const auto unicode = icu::UnicodeString::fromUTF8(text).findAndReplace(next_line, u' ');
  clusters->setText(unicode);
  std::string rewritten;
  for (auto start = clusters->first(), end = clusters->next(); end != icu::BreakIterator::DONE;
       start = std::exchange(end, clusters->next())) {
    std::string cluster;
    for (const char byte : unicode.tempSubStringBetween(start, end).toUTF8String(cluster)) {
      if (cluster.size() > composed_bytes_max && !U8_IS_TRAIL(byte)) {
        rewritten += composition_barrier;
      }
      rewritten += byte;
    }
  }
  return rewritten;
}

/// The library reads the model and normalises the text, but this class chooses the pieces. SentencePiece
/// 0.1.97 sums scores in floats, so it breaks ties, as in "....", differently from later versions and
/// Transformers.
class unigram_pieces {
public:
  unigram_pieces(std::shared_ptr<const sentencepiece::SentencePieceProcessor> model, bool as_python)
      : model_{std::move(model)},
        as_rust_{!as_python && model_->EncodeAsIds({&composition_barrier, 1}).empty()} {
    constexpr double unknown_penalty = 10;
    for (int id = 0; id < model_->GetPieceSize(); ++id) {
      piece_bytes_max_ = std::max(piece_bytes_max_, model_->IdToPiece(id).size());
      unknown_score_ = std::min(unknown_score_, model_->GetScore(id) - unknown_penalty);
    }
  }

  void operator()(std::string_view text, std::size_t ids_max, std::vector<std::uint32_t>& ids) const {
    std::string word;
    const auto input = as_rust_ ? match_rust_normalisation(text) : std::string{text};
    for (const auto& piece : model_->EncodeAsPieces(input)) {
      if (piece.starts_with(word_start)) {
        split_word(std::exchange(word, {}), ids);
      }
      if (ids.size() >= ids_max) {
        return;
      }
      word += piece;
    }
    split_word(word, ids);
  }

private:
  /// The last piece of the best segmentation of a word's prefix.
  struct best_piece {
    double score = -std::numeric_limits<double>::infinity();
    std::size_t start = 0;
    std::uint32_t id = xlmr_unknown;
  };

  void extend_from(std::string_view word, std::size_t start, std::vector<best_piece>& best) const {
    bool is_first = true;
    for (auto end = start + 1; end <= word.size() && (is_first || end - start <= piece_bytes_max_); ++end) {
      if (end < word.size() && U8_IS_TRAIL(word[end])) {
        continue;
      }
      const auto id = model_->PieceToId(word.substr(start, end - start));
      const bool known = !model_->IsUnknown(id) && !model_->IsControl(id) && !model_->IsUnused(id);
      const auto score = best[start].score + (known ? model_->GetScore(id) : unknown_score_);
      if ((known || is_first) && score > best[end].score) {
        best[end] = {score, start, known ? id + 1 : xlmr_unknown};
      }
      is_first = false;
    }
  }

  /// Segments a word with the Viterbi algorithm. A run of unknown characters is one token.
  void split_word(std::string_view word, std::vector<std::uint32_t>& ids) const {
    std::vector<best_piece> best(word.size() + 1);
    best.front().score = 0;
    for (std::size_t start = 0; start < word.size(); ++start) {
      if (!U8_IS_TRAIL(word[start])) {
        extend_from(word, start, best);
      }
    }
    std::vector<std::uint32_t> backwards;
    for (auto end = word.size(); end > 0; end = best[end].start) {
      if (best[end].id != xlmr_unknown || backwards.empty() || backwards.back() != xlmr_unknown) {
        backwards.push_back(best[end].id);
      }
    }
    ids.insert(ids.end(), backwards.rbegin(), backwards.rend());
  }

  std::shared_ptr<const sentencepiece::SentencePieceProcessor> model_;
  bool as_rust_;
  std::size_t piece_bytes_max_ = 0;
  double unknown_score_ = 0;
};

}  // namespace

sentence_pieces read_sentence_pieces(const std::filesystem::path& file, bool as_python) {
  const auto model = std::make_shared<sentencepiece::SentencePieceProcessor>();
  if (!model->LoadFromSerializedProto(read_file(file)).ok()) {
    refuse_damaged(file, "it is not a SentencePiece model");
  }
  return {unigram_pieces{model, as_python},
          {{"<s>", 0},
           {"<pad>", 1},
           {"</s>", 2},
           {"<unk>", xlmr_unknown},
           {"<mask>", model->GetPieceSize() + 1}}};
}

}  // namespace understudy::encoders
