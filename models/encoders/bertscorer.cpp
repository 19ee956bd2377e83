#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "models/encoders/encoder.hpp"
#include "models/encoders/kernels.hpp"
#include "models/encoders/models.hpp"
#include "models/encoders/unicode.hpp"
#include "models/encoders/vector_cache.hpp"

namespace understudy::encoders {
namespace {

/// Bounds the token vectors that one call holds outside the cache.
constexpr std::size_t texts_at_once = 64;

struct embedded_text {
  token_list tokens;
  /// A unit column vector for each token.
  std::shared_ptr<const matrix> vectors;
};

std::shared_ptr<const matrix> unit_columns(const block& states) {
  std::vector<double> scales(states.columns);
  for (std::size_t row = 0; row < states.rows; ++row) {
    std::transform(states.row(row), states.row(row) + states.columns, scales.data(), scales.data(),
                   [](double x, double squares) { return squares + x * x; });
  }
  for (auto& scale : scales) {
    scale = scale > 0 ? 1 / std::sqrt(scale) : 0;
  }
  auto units = std::make_shared<const matrix>(states.rows, states.columns);
  for (std::size_t row = 0; row < states.rows; ++row) {
    std::transform(states.row(row), states.row(row) + states.columns, scales.data(), units->all().row(row),
                   [](double x, double scale) { return static_cast<float>(x * scale); });
  }
  return units;
}

}  // namespace

class bertscorer::parts {
public:
  parts(const encoder_files& files, std::size_t cache_bytes_max)
      : model_{files, tokenizer_style::bert_score}, cache_{cache_bytes_max} {}

  std::vector<embedded_text> embed(std::span<const std::string> texts) const {
    std::vector<embedded_text> embedded;
    std::map<token_list, std::shared_ptr<const matrix>> distinct;
    std::vector<token_list> missing;
    for (const auto& text : texts) {
      embedded.push_back({model_.tokens.encode(strip(valid_utf8(text)), model_.tokens.tokens_max())});
      const auto& tokens = embedded.back().tokens;
      if (const auto [entry, is_new] = distinct.try_emplace(tokens, cache_.find(tokens));
          is_new && !entry->second) {
        missing.push_back(tokens);
      }
    }
    model_.layers.run(missing, [&](std::size_t index, const block& states) {
      cache_.add(missing[index], distinct[missing[index]] = unit_columns(states));
    });
    for (auto& text : embedded) {
      text.vectors = distinct[text.tokens];
    }
    return embedded;
  }

  bertscore compare(const embedded_text& text, const embedded_text& reference) const {
    if (text.tokens.size() == 2 || reference.tokens.size() == 2) {
      return {};
    }
    const matrix cosines{text.tokens.size(), reference.tokens.size()};
    multiply(text.vectors->all().view().transposed(), reference.vectors->all(), cosines.all());
    const auto precision = mean_best(cosines.all().view(), text.tokens);
    const auto recall = mean_best(cosines.all().view().transposed(), reference.tokens);
    const auto sum = precision + recall;
    return {precision, recall, precision == 0 || recall == 0 || sum == 0 ? 0 : 2 * precision * recall / sum};
  }

private:
  /// The mean of each row's best cosine. The start and end tokens are skipped as rows, but count as columns.
  double mean_best(const matrix_view& cosines, const token_list& row_tokens) const {
    double total = 0;
    double count = 0;
    for (std::size_t row = 0; row < cosines.rows; ++row) {
      if (model_.tokens.is_boundary(row_tokens[row])) {
        continue;
      }
      auto best = cosines.at(row, 0);
      for (std::size_t column = 1; column < cosines.columns; ++column) {
        best = std::max(best, cosines.at(row, column));
      }
      total += best;
      ++count;
    }
    return count == 0 ? 0 : total / count;
  }

  encoder model_;
  mutable vector_cache cache_;
};

bertscorer::bertscorer(const encoder_files& files, std::size_t cache_bytes_max)
    : parts_{std::make_shared<const parts>(files, cache_bytes_max)} {}

std::vector<bertscore> bertscorer::score_pairs(std::span<const std::string> texts,
                                               std::span<const std::string> references) const {
  ensure(texts.size() == references.size(), "each text has a reference");
  std::vector<bertscore> scores;
  while (scores.size() < texts.size()) {
    std::vector<std::string> interleaved;
    for (auto i = scores.size(); i < texts.size() && interleaved.size() < texts_at_once; ++i) {
      interleaved.insert(interleaved.end(), {texts[i], references[i]});
    }
    const auto embedded = parts_->embed(interleaved);
    for (std::size_t i = 0; i < embedded.size(); i += 2) {
      scores.push_back(parts_->compare(embedded[i], embedded[i + 1]));
    }
  }
  return scores;
}

}  // namespace understudy::encoders
