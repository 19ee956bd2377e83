#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "models/encoders/files.hpp"

// What holds for all three kinds of model:
// - A damaged or unsupported one throws `input_error`, when it is loaded or at the latest when it is used.
// - Copies share the weights, and any number of threads may call at once. A call uses only its own thread.
// - A text's result is the same, to the last bit, whatever it is batched with and whatever came before.
// - A text that is too long for the model is cut, and invalid UTF-8 becomes U+FFFD.
namespace understudy::encoders {

struct bertscore {
  double precision = 0;
  double recall = 0;
  double f1 = 0;

  bool operator==(const bertscore&) const = default;
};

/// BERTScore as the bert-score package computes it by default: no idf weights and no rescaling.
class bertscorer {
public:
  static constexpr std::size_t default_cache_bytes = std::size_t{512} << 20;

  /// The token vectors of the texts used most recently are kept, up to `cache_bytes_max`.
  explicit bertscorer(const encoder_files& files, std::size_t cache_bytes_max = default_cache_bytes);

  /// Scores each text against the reference at the same index. The two spans must have the same size.
  std::vector<bertscore> score_pairs(std::span<const std::string> texts,
                                     std::span<const std::string> references) const;

private:
  class parts;
  std::shared_ptr<const parts> parts_;
};

/// Sentence embeddings as sentence-transformers computes them. They are normalised only if the model says so.
class embedder {
public:
  explicit embedder(const encoder_files& files);

  std::vector<std::vector<float>> embed(std::span<const std::string> texts) const;

private:
  struct parts;
  std::shared_ptr<const parts> parts_;
};

/// A text classifier, with the same results as Transformers' pipeline.
class classifier {
public:
  explicit classifier(const encoder_files& files);

  const std::vector<std::string>& labels() const;
  /// For each text, the probability of each of `labels`.
  std::vector<std::vector<double>> classify(std::span<const std::string> texts) const;

private:
  struct parts;
  std::shared_ptr<const parts> parts_;
};

}  // namespace understudy::encoders
