#pragma once

#include <string>
#include <vector>

#include "models/encoders/models.hpp"
#include "tests/model_fixtures/fixtures.hpp"

namespace understudy::encoders {

/// A classifier of two layers and three labels in Transformers' layout, which takes 78 tokens. Its weights
/// are random, and the same on every platform, so the reference packages' results for it can be pinned.
struct tiny_encoder {
  /// "bert", "distilbert", "roberta" or "xlm-roberta".
  explicit tiny_encoder(const std::string& type);

  models::file_contents files() const;

  json config;
  std::map<std::string, models::tiny_tensor> tensors;
  /// The tokeniser's and any others.
  models::file_contents small_files;
};

/// Has a cache of its own.
class with_tiny_encoders : public ::testing::Test {
protected:
  /// Writes them to a new folder.
  encoder_files install(const models::file_contents& files, std::optional<std::size_t> layer = std::nullopt) {
    return fetch_encoder({models::write_files(scratch, std::to_string(++installed), files), layer},
                         models::ignore_progress);
  }

  int installed = 0;
  testing::scratch_folder scratch;
  models::scoped_variable cache{"UNDERSTUDY_CACHE", scratch / "cache"};
};

/// The last is too long for a tiny encoder.
std::vector<std::string> sample_texts();

}  // namespace understudy::encoders
